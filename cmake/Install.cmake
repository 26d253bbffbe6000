set(KASSAY_IN_WHEEL kassay/installation) # See Wheel.cmake.

# The program finds its data in share/kassay, beside itself (the build tree) or beside its folder (an installation).
function(kassay_data name folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kassay)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/kassay/${name} SYMBOLIC)
  install(DIRECTORY ${folder}/ DESTINATION share/kassay/${name} USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY ${folder}/ DESTINATION ${KASSAY_IN_WHEEL}/share/kassay/${name} USE_SOURCE_PERMISSIONS
    COMPONENT wheel EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
endfunction()

kassay_data(adapters python)
kassay_data(include harness/kernel_headers)
kassay_data(starters harness/cli/starters)
kassay_data(templates reports/templates)
kassay_data(ci ci/templates)
kassay_data(configs configs)
kassay_data(kernels kernels)
# ci/build puts these there. A wheel has them as dependencies.
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/kassay/parsers DESTINATION share/kassay OPTIONAL)

# RPATH rather than RUNPATH, which would not cover what the carried libraries need in turn.
set_target_properties(kassay PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kassay")
target_link_options(kassay PRIVATE LINKER:--disable-new-dtags)

# The C and C++ runtimes stay the machine's own: kernels that its compiler builds are loaded into this program.
set(KASSAY_NOT_CARRIED "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc[+][+])[.]so")
install(TARGETS kassay RUNTIME_DEPENDENCY_SET carried RUNTIME DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET carried DESTINATION lib/kassay PRE_EXCLUDE_REGEXES ${KASSAY_NOT_CARRIED})
install(FILES README.md DESTINATION share/doc/kassay)
install(DIRECTORY docs DESTINATION share/doc/kassay)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME kassay-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
