cmake_minimum_required(VERSION 3.22)
project(kassay VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Catches GPU kernel compilers computing the wrong answer")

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
option(KASSAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KASSAY_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Parts.cmake)

kassay_part(references references references/expression references/operations)
# At -O2, g++ vectorises only loops of a known length.
target_compile_options(references PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
include(cmake/MatrixKernels.cmake)
kassay_part(reports reports)
file(GLOB harness_folders RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS harness/*)
list(REMOVE_ITEM harness_folders harness/cli harness/execution)
kassay_part(execution harness/execution)
kassay_part(harness ${harness_folders})
kassay_part(cli harness/cli)
# These touch no tensor, and take twice as long to compile at -O2.
foreach(part IN ITEMS harness cli reports)
  target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()

# Object libraries, since operations and commands register themselves and an archive would drop them.
add_library(kassay_core INTERFACE)
target_link_libraries(kassay_core INTERFACE kassay_settings)
foreach(part IN ITEMS references reports execution harness LISTS KASSAY_MATRIX_KERNELS)
  target_sources(kassay_core INTERFACE $<TARGET_OBJECTS:${part}>)
endforeach()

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
