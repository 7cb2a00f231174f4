add_executable(scripted_app scripted_app.cpp)
target_link_libraries(scripted_app PRIVATE Stoker::stoker)
target_compile_options(scripted_app PRIVATE -O0)
