add_executable(bench_history)
stoker_sources(bench_history .)
target_link_libraries(bench_history PRIVATE stoker_history)
