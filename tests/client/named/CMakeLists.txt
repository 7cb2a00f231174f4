stoker_test(named stoker_simgpu)
add_dependencies(test_named stoker_cli stokerd)
