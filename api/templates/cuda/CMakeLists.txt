cmake_minimum_required(VERSION 3.22)
# Machine code for A100 to H200 and the cards between, and PTX for all from Turing on.
set(CMAKE_CUDA_ARCHITECTURES "80-real;90-real;75-virtual" CACHE STRING "The cards to compile for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug")
project(my_app LANGUAGES CXX CUDA)

find_package(Stoker REQUIRED COMPONENTS cuda)
add_executable(my_app main.cu)
target_compile_features(my_app PRIVATE cuda_std_17)
target_link_libraries(my_app PRIVATE Stoker::cuda)
