find_package(GTest REQUIRED)

# The kernels that users link come optimised from the library. nvcc takes only one such option.
if(NOT Kokkos_ENABLE_CUDA)
  add_compile_options($<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang,IntelLLVM>>:-O1>)
endif()

add_library(lacuna_test_main STATIC support/comparisons.cpp support/dice.cpp support/main.cpp support/samples.cpp
                                    support/tensors.cpp)
target_include_directories(lacuna_test_main PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(lacuna_test_main PUBLIC Lacuna::lacuna GTest::gtest)
set_target_properties(lacuna_test_main PROPERTIES UNITY_BUILD ON)
lacuna_enable_warnings(lacuna_test_main)
if(LACUNA_ENABLE_FULL_TESTS)
  target_compile_definitions(lacuna_test_main PUBLIC LACUNA_FULL_TESTS)
endif()

add_custom_target(lacuna_tests)

# Builds bin/lacuna_test_<label> and runs it with one thread and with several.
function(lacuna_add_tests label)
  set(target lacuna_test_${label})
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE lacuna_test_main)
  # Parsing Kokkos and GoogleTest takes longer than most files of tests, for the linter too.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  lacuna_enable_warnings(${target})
  add_dependencies(lacuna_tests ${target})
  # Three threads divide no power of two evenly.
  foreach(threads 1 3)
    add_test(NAME ${label}.threads${threads} COMMAND ${target} --gtest_brief=1)
    set_tests_properties(
      ${label}.threads${threads}
      PROPERTIES LABELS ${label} PROCESSORS ${threads} ENVIRONMENT
                 "OMP_NUM_THREADS=${threads};KOKKOS_NUM_THREADS=${threads};OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive")
  endforeach()
endfunction()

# Adds tests of tensor-core kernels on a CPU. The emulation needs glibc's coroutines.
function(lacuna_add_emulated_tests label source)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
    target_sources(lacuna_test_${label} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()

find_package(Python3 COMPONENTS Interpreter)
if(Python3_Interpreter_FOUND)
  add_test(NAME docs COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/docs/check_docs.py")
  set_tests_properties(docs PROPERTIES LABELS docs)
endif()

add_subdirectory(core)
add_subdirectory(sparse)
add_subdirectory(blas)
add_subdirectory(graph)
add_subdirectory(index)
add_subdirectory(linalg)
add_subdirectory(solvers)
add_subdirectory(nn)
add_subdirectory(pipeline)
add_subdirectory(oracle)
add_subdirectory(io)
if(LACUNA_ENABLE_INSTALL)
  add_subdirectory(install)
endif()
if(LACUNA_ENABLE_CLI)
  add_subdirectory(cli)
endif()
if(LACUNA_ENABLE_TPETRA)
  add_subdirectory(mpi)
endif()
