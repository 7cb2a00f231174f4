stoker_library(settings .)
target_link_libraries(stoker_settings PUBLIC stoker_config stoker_sched)
