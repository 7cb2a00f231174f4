stoker_test(owner stoker_simgpu)
add_dependencies(test_owner stoker_cli stokerd)
