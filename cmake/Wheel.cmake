# The component `wheel`, which only pip installs: a whole installation inside the `kassay` package. Its workers import
# their own copy of the Python packages, so that another interpreter sees nothing else of pip's environment.
install(TARGETS kassay RUNTIME DESTINATION ${KASSAY_IN_WHEEL}/bin COMPONENT wheel EXCLUDE_FROM_ALL)

# A file of each library that is compiled into the program.
set(compiled_in ${Eigen3_CONFIG} ${nlohmann_json_CONFIG} ${CLI11_CONFIG} ${yaml-cpp_LINK_LIBRARIES})
install(CODE "
    set(program [[$<TARGET_FILE:kassay>]])
    set(root \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${KASSAY_IN_WHEEL}\")
    set(not_carried [=[${KASSAY_NOT_CARRIED}]=])
    set(compiled_in [[${compiled_in}]])
    include([[${CMAKE_CURRENT_LIST_DIR}/WheelLibraries.cmake]])"
  COMPONENT wheel EXCLUDE_FROM_ALL)
