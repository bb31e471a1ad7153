lacuna_add_tests(graph ../blas/operands.cpp ../reference/blas.cpp ../reference/graph.cpp gather_test.cpp messages_test.cpp patterns_test.cpp
                 values_test.cpp)
