lacuna_add_tests(core algorithms_test.cpp arithmetic_test.cpp containers_test.cpp footprint_test.cpp half_test.cpp
                 row_primitives_test.cpp user_lambdas_test.cpp vector_primitives_test.cpp workspace_test.cpp)
if(Kokkos_ENABLE_CUDA)
  target_sources(lacuna_test_core PRIVATE cuda_lanes_test.cpp)
endif()
