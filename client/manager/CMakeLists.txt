stoker_library(manager .)
target_link_libraries(stoker_manager PUBLIC stoker_project stoker_rpc)
