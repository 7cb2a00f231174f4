stoker_test(rpc stoker_rpc)
