stoker_library(project .)
target_link_libraries(stoker_project PUBLIC stoker_engine stoker_transfer PRIVATE stoker_config)
