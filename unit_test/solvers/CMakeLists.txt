lacuna_add_tests(
  solvers
  banded_test.cpp
  calls_test.cpp
  krylov_test.cpp
  lu_test.cpp
  runners.cpp
  systems.cpp
  team_lu_test.cpp)

find_package(LAPACK QUIET)
if(LAPACK_FOUND)
  target_sources(lacuna_test_solvers PRIVATE lapack_test.cpp)
  target_link_libraries(lacuna_test_solvers PRIVATE LAPACK::LAPACK)
endif()
