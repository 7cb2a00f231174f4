add_executable(stoker_cli)
stoker_sources(stoker_cli .)
set_target_properties(stoker_cli PROPERTIES OUTPUT_NAME stoker)
target_link_libraries(
  stoker_cli
  PRIVATE stoker_options
          nlohmann_json::nlohmann_json
          stoker_check
          stoker_settings
          stoker_core
          stoker_history
          stoker_submission
          stoker_switching
          stoker_tuning
          stoker_protocol
          stoker_coproc
          stoker_survey
          stoker_joining
          stoker_web_options
)
add_dependencies(stoker_cli stoker_probe)

foreach(file IN ITEMS cuda/CMakeLists.txt cuda/main.cu opencl/CMakeLists.txt opencl/main.cpp python/main.py)
  stoker_embed("${PROJECT_SOURCE_DIR}/api/templates/${file}" "templates/${file}.inc")
endforeach()
target_include_directories(stoker_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
