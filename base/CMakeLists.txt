stoker_library(base . xml)
target_link_libraries(stoker_base PUBLIC fmt::fmt tl::expected PRIVATE LibXml2::LibXml2)
target_compile_definitions(stoker_base PUBLIC STOKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(stoker_base PRIVATE OpenSSL::Crypto)
# In an object of its own, so that a helper program that takes no digest does not load OpenSSL.
set_source_files_properties(digest.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
