stoker_library(batch .)
target_link_libraries(stoker_batch PUBLIC stoker_engine stoker_rpc PRIVATE stoker_protocol stoker_runner Iconv::Iconv)
