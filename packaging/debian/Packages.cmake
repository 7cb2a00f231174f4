# CPack's settings for `stoker` and `libstoker-dev`. A debian/rules was turned down: it would build everything a
# second time, and list the files a second time.

set(here "${CMAKE_CURRENT_LIST_DIR}")
set(STOKER_PACKAGER "Stoker <stoker@localhost>" CACHE STRING "The packages' Maintainer field")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY "${STOKER_OUTPUT_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "${STOKER_PACKAGER}")
# apt passes over a package of the version that it has, so each build gets a later one.
string(TIMESTAMP CPACK_PACKAGE_VERSION "${PROJECT_VERSION}+%Y%m%d.%H%M%S" UTC)
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL client library)
set(CPACK_PRE_BUILD_SCRIPTS "${here}/Finish.cmake")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_CLIENT_PACKAGE_NAME stoker)
set(CPACK_DEBIAN_CLIENT_PACKAGE_SECTION science)
set(CPACK_DEBIAN_CLIENT_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers | systemd-sysusers")
# dpkg-shlibdeps cannot see the libraries that are opened at run time.
set(CPACK_DEBIAN_CLIENT_PACKAGE_RECOMMENDS "ca-certificates, libsystemd0, libxss1, ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_CLIENT_PACKAGE_SUGGESTS "libstoker-dev, opencl-icd, pocl-opencl-icd")
set(CPACK_DEBIAN_CLIENT_PACKAGE_CONTROL_EXTRA "${here}/postinst" "${here}/prerm" "${here}/postrm")
string(CONCAT CPACK_DEBIAN_CLIENT_DESCRIPTION
    "BOINC-compatible computing client for GPU hosts\n"
    "Stoker works for BOINC projects, and runs your own programs on your own cards.\n"
    "This package has the daemon, its systemd service, the command line and the\n"
    "web page.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libstoker-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_RECOMMENDS "ocl-icd-opencl-dev | opencl-dev")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SUGGESTS "cmake, python3 (>= 3.10), stoker")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA "${here}/triggers")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
string(CONCAT CPACK_DEBIAN_LIBRARY_DESCRIPTION
    "library for science apps that run under Stoker or BOINC\n"
    "libstoker finds an app's card, keeps its checkpoint and hands the card on.\n"
    "This package has its headers, its static and shared libraries, its files for\n"
    "CMake and pkg-config, and its module for Python.")

include(CPack)
