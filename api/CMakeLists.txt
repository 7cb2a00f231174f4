# libstoker and its CUDA and OpenCL parts, each static and shared, and the examples.

include(cmake/Parts.cmake)

stoker_api_objects(support)
stoker_api_part(stoker core)
target_compile_definitions(stoker_api_core PRIVATE STOKER_VERSION="${PROJECT_VERSION}")
target_link_libraries(libstoker PUBLIC Threads::Threads stdc++ m)
target_link_libraries(libstoker_shared PRIVATE Threads::Threads)
