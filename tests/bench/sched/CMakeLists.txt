add_executable(bench_sched)
stoker_sources(bench_sched .)
target_link_libraries(bench_sched PRIVATE stoker_sched benchmark::benchmark)
