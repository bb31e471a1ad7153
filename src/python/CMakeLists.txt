# The Python module. pip builds this folder alone, against an installed Lacuna.
cmake_minimum_required(VERSION 3.20)
if(NOT TARGET Lacuna::lacuna)
  project(LacunaPython LANGUAGES CXX)
  set(CMAKE_CXX_EXTENSIONS OFF)
  find_package(Lacuna ${SKBUILD_PROJECT_VERSION} EXACT CONFIG QUIET)
  if(NOT Lacuna_FOUND)
    message(FATAL_ERROR "The Python module needs an installed Lacuna ${SKBUILD_PROJECT_VERSION}, and its Kokkos. "
                        "In a checkout, this builds both:\n"
                        "  scripts/install PREFIX\n"
                        "  CMAKE_PREFIX_PATH=PREFIX pip install .\n"
                        "PREFIX must be an absolute path. ${Lacuna_NOT_FOUND_MESSAGE}")
  endif()
endif()
if(Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL OR Kokkos_ENABLE_THREADS OR Kokkos_ENABLE_PTHREAD)
  message(FATAL_ERROR "The Python module needs a Kokkos for CUDA, OpenMP or Serial")
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS "${nanobind_folder}")

# The linter reads the compile commands, and nanobind's own sources are not for it.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
nanobind_add_module(lacuna_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN lacuna module.cpp)
target_link_libraries(lacuna_python PRIVATE Lacuna::lacuna)
# Another module may hold another Kokkos. Libraries that only the file readers need are left out.
target_link_options(lacuna_python PRIVATE $<$<PLATFORM_ID:Linux>:-Wl,--exclude-libs,ALL -Wl,--as-needed>)
set_target_properties(lacuna_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH_USE_LINK_PATH ON
                                               EXPORT_COMPILE_COMMANDS ON)

if(SKBUILD)
  install(TARGETS lacuna_python DESTINATION lacuna)
  return()
endif()
lacuna_enable_warnings(lacuna_python)
set(LACUNA_PYTHON_DIR "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages" CACHE STRING
    "Where to install the Python package, under the prefix")
if(LACUNA_ENABLE_INSTALL)
  file(RELATIVE_PATH lacuna_python_to_lib "/${LACUNA_PYTHON_DIR}/lacuna" "/${CMAKE_INSTALL_LIBDIR}")
  set_property(TARGET lacuna_python APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${lacuna_python_to_lib}")
  install(TARGETS lacuna_python DESTINATION "${LACUNA_PYTHON_DIR}/lacuna")
  install(DIRECTORY lacuna DESTINATION "${LACUNA_PYTHON_DIR}" PATTERN __pycache__ EXCLUDE)
endif()
