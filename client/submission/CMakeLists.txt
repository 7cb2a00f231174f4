stoker_library(submission .)
target_link_libraries(stoker_submission PUBLIC stoker_pack stoker_transfer PRIVATE PkgConfig::libarchive)
