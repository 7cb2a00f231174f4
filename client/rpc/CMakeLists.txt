stoker_library(rpc .)
target_link_libraries(stoker_rpc PUBLIC stoker_loop PRIVATE Threads::Threads)
