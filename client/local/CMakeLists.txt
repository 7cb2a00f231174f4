stoker_library(local .)
target_link_libraries(stoker_local PUBLIC stoker_engine stoker_rpc PRIVATE stoker_runner)
