stoker_test(turns stoker_operations stoker_test_fakes CURL::libcurl ${CMAKE_DL_LIBS})
add_dependencies(test_turns stoker_keeper)
