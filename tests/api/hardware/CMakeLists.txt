# Checks that need a real NVIDIA card, so CTest does not run them. See `run` in this folder.
if(STOKER_HAVE_CUDA)
  add_executable(api_on_gpu on_gpu.cpp spin.cu)
  set_target_properties(api_on_gpu PROPERTIES CUDA_STANDARD 17 CUDA_ARCHITECTURES "${STOKER_CUDA_ARCHITECTURES}")
  target_link_libraries(api_on_gpu PRIVATE Stoker::cuda Stoker::opencl CUDA::cudart_static GTest::gtest)
endif()
