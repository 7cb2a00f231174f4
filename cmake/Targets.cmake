# Helpers that every folder's CMakeLists.txt uses.

# stoker_sources(TARGET FOLDER...) gives TARGET the .cpp files that lie directly in each FOLDER.
#
# In a unity build a folder is one translation unit. Parsing the standard headers once a folder is what
# lets two cores build and lint everything in minutes; the price is that file-local names must differ
# within a folder.
function(stoker_sources target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP "${group}")
    target_sources(${target} PRIVATE ${sources})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# stoker_library(NAME FOLDER...) makes the private static library stoker_NAME.
function(stoker_library name)
  add_library(stoker_${name} STATIC)
  stoker_sources(stoker_${name} ${ARGN})
  target_include_directories(stoker_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
endfunction()

# stoker_test(NAME LIBRARY...) makes the program test_NAME from the current folder and tells CTest its cases.
function(stoker_test name)
  add_executable(test_${name})
  stoker_sources(test_${name} .)
  target_link_libraries(test_${name} PRIVATE stoker_test_support GTest::gmock GTest::gtest_main ${ARGN})
  # Optimising test bodies takes longer than running them.
  target_compile_options(test_${name} PRIVATE -O0)
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 180)
endfunction()

# Whatever the build writes and a source file includes depends from this, so that clang-tidy can find it.
add_custom_target(generated_sources)

# stoker_embed(FILE NAME) writes FILE as a C++ string literal to NAME in the current build folder. It does so
# when configuring, which a change to FILE sets off again.
function(stoker_embed file name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  file(CONFIGURE OUTPUT "${name}" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
