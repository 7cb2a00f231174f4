# The Python module. Below /usr this is where Debian's Python looks, and the build folder is laid out the same way.

set(destination lib/python3/dist-packages/stoker)
file(GLOB files CONFIGURE_DEPENDS stoker/*.py stoker/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  configure_file("${file}" "${STOKER_OUTPUT_DIR}/${destination}/${name}" COPYONLY)
endforeach()
install(FILES ${files} DESTINATION "${destination}" COMPONENT library)
