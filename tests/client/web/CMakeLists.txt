if(STOKER_WEB)
  stoker_test(web stoker_web)
endif()
