stoker_library(history . cards file queries)
target_link_libraries(stoker_history PUBLIC stoker_engine stoker_host stoker_rpc PRIVATE stoker_protocol)
