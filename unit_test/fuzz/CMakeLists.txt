# A project of its own: the readers need no Kokkos, and libFuzzer needs Clang.
cmake_minimum_required(VERSION 3.20)
project(LacunaFuzzers VERSION 0.0.0 LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
cmake_path(SET lacuna NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
list(PREPEND CMAKE_MODULE_PATH "${lacuna}/cmake")
include(LacunaWarnings)

set(LACUNA_ENABLE_ZLIB ON)
set(LACUNA_ENABLE_LIBARCHIVE ON)
find_package(ZLIB REQUIRED)
find_package(LibArchive 3.4 REQUIRED)
configure_file("${lacuna}/src/lacuna/config.hpp.in" include/lacuna/config.hpp)

add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

add_library(lacuna_headers INTERFACE)
target_include_directories(lacuna_headers INTERFACE "${lacuna}/core" "${lacuna}/src" "${PROJECT_BINARY_DIR}/include")
add_subdirectory("${lacuna}/src/lacuna/io" io)

add_library(checks STATIC readers.cpp seed_inputs.cpp)
target_include_directories(checks PUBLIC ..)
target_link_libraries(checks PUBLIC lacuna_io)

foreach(format mtx edges table smtx npy gz npz tar)
  add_executable(lacuna_fuzz_${format} target.cpp)
  target_compile_definitions(lacuna_fuzz_${format} PRIVATE LACUNA_FUZZ_FORMAT="${format}")
  target_link_libraries(lacuna_fuzz_${format} PRIVATE checks)
endforeach()
