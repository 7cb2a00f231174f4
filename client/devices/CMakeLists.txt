stoker_library(devices .)
target_link_libraries(stoker_devices PUBLIC stoker_loop stoker_survey)
add_dependencies(stoker_devices stoker_probe)
