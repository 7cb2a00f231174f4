# libstoker and its CUDA and OpenCL parts, each static and shared, and the examples.

include(cmake/Parts.cmake)

stoker_api_objects(support)
stoker_api_part(stoker core)
target_compile_definitions(stoker_api_core PRIVATE STOKER_VERSION="${PROJECT_VERSION}")
# Naming libstdc++ to the C++ driver would undo an app's -static-libstdc++.
target_link_libraries(libstoker INTERFACE Threads::Threads $<$<NOT:$<LINK_LANGUAGE:CXX>>:stdc++> m)
target_link_libraries(libstoker_shared PRIVATE Threads::Threads)

if(OpenCL_FOUND)
  stoker_api_part(stoker_opencl opencl)
  foreach(target IN ITEMS stoker_api_opencl libstoker_opencl libstoker_opencl_shared)
    target_link_libraries(${target} PUBLIC OpenCL::OpenCL)
  endforeach()
endif()

if(STOKER_HAVE_CUDA)
  stoker_api_part(stoker_cuda cuda)
  foreach(target IN ITEMS stoker_api_cuda libstoker_cuda libstoker_cuda_shared)
    # Only the toolkit's headers: the driver is opened at run time.
    target_link_libraries(${target} PUBLIC CUDA::toolkit ${CMAKE_DL_LIBS})
  endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  add_subdirectory(python)
endif()

if(STOKER_CLIENT)
  add_subdirectory(examples)
endif()
