lacuna_add_tests(
  index
  band_pattern_test.cpp
  gather_nd_test.cpp
  reduce_slice_test.cpp
  scatter_nd_test.cpp
  tensors.cpp
  triangle_indices_test.cpp)
if(LACUNA_ENABLE_FULL_TESTS)
  target_sources(lacuna_test_index PRIVATE huge_tensors_test.cpp)
endif()
