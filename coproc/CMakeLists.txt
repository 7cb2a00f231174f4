stoker_library(coproc .)
target_link_libraries(stoker_coproc PUBLIC stoker_base)
