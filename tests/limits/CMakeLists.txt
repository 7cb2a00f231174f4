stoker_test(limits stoker_protocol stoker_rpc stoker_test_fakes ZLIB::ZLIB)
add_dependencies(test_limits stoker_cli stokerd)
