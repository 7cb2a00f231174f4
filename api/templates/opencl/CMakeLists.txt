cmake_minimum_required(VERSION 3.22)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug")
project(my_app LANGUAGES CXX)

find_package(Stoker REQUIRED COMPONENTS opencl)
add_executable(my_app main.cpp)
target_compile_features(my_app PRIVATE cxx_std_17)
target_link_libraries(my_app PRIVATE Stoker::opencl)
