if(NOT STOKER_WEB)
  return()
endif()

stoker_library(web .)
target_link_libraries(stoker_web PUBLIC stoker_web_http stoker_web_options stoker_joining PRIVATE stoker_protocol OpenSSL::Crypto)
