cmake_minimum_required(VERSION 3.20)
project(
  Lacuna
  VERSION 0.1.0
  DESCRIPTION "Sparse and indexed tensor operators on Kokkos"
  LANGUAGES CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" lacuna_is_top_level)
list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

# An optional part is on by default if Lacuna is built for its own sake and the part's package is there.
macro(lacuna_optional_part name description package)
  set(lacuna_default OFF)
  if(lacuna_is_top_level AND NOT DEFINED ${name})
    find_package(${package} ${ARGN} QUIET)
    if(${package}_FOUND)
      set(lacuna_default ON)
    else()
      message(STATUS "Lacuna: ${name} is off, because ${package} was not found")
    endif()
  endif()
  option(${name} "${description}" ${lacuna_default})
endmacro()

option(LACUNA_ENABLE_CUB "On CUDA, use CUB and warp shuffles; OFF selects the portable schedule" ON)
option(LACUNA_ENABLE_CUSPARSE "On CUDA, offer cuSPARSE as an engine of the sparse BLAS" ON)
option(LACUNA_ENABLE_KERNELS_SPMV "On a CPU, let Engine::automatic call the spmv of Kokkos Kernels" ON)
option(LACUNA_ENABLE_TPETRA "Offer Lacuna::tpetra, for matrices spread over MPI ranks (needs Tpetra)" OFF)
lacuna_optional_part(LACUNA_ENABLE_ZLIB "Read and write gzip files" ZLIB)
lacuna_optional_part(LACUNA_ENABLE_LIBARCHIVE "Read and write .npz, bzip2, xz and zstd, and read tar and zip" LibArchive 3.4)
lacuna_optional_part(LACUNA_ENABLE_CLI "Build the lacuna command" CLI11 2.1)
option(LACUNA_ENABLE_INSTALL "Add the install and package rules" ${lacuna_is_top_level})
option(LACUNA_ENABLE_TESTS "Build the tests (needs GoogleTest)" OFF)
option(LACUNA_ENABLE_FULL_TESTS "Test every combination of types, and add the slow tests" OFF)
option(LACUNA_ENABLE_EXAMPLES "Build the examples" ${LACUNA_ENABLE_TESTS})
option(LACUNA_ENABLE_BENCHMARKS "Build the demo and the benchmarks (needs Google Benchmark)" OFF)
option(LACUNA_WARNINGS_AS_ERRORS "Fail on a compiler warning in Lacuna's own programs" OFF)

set(lacuna_default "")
if(lacuna_is_top_level)
  set(lacuna_default float/int double/int half/int bfloat16/int double/int/size_t)
  if(LACUNA_ENABLE_CLI OR LACUNA_ENABLE_TESTS)
    list(APPEND lacuna_default complex_double/int64)
  endif()
endif()
set(LACUNA_INSTANTIATE "${lacuna_default}" CACHE STRING
    "Types to compile the operators for: SCALAR/INDEX, or SCALAR/ORDINAL/OFFSET for the sparse BLAS alone")

if(lacuna_is_top_level)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  if(NOT CMAKE_CXX_STANDARD)
    set(CMAKE_CXX_STANDARD 17)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()

include(GNUInstallDirs)
include(cmake/LacunaDependencies.cmake)
include(cmake/LacunaWarnings.cmake)

# Lacuna's own targets need exact arithmetic, whatever the given flags or the compiler's default.
add_compile_options($<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-fast-math>
                    $<$<CXX_COMPILER_ID:IntelLLVM>:-fp-model=precise>)

add_subdirectory(src)
if(LACUNA_ENABLE_INSTALL)
  include(cmake/LacunaInstall.cmake)
endif()
if(LACUNA_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(unit_test)
endif()
if(LACUNA_ENABLE_EXAMPLES)
  add_subdirectory(example)
  if(LACUNA_ENABLE_TESTS)
    add_dependencies(lacuna_tests lacuna_examples)
  endif()
endif()
if(LACUNA_ENABLE_BENCHMARKS)
  add_subdirectory(perf_test)
endif()
