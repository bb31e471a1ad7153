add_library(lacuna_perf_support OBJECT harness/generate.cpp
                                       harness/load.cpp harness/masks.cpp harness/timing.cpp harness/unfused_attention.cpp)
# Results are checked against the tests' references.
target_include_directories(lacuna_perf_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}"
                                                      "${PROJECT_SOURCE_DIR}/unit_test")
target_link_libraries(lacuna_perf_support PUBLIC lacuna_io Kokkos::kokkos)
set_target_properties(lacuna_perf_support PROPERTIES UNITY_BUILD ON)
lacuna_enable_warnings(lacuna_perf_support)

# A newcomer waits for the demo, so it takes only those objects of the library that it needs.
get_property(demo_objects GLOBAL PROPERTY LACUNA_KERNEL_OBJECTS)
list(FILTER demo_objects INCLUDE REGEX
     "^lacuna_(algorithms|copy|pattern|assembly|softmax|attention|attention_plan|attention_blocks|block_plan|product_plan|product_blocks|spmm|sddmm)_(any|float|int|int_int|float_int_int)$|read_any")
add_executable(lacuna_demo demo.cpp)
target_link_libraries(lacuna_demo PRIVATE lacuna_perf_support ${demo_objects}
                                          $<$<BOOL:${CMAKE_UNITY_BUILD}>:lacuna_kernels>)
lacuna_enable_warnings(lacuna_demo)

add_executable(lacuna_call_time call_time.cpp)
target_link_libraries(lacuna_call_time PRIVATE Lacuna::lacuna)
lacuna_enable_warnings(lacuna_call_time)

find_package(benchmark REQUIRED)

# Apart from Kokkos, so that a GPU compiler never sees Google Benchmark.
add_library(lacuna_bench_runner OBJECT harness/run_rows.cpp)
target_include_directories(lacuna_bench_runner PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(lacuna_bench_runner PUBLIC benchmark::benchmark)
lacuna_enable_warnings(lacuna_bench_runner)

add_executable(
  lacuna_bench
  attention_bench.cpp
  bench_main.cpp
  conversion_bench.cpp
  entries_per_member_bench.cpp
  harness/inputs.cpp
  index_nd_bench.cpp
  index_slice_bench.cpp
  index_triangle_bench.cpp
  mask_bench.cpp
  primitive_bench.cpp
  softmax_bench.cpp)
target_link_libraries(lacuna_bench PRIVATE lacuna_perf_support lacuna_bench_runner Lacuna::lacuna)
lacuna_enable_warnings(lacuna_bench)
add_subdirectory(blas)
add_subdirectory(graph)
add_subdirectory(linalg)
add_subdirectory(nn)

if(LACUNA_ENABLE_TESTS AND LACUNA_ENABLE_FULL_TESTS)
  # Both check their results at full size; neither's times are judged.
  add_test(NAME demo COMMAND lacuna_demo)
  add_test(NAME benchmarks COMMAND lacuna_bench --benchmark_min_time=0.001)
  set_tests_properties(demo benchmarks PROPERTIES LABELS integration RUN_SERIAL ON)
endif()
