# The cage's bound on memory has no room for a sanitizer.
if(STOKER_SANITIZE)
  return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME Chaos.ACarelessProjectHarmsOnlyItself
         COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/tests/bench/chaos.py" --short --build "${STOKER_OUTPUT_DIR}")
set_tests_properties(Chaos.ACarelessProjectHarmsOnlyItself PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
