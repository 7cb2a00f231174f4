stoker_test(sched stoker_sched)
target_compile_definitions(
  test_sched PRIVATE STOKER_THREE_CARDS="${PROJECT_SOURCE_DIR}/docs/examples/three-cards.xml"
                     STOKER_OPTIMISED=$<CONFIG:Release>
)
