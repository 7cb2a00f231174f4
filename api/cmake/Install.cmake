# The install component `library`: headers, libraries, a CMake package and pkg-config files. The build folder
# gets a package too, so that an app can be built against a Stoker that was never installed.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Stoker")
set(built_package_dir "${STOKER_OUTPUT_DIR}/lib/cmake/Stoker")
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN CUDAToolkit_INCLUDE_DIRS " -I" cuda_include_dirs)

configure_file(cmake/StokerConfig.cmake "${built_package_dir}/StokerConfig.cmake" COPYONLY)
write_basic_package_version_file("${built_package_dir}/StokerConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES "${built_package_dir}/StokerConfig.cmake" "${built_package_dir}/StokerConfigVersion.cmake"
        DESTINATION "${package_dir}" COMPONENT library)

foreach(name IN ITEMS stoker stoker_cuda stoker_opencl)
  if(NOT TARGET lib${name})
    file(REMOVE "${built_package_dir}/${name}_targets.cmake")
    continue()
  endif()
  install(TARGETS lib${name} lib${name}_shared EXPORT ${name}_targets COMPONENT library
          INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(FILES include/${name}.h include/${name}.hpp TYPE INCLUDE COMPONENT library)
  install(EXPORT ${name}_targets NAMESPACE Stoker:: DESTINATION "${package_dir}" COMPONENT library)
  export(EXPORT ${name}_targets NAMESPACE Stoker:: FILE "${built_package_dir}/${name}_targets.cmake")

  string(REPLACE _ - module ${name})
  configure_file(cmake/${module}.pc.in ${module}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${module}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
          COMPONENT library)
endforeach()
