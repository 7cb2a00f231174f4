stoker_library(test_fakes .)
target_link_libraries(stoker_test_fakes PUBLIC stoker_test_support stoker_loop PRIVATE OpenSSL::SSL)
