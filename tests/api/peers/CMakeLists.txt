if(STOKER_HAVE_CUDA)
  # The library opens the driver by its name, and so finds this one, which is loaded already.
  add_library(api_fake_driver SHARED driver/driver.cpp)
  target_link_libraries(api_fake_driver PRIVATE CUDA::toolkit)
  set_target_properties(api_fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                                   LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_include_directories(api_fake_driver PRIVATE "${PROJECT_SOURCE_DIR}")
  stoker_test(api_peers Stoker::cuda api_fake_driver)
endif()
