add_executable(stokerd)
stoker_sources(stokerd .)
target_link_libraries(
  stokerd
  PRIVATE stoker_options
          stoker_operations
          stoker_core
          stoker_check
          stoker_history
          stoker_hooks
          stoker_manager
          stoker_metrics
          stoker_switching
          stoker_tuning
)
add_dependencies(stokerd stoker_probe)
