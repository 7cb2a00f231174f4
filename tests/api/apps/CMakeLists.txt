# Programs that the tests run as apps.

add_executable(api_puppet puppet.c)
target_link_libraries(api_puppet PRIVATE Stoker::stoker)

add_executable(api_cards cards.cpp)
target_link_libraries(api_cards PRIVATE Stoker::opencl)
if(STOKER_HAVE_CUDA)
  target_link_libraries(api_cards PRIVATE Stoker::cuda)
  target_compile_definitions(api_cards PRIVATE HAVE_CUDA)
endif()

add_executable(api_rows rows.cpp)
target_link_libraries(api_rows PRIVATE Stoker::stoker)
