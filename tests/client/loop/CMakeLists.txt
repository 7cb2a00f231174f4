stoker_test(loop stoker_loop)
