stoker_library(gui .)
target_link_libraries(stoker_gui PUBLIC stoker_project stoker_rpc)
