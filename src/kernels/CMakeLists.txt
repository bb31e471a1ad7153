# The operators, compiled for the types of LACUNA_INSTANTIATE. Always a static library: a shared one
# would hold a second copy of a static Kokkos.
if(NOT LACUNA_INSTANTIATE)
  add_library(lacuna_kernels INTERFACE)
  return()
endif()
add_library(lacuna_kernels STATIC)
set_target_properties(lacuna_kernels PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(lacuna_kernels PUBLIC Kokkos::kokkos)

function(lacuna_add_objects name includes calls)
  configure_file(instantiate.cpp.in ${name}.cpp @ONLY)
  add_library(lacuna_${name} OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  target_link_libraries(lacuna_${name} PRIVATE lacuna_headers Kokkos::kokkos)
  lacuna_enable_warnings(lacuna_${name})
endfunction()

# lacuna_compile(UNIT HEADER...): an object for each set of types, such as lacuna_softmax_float_int_int,
# with the entries that the headers give to the lists of config.hpp.
function(lacuna_compile unit)
  set(includes "")
  set(items "")
  foreach(header IN LISTS ARGN)
    string(APPEND includes "#include <lacuna/${header}>\n")
    file(GLOB path "${PROJECT_SOURCE_DIR}/core/lacuna/${header}" "${PROJECT_SOURCE_DIR}/ops/lacuna/${header}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(STRINGS "${path}" uses REGEX "^LACUNA_IMPL_FOR_")
    foreach(use IN LISTS uses)
      string(REGEX MATCH "FOR_([A-Z_]+)\\((.*)\\)" use "${use}")
      set(macro ${CMAKE_MATCH_2})
      foreach(item IN LISTS lacuna_${CMAKE_MATCH_1})
        lacuna_type_names(names ${item})
        string(REPLACE "/" "_" item ${item})
        list(APPEND items ${item})
        string(APPEND calls_${item} "${macro}(${names})\n")
      endforeach()
    endforeach()
  endforeach()

  list(REMOVE_DUPLICATES items)
  foreach(item IN LISTS items)
    set(name ${unit}_${item})
    lacuna_add_objects(${name} "${includes}" "${calls_${item}}")
    set_target_properties(lacuna_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
    # Some kernels take twice as long at -O2.
    target_compile_options(
      lacuna_${name} PRIVATE $<$<AND:$<NOT:$<CONFIG:Release>>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang,IntelLLVM>>:-O3>)
    target_sources(lacuna_kernels PRIVATE $<TARGET_OBJECTS:lacuna_${name}>)
    string(APPEND all_calls "${calls_${item}}")
  endforeach()
  set(all_includes "${all_includes}${includes}" PARENT_SCOPE)
  set(all_calls "${all_calls}" PARENT_SCOPE)
endfunction()

lacuna_compile(algorithms detail/algorithm/scan.hpp detail/algorithm/sort.hpp)
lacuna_compile(copy detail/algorithm/copy.hpp)
lacuna_compile(pattern detail/rows/csr_arrays.hpp detail/rows/row_indices.hpp detail/rows/tiles.hpp
               detail/rows/transposition.hpp)
include(sparse.cmake)
include(blas.cmake)
include(index.cmake)
include(linalg.cmake)
include(nn.cmake)

# Never built: this shows every kernel to the linter at once.
lacuna_add_objects(all_kernels "${all_includes}" "${all_calls}")
