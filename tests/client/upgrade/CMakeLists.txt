stoker_test(upgrade stoker_local)
add_dependencies(test_upgrade stokerd)
