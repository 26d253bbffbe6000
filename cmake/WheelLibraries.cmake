# Runs at install time, with the variables that Wheel.cmake sets.
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR carried
  PRE_EXCLUDE_REGEXES ${not_carried})

# A wheel holds no links, so each library is copied once, under the name that is asked for.
file(MAKE_DIRECTORY ${root}/lib/kassay)
foreach(library IN LISTS carried)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${root}/lib/kassay/${name})
endforeach()

find_program(python NAMES python3 REQUIRED)
execute_process(COMMAND ${python} ${CMAKE_CURRENT_LIST_DIR}/licenses.py ${root}/licenses ${carried} ${compiled_in}
  COMMAND_ERROR_IS_FATAL ANY)
