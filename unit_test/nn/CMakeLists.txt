lacuna_add_tests(
  nn
  bias_test.cpp
  conv_checks.cpp
  conv_interface_test.cpp
  conv_samples.cpp
  conv_test.cpp)
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP AND NOT Kokkos_ENABLE_SYCL)
  target_sources(lacuna_test_nn PRIVATE conv_teams_test.cpp)
elseif(LACUNA_ENABLE_FULL_TESTS)
  target_sources(lacuna_test_nn PRIVATE conv_teams_test.cpp host_half_test.cpp)
endif()
if(LACUNA_ENABLE_FULL_TESTS)
  target_sources(lacuna_test_nn PRIVATE huge_images_test.cpp)
endif()
