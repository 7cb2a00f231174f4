stoker_test(runner stoker_runner)

add_library(own_build_part SHARED own_build/part.cpp)
add_executable(own_build own_build/main.cpp)
target_link_libraries(own_build PRIVATE own_build_part)
set_target_properties(
  own_build own_build_part
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${STOKER_OUTPUT_DIR}/test-bin"
             LIBRARY_OUTPUT_DIRECTORY "${STOKER_OUTPUT_DIR}/test-bin"
             CXX_VISIBILITY_PRESET default
             BUILD_WITH_INSTALL_RPATH ON
             INSTALL_RPATH "$ORIGIN/../lib")
foreach(target own_build own_build_part)
  # A sanitizer could not do its work under confinement.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()
add_dependencies(test_runner own_build)
