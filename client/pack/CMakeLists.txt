stoker_library(pack .)
target_link_libraries(stoker_pack PUBLIC stoker_batch PRIVATE stoker_protocol)

foreach(file IN ITEMS launcher.sh add_to_project.py)
  stoker_embed("${CMAKE_CURRENT_SOURCE_DIR}/files/${file}" "files/${file}.inc")
endforeach()
target_include_directories(stoker_pack PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
