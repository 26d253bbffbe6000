# Eigen picks its vector code when it is compiled, so its product is built once for each instruction set and chosen
# at run time. Each copy renames Eigen's namespace, or the linker would mix their inline functions.
set(KASSAY_MATRIX_KERNELS)
function(kassay_matrix_kernel isa)
  add_library(matrix_${isa} OBJECT references/simd/matrix_kernel.cpp)
  # Not kassay_settings: no sanitizer is wanted here, and the sanitized builds then find these objects in ccache.
  target_link_libraries(matrix_${isa} PRIVATE Eigen3::Eigen)
  target_include_directories(matrix_${isa} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(matrix_${isa} PRIVATE KASSAY_ISA=${isa} Eigen=eigen_${isa} EIGEN_NO_DEBUG)
  target_compile_options(matrix_${isa} PRIVATE -O2 -ffp-contract=off ${ARGN})
  set(KASSAY_MATRIX_KERNELS ${KASSAY_MATRIX_KERNELS} matrix_${isa} PARENT_SCOPE)
endfunction()

kassay_matrix_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  kassay_matrix_kernel(avx2 -mavx2 -mfma)
  kassay_matrix_kernel(avx512 -mavx512f -mavx512dq -mfma)
endif()
