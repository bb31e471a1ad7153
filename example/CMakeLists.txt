# This folder is also a project of its own, for an installed Lacuna.
cmake_minimum_required(VERSION 3.20)
if(NOT TARGET Lacuna::lacuna)
  project(LacunaExamples LANGUAGES CXX)
  set(CMAKE_CXX_EXTENSIONS OFF)
  find_package(Lacuna REQUIRED)
  enable_testing()
endif()

add_custom_target(lacuna_examples)

foreach(name tutorial kokkos_kernels_port first_program graph_attention heat_equation stiff_kinetics finite_elements
             log_sum_exp)
  set(target lacuna_example_${name})
  add_executable(${target} ${name}.cpp)
  target_link_libraries(${target} PRIVATE Lacuna::lacuna)
  if(COMMAND lacuna_enable_warnings)
    lacuna_enable_warnings(${target})
  endif()
  add_dependencies(lacuna_examples ${target})
  # Each checks its own result, and fails if that is wrong.
  add_test(NAME example.${name} COMMAND ${target})
  set_tests_properties(example.${name} PROPERTIES LABELS example ENVIRONMENT OMP_PROC_BIND=false)
endforeach()

add_test(NAME example.graph_attention_on_a_file COMMAND lacuna_example_graph_attention
                                                        "${CMAKE_CURRENT_BINARY_DIR}/ring.mtx")
set_tests_properties(example.graph_attention_on_a_file PROPERTIES LABELS example ENVIRONMENT OMP_PROC_BIND=false)
set(ring "%%MatrixMarket matrix coordinate pattern general\n600 600 2400\n")
foreach(node RANGE 1 600)
  foreach(step RANGE 1 4)
    math(EXPR other "(${node} + ${step} - 1) % 600 + 1")
    string(APPEND ring "${other} ${node}\n")
  endforeach()
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/ring.mtx" "${ring}")

if(TARGET Lacuna::tpetra)
  add_subdirectory(tpetra)
endif()
