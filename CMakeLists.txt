cmake_minimum_required(VERSION 3.22)
project(kassay VERSION 0.2.0 LANGUAGES CXX DESCRIPTION "Catches GPU kernel compilers computing the wrong answer")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(KASSAY_TESTS "Build the unit tests" ON)
option(KASSAY_BENCHMARKS "Build the benchmarks of the parts" OFF)
option(KASSAY_UNITY "Compile each folder as one translation unit" ON)
option(KASSAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KASSAY_THREAD_SANITIZE "Build with ThreadSanitizer" OFF)
option(KASSAY_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Parts.cmake)

include(cmake/Layers.cmake)

add_executable(kassay $<TARGET_OBJECTS:cli>)
target_link_libraries(kassay PRIVATE kassay_core)

include(cmake/Install.cmake)

if(KASSAY_TESTS OR KASSAY_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KASSAY_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
