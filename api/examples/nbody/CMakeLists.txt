set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${STOKER_OUTPUT_DIR}/examples/nbody")

add_executable(nbody_cuda card.cpp kernels.cu main.cpp physics.cpp)
target_link_libraries(nbody_cuda PRIVATE Stoker::cuda CUDA::cudart_static)
stoker_example_app(nbody cuda)
