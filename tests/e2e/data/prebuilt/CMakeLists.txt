# Stands in for the project when a test makes a wheel: it installs from a finished build, and compiles nothing.
cmake_minimum_required(VERSION 3.22)
project(prebuilt LANGUAGES NONE)
add_custom_target(kassay)
install(SCRIPT ${BUILT}/cmake_install.cmake COMPONENT wheel)
