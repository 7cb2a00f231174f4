# Each example becomes a folder in examples/ that `stoker run` takes as its program.

set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_CUDA_STANDARD 17)
set(STOKER_CUDA_ARCHITECTURES "80-real;90-real;75-virtual" CACHE STRING "What the CUDA examples are compiled for")
set(CMAKE_CUDA_ARCHITECTURES ${STOKER_CUDA_ARCHITECTURES})

# stoker_example_app(NAME CLASS...) lists the programs NAME_CLASS in app.xml, and makes the target NAME.
function(stoker_example_app name)
  add_custom_target(${name})
  set(xml "<app>\n  <name>${name}</name>\n")
  foreach(class IN LISTS ARGN)
    string(APPEND xml "  <version>\n    <program>${name}_${class}</program>\n"
                      "    <plan_class>${class}</plan_class>\n  </version>\n")
    add_dependencies(${name} ${name}_${class})
  endforeach()
  file(GENERATE OUTPUT "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/app.xml" CONTENT "${xml}</app>\n")
endfunction()

add_subdirectory(primes)
if(STOKER_HAVE_CUDA)
  add_subdirectory(nbody)
  # The template has a CMakeLists.txt for life outside this project. Here it is only proved to compile.
  add_library(app_template OBJECT ../templates/cuda/main.cu)
  target_link_libraries(app_template PRIVATE Stoker::cuda)
endif()
