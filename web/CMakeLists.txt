# The page of `stoker web`, bundled into share/stoker/web. esbuild only strips the types; scripts/lint checks them.
if(NOT STOKER_WEB)
  return()
endif()

set(page "${STOKER_OUTPUT_DIR}/share/stoker/web")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(
  OUTPUT "${page}/main.js" "${page}/main.css" "${page}/index.html" "${page}/icon.svg"
  DEPENDS ${sources} index.html icon.svg tsconfig.json
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${STOKER_NODE_MODULES}" "${STOKER_ESBUILD}" src/main.tsx --bundle
          --minify --target=es2020 --legal-comments=eof --log-level=warning
          "--define:process.env.NODE_ENV=\"production\"" "--outdir=${page}"
  COMMAND "${CMAKE_COMMAND}" -E copy index.html icon.svg "${page}"
  VERBATIM
)
add_custom_target(stoker_page DEPENDS "${page}/main.js")
