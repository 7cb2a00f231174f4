stoker_library(joining .)
target_link_libraries(stoker_joining PUBLIC stoker_rpc PRIVATE stoker_protocol)
