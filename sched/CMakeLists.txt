stoker_library(sched .)
target_link_libraries(stoker_sched PUBLIC stoker_coproc)
