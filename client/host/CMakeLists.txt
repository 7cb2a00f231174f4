stoker_library(host .)
target_link_libraries(stoker_host PUBLIC stoker_sched)
# The speed loops are to measure the processor, whatever the build type.
target_compile_options(stoker_host PRIVATE -O2 -fno-tree-vectorize -ffp-contract=off)
