lacuna_add_tests(pipeline blas_test.cpp every_operator_test.cpp index_test.cpp)
