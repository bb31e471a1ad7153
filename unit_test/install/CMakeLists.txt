# Each test builds an outside project, and Lacuna with it, using this build's compiler and Kokkos.

set(settings "")
foreach(name CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CXX_STANDARD CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH
             Kokkos_DIR KokkosKernels_DIR)
  if(${name})
    string(APPEND settings "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
  endif()
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/settings.cmake" "${settings}")

function(lacuna_add_install_test name)
  add_test(NAME install.${name}
           COMMAND "${CMAKE_COMMAND}" "-DLACUNA=${PROJECT_SOURCE_DIR}" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/${name}"
                   "-DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake" "-DGENERATOR=${CMAKE_GENERATOR}"
                   "-DWITH_CLI=${LACUNA_ENABLE_CLI}" ${ARGN} -P "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake")
  set_tests_properties(install.${name} PROPERTIES LABELS install ENVIRONMENT OMP_PROC_BIND=false)
endfunction()

set(has_float OFF)
if("float/int" IN_LIST LACUNA_INSTANTIATE)
  set(has_float ON)
endif()
lacuna_add_install_test(archive "-DBUILD=${PROJECT_BINARY_DIR}" "-DCONFIG=$<CONFIG>"
                        "-DWITH_COMPILED_KERNELS=${has_float}")
lacuna_add_install_test(shared)
lacuna_add_install_test(subdirectory)
find_package(Git)
if(Git_FOUND)
  lacuna_add_install_test(fetch_content "-DGIT=${GIT_EXECUTABLE}")
endif()

# Every public header, alone in a file. Tpetra's has a build of its own.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/core/*.hpp"
     "${PROJECT_SOURCE_DIR}/ops/*.hpp" "${PROJECT_SOURCE_DIR}/src/lacuna/*.hpp")
list(FILTER headers EXCLUDE REGEX "/detail/|tpetra")
add_library(lacuna_headers_alone OBJECT EXCLUDE_FROM_ALL)
foreach(header IN LISTS headers)
  string(REGEX REPLACE "^[a-z]+/lacuna/" "lacuna/" header "${header}")
  file(CONFIGURE OUTPUT "headers/${header}.cpp" CONTENT "#include <${header}>\n")
  target_sources(lacuna_headers_alone PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp")
endforeach()
target_link_libraries(lacuna_headers_alone PRIVATE Lacuna::lacuna)
set_target_properties(lacuna_headers_alone PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
lacuna_enable_warnings(lacuna_headers_alone)
add_test(NAME install.headers_alone COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --config "$<CONFIG>"
                                            --target lacuna_headers_alone)
set_tests_properties(install.headers_alone PROPERTIES LABELS install RUN_SERIAL ON)

# Builds that would give wrong results.
function(lacuna_add_refusal name source message item_parts)
  set(target lacuna_refused_${name})
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${target} PRIVATE Lacuna::lacuna)
  # In the place of the directory's options, which turn fast math off.
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_OPTIONS "${ARGN}")
  target_compile_definitions(${target} PRIVATE LACUNA_TEST_ITEM_PARTS=${item_parts})
  add_test(NAME install.refuses_${name} COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --config "$<CONFIG>"
                                                --target ${target})
  set_tests_properties(install.refuses_${name} PROPERTIES LABELS install RUN_SERIAL ON PASS_REGULAR_EXPRESSION
                                                          "${message}")
endfunction()

lacuna_add_refusal(fast_math refused.cpp "with -fno-fast-math" 2 -ffast-math)
lacuna_add_refusal(unsafe_math refused.cpp "with -fno-fast-math" 2 -O2 -funsafe-math-optimizations)
lacuna_add_refusal(hpx refused.cpp "HPX back end is not supported" 2 -DKOKKOS_ENABLE_HPX)
lacuna_add_refusal(large_items refused.cpp "at most 16 bytes" 3)
if(Kokkos_ENABLE_CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL NVIDIA)
  lacuna_add_refusal(device_fast_math refused.cpp "without_use_fast_math" 2 --use_fast_math)
endif()

lacuna_add_refusal(mismatched_types mismatched.cpp
                   "plan or workspace must.*spmv: a, x and y must have the same.*add: a and b.*spgemm: a and b" 0)
set_tests_properties(install.refuses_mismatched_types PROPERTIES FAIL_REGULAR_EXPRESSION "no matching|candidate|convert")
