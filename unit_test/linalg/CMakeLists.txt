lacuna_add_tests(
  linalg
  svd_calls_test.cpp
  svd_samples.cpp
  svd_solvers.cpp
  svd_test.cpp
  tridiagonal_calls_test.cpp
  tridiagonal_cases.cpp
  tridiagonal_operators.cpp
  tridiagonal_screen_test.cpp tridiagonal_systems.cpp
  tridiagonal_test.cpp)

find_package(LAPACK QUIET)
if(LAPACK_FOUND)
  target_sources(lacuna_test_linalg PRIVATE tridiagonal_lapack_test.cpp)
  target_link_libraries(lacuna_test_linalg PRIVATE LAPACK::LAPACK)
endif()
