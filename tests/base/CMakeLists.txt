stoker_test(base stoker_base)
