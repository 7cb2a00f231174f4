stoker_library(why .)
target_link_libraries(stoker_why PUBLIC stoker_rpc stoker_sched)
