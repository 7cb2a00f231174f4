stoker_test(engine stoker_engine)
