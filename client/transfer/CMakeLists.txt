stoker_library(transfer .)
target_link_libraries(stoker_transfer PUBLIC stoker_loop stoker_protocol PRIVATE CURL::libcurl ZLIB::ZLIB)
