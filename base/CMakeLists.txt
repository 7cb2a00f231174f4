stoker_library(base . xml)
target_link_libraries(stoker_base PUBLIC fmt::fmt tl::expected PRIVATE LibXml2::LibXml2)
target_compile_definitions(stoker_base PUBLIC STOKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(stoker_base PRIVATE OpenSSL::Crypto)
