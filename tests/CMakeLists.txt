if(KASSAY_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB unit_folders RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS unit/*)
  kassay_part(unit_objects ${unit_folders})
  target_link_libraries(unit_objects PUBLIC GTest::gmock)
  target_include_directories(unit_objects PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(unit_objects PRIVATE KASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising the tests takes longer than running them.
  target_compile_options(unit_objects PRIVATE -O0)

  add_executable(unit_tests $<TARGET_OBJECTS:unit_objects>)
  target_link_libraries(unit_tests PRIVATE kassay_core GTest::gmock GTest::gmock_main)
  set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_test(NAME unit COMMAND unit_tests)

  # The scheduler and the launch loop, with only the layers under them, which is all that ThreadSanitizer needs built.
  add_executable(sweep_tests EXCLUDE_FROM_ALL unit/sweep/schedule_test.cpp unit/sweep/launch_loop_test.cpp)
  target_include_directories(sweep_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(sweep_tests PRIVATE references support dependencies results descriptors suite workers releases
    toolchains inputs explore sweep ${KASSAY_MATRIX_KERNELS} GTest::gmock GTest::gmock_main)
  set_target_properties(sweep_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

if(KASSAY_FUZZ)
  add_custom_target(fuzzers)
  foreach(reader IN ITEMS suite expression npy binary)
    add_executable(fuzz_${reader} fuzz/fuzzer.cpp)
    target_compile_definitions(fuzz_${reader} PRIVATE
      KASSAY_FUZZ_READER="${reader}" KASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_include_directories(fuzz_${reader} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(fuzz_${reader} PRIVATE kassay_core)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${reader})
  endforeach()
endif()
