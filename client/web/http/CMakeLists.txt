if(NOT STOKER_WEB)
  return()
endif()

stoker_library(web_http .)
target_link_libraries(stoker_web_http PUBLIC stoker_base PRIVATE PkgConfig::libmicrohttpd)
