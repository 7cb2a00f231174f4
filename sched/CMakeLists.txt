stoker_library(sched . policy sim)
target_link_libraries(stoker_sched PUBLIC stoker_coproc)
