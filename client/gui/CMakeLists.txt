stoker_library(gui .)
target_link_libraries(stoker_gui PUBLIC stoker_governor stoker_local stoker_project stoker_rpc)
