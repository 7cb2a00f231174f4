# The libraries that Stoker builds on. scripts/setup installs them on Debian and Ubuntu.

option(STOKER_CUDA "Build the CUDA part of libstoker and the CUDA examples, if the toolkit is there" ON)
set(STOKER_HAVE_CUDA OFF)
find_package(Threads REQUIRED)

# The library alone builds each of its parts whose headers are there.
if(NOT STOKER_CLIENT)
  find_package(OpenCL)
  if(STOKER_CUDA)
    find_package(CUDAToolkit)
    set(STOKER_HAVE_CUDA ${CUDAToolkit_FOUND})
  endif()
  return()
endif()

find_package(Iconv REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tl-expected REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)

if(STOKER_WEB)
  pkg_check_modules(libmicrohttpd IMPORTED_TARGET libmicrohttpd)
  find_program(STOKER_ESBUILD esbuild)
  find_path(STOKER_NODE_MODULES chart.js/package.json PATHS /usr/share/nodejs
            DOC "The folder that holds react, react-dom and chart.js")
  if(NOT (libmicrohttpd_FOUND AND STOKER_ESBUILD AND EXISTS "${STOKER_NODE_MODULES}/react-dom"))
    message(FATAL_ERROR "`stoker web` needs libmicrohttpd, esbuild, React and Chart.js. "
                        "Run scripts/setup, or leave it out with -DSTOKER_WEB=OFF.")
  endif()
endif()

# The name that CMake 4.3 introduced, and warns without.
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()

if(STOKER_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
    set(STOKER_HAVE_CUDA ON)
  endif()
endif()
