find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(benchmark REQUIRED)
pkg_check_modules(system_libraries REQUIRED IMPORTED_TARGET yaml-cpp libgit2 libxxhash sqlite3 libffi re2)

add_library(kassay_settings INTERFACE)
target_link_libraries(kassay_settings INTERFACE
  Threads::Threads Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json CLI11::CLI11 benchmark::benchmark
  PkgConfig::system_libraries ${CMAKE_DL_LIBS})
target_compile_definitions(kassay_settings INTERFACE KASSAY_VERSION="${PROJECT_VERSION}")
# g++ 12 reports these falsely inside std::variant and std::string.
target_compile_options(kassay_settings INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-restrict>)
# The bounds count roundings, so the compiler may not fuse them away.
target_compile_options(kassay_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)

if(KASSAY_SANITIZE OR KASSAY_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(kassay_settings INTERFACE ${sanitizers} $<$<BOOL:${KASSAY_FUZZ}>:-fsanitize=fuzzer-no-link>)
  target_link_options(kassay_settings INTERFACE ${sanitizers})
endif()
if(KASSAY_THREAD_SANITIZE)
  target_compile_options(kassay_settings INTERFACE -fsanitize=thread)
  target_link_options(kassay_settings INTERFACE -fsanitize=thread)
endif()
