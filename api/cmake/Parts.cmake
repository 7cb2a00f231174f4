# How a part of libstoker is built.

set(STOKER_API_DIR "${PROJECT_SOURCE_DIR}/api")

# stoker_api_objects(FOLDER) compiles FOLDER once, as stoker_api_FOLDER, for the static and the shared library.
function(stoker_api_objects folder)
  add_library(stoker_api_${folder} OBJECT)
  stoker_sources(stoker_api_${folder} ${folder})
  target_include_directories(stoker_api_${folder} PRIVATE "${PROJECT_SOURCE_DIR}" "${STOKER_API_DIR}/include")
  set_target_properties(stoker_api_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endfunction()

# stoker_api_part(NAME FOLDER) makes libNAME.a and libNAME.so. The core is Stoker::stoker, which is static so
# that an app travels as one file, and Stoker::stoker_shared; the others are named after their folder.
function(stoker_api_part name folder)
  stoker_api_objects(${folder})
  add_library(lib${name} STATIC $<TARGET_OBJECTS:stoker_api_${folder}>)
  add_library(lib${name}_shared SHARED $<TARGET_OBJECTS:stoker_api_${folder}> $<TARGET_OBJECTS:stoker_api_support>)
  if(folder STREQUAL "core")
    set(alias stoker)
    target_sources(lib${name} PRIVATE $<TARGET_OBJECTS:stoker_api_support>)
  else()
    set(alias ${folder})
    target_link_libraries(lib${name} PUBLIC libstoker)
    target_link_libraries(lib${name}_shared PUBLIC libstoker_shared)
  endif()

  set(exports "${STOKER_API_DIR}/cmake/exports.map")
  target_link_options(lib${name}_shared PRIVATE "LINKER:--version-script=${exports}")
  # The library's thread runs until the process ends, so its code may never be unloaded.
  target_link_options(lib${name}_shared PRIVATE "LINKER:-z,nodelete")
  set_target_properties(lib${name}_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                                     LINK_DEPENDS "${exports}" INSTALL_RPATH "$ORIGIN")
  foreach(kind IN ITEMS "" _shared)
    add_library(Stoker::${alias}${kind} ALIAS lib${name}${kind})
    set_target_properties(lib${name}${kind} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${alias}${kind}
                                                       ARCHIVE_OUTPUT_DIRECTORY "${STOKER_OUTPUT_DIR}/lib")
    target_include_directories(lib${name}${kind} INTERFACE "$<BUILD_INTERFACE:${STOKER_API_DIR}/include>")
  endforeach()
endfunction()
