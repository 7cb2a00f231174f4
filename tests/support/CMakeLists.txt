stoker_library(test_support .)
target_link_libraries(stoker_test_support PUBLIC stoker_base)
target_compile_definitions(stoker_test_support PUBLIC STOKER_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                      STOKER_OUTPUT_DIR="${STOKER_OUTPUT_DIR}")
