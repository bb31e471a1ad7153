# The test of triangle_indices.hpp comes first, to see what that header includes by itself.
lacuna_add_tests(
  index
  triangle_indices_test.cpp
  band_pattern_test.cpp
  gather_nd_test.cpp
  other_types_test.cpp
  reduce_slice_test.cpp
  scatter_nd_test.cpp
  team_kernels_test.cpp)
if(LACUNA_ENABLE_FULL_TESTS)
  target_sources(lacuna_test_index PRIVATE huge_tensors_test.cpp)
endif()
