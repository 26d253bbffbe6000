if(KASSAY_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB unit_folders RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS unit/*)
  kassay_part(unit_objects ${unit_folders})
  target_link_libraries(unit_objects PUBLIC GTest::gmock)
  target_compile_definitions(unit_objects PRIVATE KASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising the tests takes longer than running them.
  target_compile_options(unit_objects PRIVATE -O0)

  add_executable(unit_tests $<TARGET_OBJECTS:unit_objects>)
  target_link_libraries(unit_tests PRIVATE kassay_core GTest::gmock GTest::gmock_main)
  set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_test(NAME unit COMMAND unit_tests)
endif()
