lacuna_add_tests(
  sparse
  batch_test.cpp
  coo_test.cpp
  dense_test.cpp
  kokkos_kernels_test.cpp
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
                 attention/calls_test.cpp attention/cases.cpp attention/plan_test.cpp attention/results_test.cpp)
# The emulation needs glibc's coroutines.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  target_sources(lacuna_test_attention PRIVATE attention/emulated_test.cpp)
  set_source_files_properties(attention/emulated_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
