stoker_library(claims .)
target_link_libraries(stoker_claims PUBLIC stoker_engine PRIVATE stoker_runner)
