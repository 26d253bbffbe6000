# Eigen picks its vector code when it is compiled, so its product is built once for each instruction set and chosen
# at run time. Each copy renames Eigen's namespace, or the linker would mix their inline functions.
set(KASSAY_MATRIX_KERNELS)
function(kassay_matrix_kernel isa)
  add_library(matrix_${isa} OBJECT references/simd/matrix_kernel.cpp)
  target_link_libraries(matrix_${isa} PRIVATE references)
  target_compile_definitions(matrix_${isa} PRIVATE KASSAY_ISA=${isa} Eigen=eigen_${isa} EIGEN_NO_DEBUG)
  target_compile_options(matrix_${isa} PRIVATE -O2 -fno-sanitize=all ${ARGN}
    $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized>)
  set(KASSAY_MATRIX_KERNELS ${KASSAY_MATRIX_KERNELS} matrix_${isa} PARENT_SCOPE)
endfunction()

kassay_matrix_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  kassay_matrix_kernel(avx2 -mavx2 -mfma)
  kassay_matrix_kernel(avx512 -mavx512f -mavx512dq -mfma)
endif()
