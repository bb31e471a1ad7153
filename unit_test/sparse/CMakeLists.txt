lacuna_add_tests(
  sparse
  ../blas/operands.cpp
  batch_test.cpp
  coo_test.cpp
  dense_test.cpp
  kokkos_kernels_test.cpp
  reordering_test.cpp
  scale_test.cpp
  size_t_offsets_test.cpp
  softmax_test.cpp
  sort_rows_test.cpp
  tensor_test.cpp
  tools_test.cpp)
if(LACUNA_ENABLE_FULL_TESTS)
  target_sources(lacuna_test_sparse PRIVATE huge_matrices_test.cpp)
endif()

lacuna_add_tests(attention ../blas/operands.cpp ../reference/attention.cpp attention/block_cases.cpp
                 attention/calls_test.cpp attention/cases.cpp attention/plan_test.cpp attention/results_test.cpp
                 attention/variant_cases.cpp attention/variants_test.cpp)
lacuna_add_emulated_tests(attention attention/emulated_test.cpp)
