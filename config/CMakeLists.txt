stoker_library(config .)
target_link_libraries(stoker_config PUBLIC stoker_base)
