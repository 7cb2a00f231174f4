stoker_library(work .)
target_link_libraries(stoker_work PUBLIC stoker_sched)
