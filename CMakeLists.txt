cmake_minimum_required(VERSION 3.22)
project(Stoker VERSION 0.1.0 LANGUAGES C CXX)

option(STOKER_CLIENT "Build the client and the examples, and not only libstoker" ${PROJECT_IS_TOP_LEVEL})
option(STOKER_TESTS "Build the tests and benchmarks" ${STOKER_CLIENT})
option(STOKER_WEB "Build the server and the page of `stoker web`" ON)
option(STOKER_WERROR "Treat warnings as errors" OFF)
option(STOKER_SANITIZE "Build with STOKER_SANITIZERS" OFF)
set(STOKER_SANITIZERS "address,undefined" CACHE STRING "What -fsanitize= takes")
set(STOKER_OUTPUT_DIR "${PROJECT_BINARY_DIR}" CACHE PATH "The folder that receives bin/, lib/ and libexec/")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

if(NOT STOKER_CLIENT)
  add_subdirectory(api)
  return()
endif()

foreach(folder IN ITEMS base config coproc sched api client web packaging)
  add_subdirectory(${folder})
endforeach()

if(STOKER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
