stoker_test(claims stoker_runner stoker_simgpu)
add_dependencies(test_claims stoker_cli stokerd)
