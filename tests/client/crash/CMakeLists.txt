add_library(crash_at MODULE preload/crash_at.cpp)
set_target_properties(crash_at PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_compile_options(crash_at PRIVATE -fno-sanitize=all)
target_link_options(crash_at PRIVATE -fno-sanitize=all)

stoker_test(crash stoker_test_fakes stoker_simgpu)
add_dependencies(test_crash crash_at stoker_cli stokerd)
