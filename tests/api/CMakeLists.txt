stoker_test(api Stoker::stoker stoker_simgpu)
add_dependencies(test_api api_puppet api_cards api_rows primes)
target_compile_definitions(
  test_api PRIVATE API_PUPPET="$<TARGET_FILE:api_puppet>" API_CARDS="$<TARGET_FILE:api_cards>"
                   API_ROWS="$<TARGET_FILE:api_rows>"
                   API_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache" API_HAVE_CUDA=$<BOOL:${STOKER_HAVE_CUDA}>)
