stoker_library(host .)
target_link_libraries(stoker_host PUBLIC stoker_loop stoker_sched stoker_survey PRIVATE stoker_runner)
add_dependencies(stoker_host stoker_probe)
# The speed loops are to measure the processor, whatever the build type.
set_source_files_properties(speed.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                 COMPILE_OPTIONS "-O2;-fno-tree-vectorize;-ffp-contract=off")
