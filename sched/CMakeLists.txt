stoker_library(sched . policy)
target_link_libraries(stoker_sched PUBLIC stoker_coproc)
