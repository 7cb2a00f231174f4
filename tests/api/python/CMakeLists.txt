# Sanitized libraries can be loaded only by sanitized programs.
if(STOKER_SANITIZE)
  return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME AppPython.Module COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/module_test.py")
set_tests_properties(AppPython.Module PROPERTIES TIMEOUT 180 ENVIRONMENT "OUTPUT=${STOKER_OUTPUT_DIR};STOKER_TUNE=0")
