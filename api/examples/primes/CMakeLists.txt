set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${STOKER_OUTPUT_DIR}/examples/primes")

add_library(primes_main OBJECT main.cpp)
target_link_libraries(primes_main PUBLIC Stoker::stoker)

stoker_embed(sieve.cl sieve.cl.inc)
add_executable(primes_opencl opencl.cpp)
target_include_directories(primes_opencl PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(primes_opencl PRIVATE primes_main Stoker::opencl)
set(classes opencl)

if(STOKER_HAVE_CUDA)
  add_executable(primes_cuda cuda.cpp kernel.cu)
  target_link_libraries(primes_cuda PRIVATE primes_main Stoker::cuda CUDA::cudart_static)
  list(PREPEND classes cuda)
endif()

stoker_example_app(primes ${classes})
