stoker_test(runner stoker_runner)
