stoker_library(core .)
target_link_libraries(stoker_core PUBLIC stoker_batch stoker_claims stoker_governor stoker_host)
