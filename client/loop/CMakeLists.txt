stoker_library(loop .)
target_link_libraries(stoker_loop PUBLIC stoker_base PRIVATE PkgConfig::libuv Threads::Threads)
