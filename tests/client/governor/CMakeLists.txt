stoker_test(governor stoker_governor)
