# CMake's own message for a missing compiler does not say what to install.
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)
  message(FATAL_ERROR "Building kassay needs a C++ compiler. On Debian or Ubuntu:\n  apt-get install g++\n")
endif()
enable_language(CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "Building kassay needs g++ 11 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}. "
    "Name another in CXX.")
endif()
