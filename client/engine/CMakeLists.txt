stoker_library(engine .)
target_link_libraries(stoker_engine PUBLIC stoker_store stoker_work PRIVATE stoker_runner)
