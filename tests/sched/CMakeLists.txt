stoker_test(sched stoker_sched)
