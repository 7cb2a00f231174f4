if(NOT STOKER_WEB)
  return()
endif()

stoker_library(web_demo .)
target_sources(stoker_web_demo PRIVATE ../../runner/mps/child.cpp ../../runner/process_tree.cpp)
target_link_libraries(stoker_web_demo PUBLIC stoker_web_http PRIVATE stoker_rpc)
