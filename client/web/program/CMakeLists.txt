if(NOT STOKER_WEB)
  return()
endif()

add_executable(stoker_web_server)
stoker_sources(stoker_web_server .)
target_link_libraries(stoker_web_server PRIVATE stoker_web stoker_web_demo stoker_protocol)
set_target_properties(stoker_web_server PROPERTIES OUTPUT_NAME stoker-web
                                                   RUNTIME_OUTPUT_DIRECTORY "${STOKER_OUTPUT_DIR}/libexec/stoker")
add_dependencies(stoker_web_server stoker_page stoker_demo_app)
