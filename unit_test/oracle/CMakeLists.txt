lacuna_add_tests(
  oracle
  attention_test.cpp
  blas_test.cpp
  cases.cpp
  graph_test.cpp
  index_test.cpp
  linalg_test.cpp
  nn_test.cpp
  solvers_test.cpp
  sparse_test.cpp)
target_compile_definitions(lacuna_test_oracle PRIVATE LACUNA_ORACLE_ANSWERS="${CMAKE_CURRENT_SOURCE_DIR}/answers")
