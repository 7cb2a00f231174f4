if(NOT STOKER_HAVE_CUDA)
  return()
endif()
add_executable(bench_kernels kernels_app.cpp kernels.cu)
target_link_libraries(bench_kernels PRIVATE Stoker::cuda CUDA::cudart_static)
set_target_properties(bench_kernels PROPERTIES UNITY_BUILD OFF CUDA_STANDARD 17
                                               CUDA_ARCHITECTURES "${STOKER_CUDA_ARCHITECTURES}")
