stoker_library(switching .)
target_link_libraries(stoker_switching PUBLIC stoker_project PRIVATE stoker_config)
