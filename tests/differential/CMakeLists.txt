# It takes its time from BOINC's client, so once is enough.
if(STOKER_SANITIZE)
  return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME Differential.StokerFinishesWhatBoincDoes
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/differential.py" --build "${STOKER_OUTPUT_DIR}")
set_tests_properties(Differential.StokerFinishesWhatBoincDoes PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77)
