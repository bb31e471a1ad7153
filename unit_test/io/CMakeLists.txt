lacuna_add_tests(
  io
  ../fuzz/readers.cpp
  ../fuzz/seed_inputs.cpp
  compression_test.cpp
  damaged_files_test.cpp
  edge_list_test.cpp
  matrix_market_test.cpp
  npy_test.cpp
  npz_test.cpp
  number_test.cpp
  numpy_views_test.cpp
  output_file_test.cpp
  published_files_test.cpp
  read_test.cpp
  round_trip_test.cpp
  smtx_test.cpp
  write_test.cpp)
target_compile_definitions(lacuna_test_io PRIVATE "LACUNA_OLD_FILES=\"${CMAKE_CURRENT_SOURCE_DIR}/v0.1\"")

# Never linked here: this shows the fuzzers' entry points to the linter.
add_library(lacuna_fuzz_target OBJECT EXCLUDE_FROM_ALL ../fuzz/target.cpp)
target_compile_definitions(lacuna_fuzz_target PRIVATE LACUNA_FUZZ_FORMAT="mtx")
target_link_libraries(lacuna_fuzz_target PRIVATE lacuna_test_main)
