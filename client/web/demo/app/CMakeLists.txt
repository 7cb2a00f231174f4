if(NOT STOKER_WEB)
  return()
endif()

add_executable(stoker_demo_app resting_sieve.cpp)
target_include_directories(stoker_demo_app PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(stoker_demo_app PRIVATE primes_main)
set_target_properties(stoker_demo_app PROPERTIES OUTPUT_NAME stoker-demo-primes
                                                 RUNTIME_OUTPUT_DIRECTORY "${STOKER_OUTPUT_DIR}/libexec/stoker")
