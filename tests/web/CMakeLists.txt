if(NOT STOKER_WEB)
  return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME Web.Server COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" --project=server)
set(names Web.Server)
# The page is the same in every build, and the server's tests cover what the sanitizers could find.
if(NOT STOKER_SANITIZE)
  add_test(NAME Web.Chromium COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" --project=chromium)
  list(APPEND names Web.Chromium)
endif()
set_tests_properties(${names} PROPERTIES TIMEOUT 900 PROCESSORS 2 SKIP_RETURN_CODE 77 ENVIRONMENT
                     "BUILD=${PROJECT_BINARY_DIR};OUTPUT=${STOKER_OUTPUT_DIR};PYTHON=${Python3_EXECUTABLE}")
