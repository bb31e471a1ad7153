target_sources(lacuna_bench PRIVATE kokkos_kernels_peer.cpp kokkos_kernels_product.cpp lacuna_dense_runs.cpp
                                    lacuna_sparse_runs.cpp planned_rows.cpp problems.cpp rows.cpp)

if(LACUNA_ENABLE_CUSPARSE)
  target_sources(lacuna_bench PRIVATE cusparse_peer.cpp)
endif()

if(TARGET CUDA::cublas)
  target_sources(lacuna_bench PRIVATE cublas_peer.cpp)
  target_link_libraries(lacuna_bench PRIVATE CUDA::cublas)
  set_source_files_properties(planned_rows.cpp TARGET_DIRECTORY lacuna_bench
                              PROPERTIES COMPILE_DEFINITIONS LACUNA_BENCH_CUBLAS)
endif()

# Eigen needs the matrices in host memory.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP AND NOT Kokkos_ENABLE_SYCL)
  find_package(Eigen3 3.4 QUIET NO_MODULE)
endif()
if(TARGET Eigen3::Eigen)
  add_library(lacuna_bench_eigen OBJECT eigen_peer.cpp)
  target_link_libraries(lacuna_bench_eigen PRIVATE lacuna_perf_support Lacuna::lacuna Eigen3::Eigen)
  target_compile_definitions(lacuna_bench_eigen INTERFACE LACUNA_BENCH_EIGEN)
  target_link_libraries(lacuna_bench PRIVATE lacuna_bench_eigen)
endif()
