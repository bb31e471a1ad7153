lacuna_add_tests(
  blas
  ../reference/blas.cpp
  add_test.cpp
  automatic_test.cpp
  block_cases.cpp
  blocks_test.cpp
  crs_operand_test.cpp
  gradient_test.cpp
  kokkos_kernels_test.cpp
  operands.cpp
  product_cases.cpp
  product_test.cpp
  sddmm_test.cpp
  sparse_cases.cpp
  spgemm_test.cpp
  teams_test.cpp
  tools_test.cpp
  transpose_test.cpp)
if(LACUNA_ENABLE_CUSPARSE)
  target_sources(lacuna_test_blas PRIVATE cusparse_test.cpp)
endif()
lacuna_add_emulated_tests(blas emulated_test.cpp)
