stoker_library(hooks .)
target_link_libraries(stoker_hooks PUBLIC stoker_governor stoker_rpc stoker_runner stoker_store)
