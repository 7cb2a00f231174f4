# The install component `client`, and the Debian packages of it and of `library` (api/cmake/Install.cmake).

# The programs find libexec/ and the web page beside bin/, so none of these follows GNUInstallDirs.
set(programs stoker_cli stokerd)
set(private_programs stoker_probe stoker_keeper stoker_mps stoker_idle)
if(STOKER_WEB)
  list(APPEND private_programs stoker_web_server stoker_demo_app)
  install(DIRECTORY "${STOKER_OUTPUT_DIR}/share/stoker/web" DESTINATION share/stoker COMPONENT client)
endif()
install(TARGETS ${programs} DESTINATION bin COMPONENT client)
install(TARGETS ${private_programs} DESTINATION libexec/stoker COMPONENT client)

function(stoker_install file destination)
  cmake_path(GET destination PARENT_PATH folder)
  cmake_path(GET destination FILENAME name)
  install(FILES "${file}" DESTINATION "${folder}" RENAME "${name}" COMPONENT client)
endfunction()

set(share "${CMAKE_INSTALL_DATAROOTDIR}")
set(names stoker stokerd)
foreach(program name IN ZIP_LISTS programs names)
  set(page "${CMAKE_CURRENT_BINARY_DIR}/${name}.1")
  add_custom_command(OUTPUT "${page}.gz" DEPENDS ${program} COMMAND ${program} __manual > "${page}"
                     COMMAND gzip -9nf "${page}")
  list(APPEND pages "${page}.gz")
  stoker_install(completions/stoker.bash "${share}/bash-completion/completions/${name}")
  stoker_install(completions/stoker.fish "${share}/fish/vendor_completions.d/${name}.fish")
endforeach()
install(FILES ${pages} DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" COMPONENT client)

stoker_install(completions/stoker.zsh "${share}/zsh/site-functions/_stoker")

install(FILES systemd/stoker.service systemd/stoker-nvidia.service DESTINATION lib/systemd/system COMPONENT client)
stoker_install(systemd/stoker.sysusers lib/sysusers.d/stoker.conf)
stoker_install(systemd/take-over-boinc.conf "${share}/stoker/take-over-boinc.conf")

# Laid out as in the source, for the links between them.
install(FILES ../README.md DESTINATION "${share}/doc/stoker" COMPONENT client)
install(DIRECTORY ../docs DESTINATION "${share}/doc/stoker" COMPONENT client)
install(DIRECTORY ../config/examples ../config/schemas DESTINATION "${share}/doc/stoker/config" COMPONENT client)

# All that `cmake --install` needs, without the tests and the examples.
add_custom_target(installable ALL DEPENDS ${pages})
add_dependencies(installable ${private_programs})
foreach(name IN ITEMS stoker stoker_cuda stoker_opencl)
  if(TARGET lib${name})
    add_dependencies(installable lib${name} lib${name}_shared)
  endif()
endforeach()

include(debian/Packages.cmake)
