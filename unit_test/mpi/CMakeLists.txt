find_package(MPI REQUIRED COMPONENTS CXX)

# Open MPI's names; other libraries ignore them.
set(LACUNA_MPI_TEST_ENVIRONMENT
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_hwloc_base_binding_policy=none OMP_NUM_THREADS=1 OMP_PROC_BIND=false
    CACHE STRING "Environment of the MPI tests; by default shared memory, with more ranks than cores allowed")

function(lacuna_add_mpi_test name ranks target)
  add_test(NAME mpi.${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                                    $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS} ${ARGN})
  # A rank that is left waiting shows as a timeout.
  set_tests_properties(mpi.${name} PROPERTIES LABELS mpi PROCESSORS ${ranks} TIMEOUT 120 ENVIRONMENT
                                              "${LACUNA_MPI_TEST_ENVIRONMENT}")
endfunction()

add_executable(lacuna_test_mpi main.cpp problem.cpp plan_test.cpp refusals_test.cpp results_test.cpp
                               versions_test.cpp windows_test.cpp)
target_include_directories(lacuna_test_mpi PRIVATE ..)
target_link_libraries(lacuna_test_mpi PRIVATE Lacuna::tpetra GTest::gtest)
# Apart, each file would parse Tpetra and compile the same kernels again.
set_target_properties(lacuna_test_mpi PROPERTIES UNITY_BUILD ON)
lacuna_enable_warnings(lacuna_test_mpi)
add_dependencies(lacuna_tests lacuna_test_mpi)
foreach(ranks 1 2 4)
  lacuna_add_mpi_test(ranks${ranks} ${ranks} lacuna_test_mpi --gtest_brief=1)
endforeach()

# These configure outside projects, as the tests labelled install do.
if(LACUNA_ENABLE_INSTALL)
  string(JOIN "$<SEMICOLON>" on_two_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS})
  foreach(name installed which_kokkos)
    add_test(NAME mpi.${name}
             COMMAND "${CMAKE_COMMAND}" "-DLACUNA=${PROJECT_SOURCE_DIR}" "-DBUILD=${PROJECT_BINARY_DIR}"
                     "-DCONFIG=$<CONFIG>" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/${name}"
                     "-DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/../install/settings.cmake"
                     "-DGENERATOR=${CMAKE_GENERATOR}" "-DTPETRA=${Tpetra_DIR}" "-DON_TWO_RANKS=${on_two_ranks}"
                     -P "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake")
    set_tests_properties(mpi.${name} PROPERTIES LABELS mpi RUN_SERIAL ON ENVIRONMENT "${LACUNA_MPI_TEST_ENVIRONMENT}")
  endforeach()
endif()
