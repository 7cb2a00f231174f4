stoker_test(engine stoker_engine)
add_dependencies(test_engine scripted_app own_build)
