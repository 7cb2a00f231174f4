find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(built "${PROJECT_BINARY_DIR}/simgpu")

# The drivers are loaded into any program, Python included, so they are never sanitized.
function(simgpu_options target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_compile_options(${target} PRIVATE -O0 -fno-sanitize=all)
  target_include_directories(${target} SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
endfunction()

add_library(simgpu_common OBJECT drivers/occupancy.cpp drivers/rig.cpp drivers/rig_json.cpp drivers/visibility.cpp)
target_link_libraries(simgpu_common PRIVATE nlohmann_json::nlohmann_json)
simgpu_options(simgpu_common)

stoker_library(simgpu .)
target_link_libraries(stoker_simgpu PUBLIC stoker_test_support)
target_compile_definitions(stoker_simgpu PRIVATE SIMGPU_PYTHON="${Python3_EXECUTABLE}" SIMGPU_DRIVERS="${built}")

function(simgpu_driver api file)
  file(GLOB sources CONFIGURE_DEPENDS "drivers/${api}_*.cpp")
  add_library(simgpu_${api} MODULE ${sources})
  simgpu_options(simgpu_${api})
  target_link_libraries(simgpu_${api} PRIVATE simgpu_common Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(simgpu_${api} PRIVATE -fno-sanitize=all -s "LINKER:-Bsymbolic,-z,defs,-z,nodelete" ${ARGN}
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/drivers/exports.map")
  set_target_properties(simgpu_${api} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
                                                 LIBRARY_OUTPUT_DIRECTORY "${built}")
  add_dependencies(stoker_simgpu simgpu_${api})
endfunction()

simgpu_driver(cuda libcuda.so.1 "LINKER:-soname,libcuda.so.1")
simgpu_driver(nvml libnvidia-ml.so.1 "LINKER:-soname,libnvidia-ml.so.1")
# The ICD is loaded as several copies, which a soname would merge.
simgpu_driver(cl libsimcl.so)

file(GLOB rigs CONFIGURE_DEPENDS rigs/*.json)
foreach(rig IN LISTS rigs)
  cmake_path(GET rig STEM name)
  add_test(NAME Inventory.${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tests"
           COMMAND Python3::Interpreter -B -m simgpu check "${built}" "${rig}" $<TARGET_FILE:stoker_cli> devices --json)
endforeach()
