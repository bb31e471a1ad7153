include("${PROJECT_SOURCE_DIR}/cmake/LacunaInstantiate.cmake")
configure_file(lacuna/config.hpp.in "${PROJECT_BINARY_DIR}/include/lacuna/config.hpp")

add_library(lacuna_headers INTERFACE)
target_compile_features(lacuna_headers INTERFACE cxx_std_17)
target_include_directories(
  lacuna_headers
  INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core>" "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/ops>"
            "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")

add_subdirectory(lacuna/io)
add_subdirectory(kernels)

add_library(lacuna INTERFACE)
add_library(Lacuna::lacuna ALIAS lacuna)
target_link_libraries(lacuna INTERFACE lacuna_headers lacuna_kernels lacuna_io Kokkos::kokkoskernels Kokkos::kokkos)
if(LACUNA_ENABLE_CUSPARSE)
  target_link_libraries(lacuna INTERFACE CUDA::cusparse)
endif()

if(LACUNA_ENABLE_CLI)
  add_subdirectory(cli)
endif()
if(LACUNA_ENABLE_PYTHON)
  add_subdirectory(python)
endif()
