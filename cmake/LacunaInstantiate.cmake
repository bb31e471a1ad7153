# Turns LACUNA_INSTANTIATE into the lists of types that the operators are compiled for.
#
#   ANY            one empty item, unless nothing is compiled
#   PATTERNS       ordinal/offset; OFFSETS are the offsets alone
#   BLAS_MATRICES  scalar/ordinal/offset
#   MATRICES       the same, without the sets that name an offset; REAL_MATRICES are the real ones
#   SCALARS        the scalars of those; REALS are the real ones
#   BLAS_SCALARS   the scalars of BLAS_MATRICES
#   KERNELS_MATRICES  those of BLAS_MATRICES in double, if Engine::automatic may call Kokkos Kernels
#   HALF_MATRICES  scalar/ordinal/offset for half and bfloat16, which are in no list above; HALVES are their scalars
set(lacuna_kinds ANY OFFSETS PATTERNS BLAS_MATRICES MATRICES REAL_MATRICES SCALARS REALS BLAS_SCALARS HALF_MATRICES
                 HALVES KERNELS_MATRICES)

# The C++ names in an item of a list, with commas between them.
function(lacuna_type_names result item)
  string(REGEX REPLACE "^any$" "" item "${item}")
  string(REGEX REPLACE "complex_([a-z]+)" "Kokkos::complex<\\1>" item "${item}")
  string(REGEX REPLACE "^(half|bfloat16)" "::lacuna::\\1" item "${item}")
  string(REPLACE "int64" "std::int64_t" item "${item}")
  string(REPLACE "size_t" "std::size_t" item "${item}")
  string(REPLACE "/" ", " item "${item}")
  set(${result} "${item}" PARENT_SCOPE)
endfunction()

foreach(kind IN LISTS lacuna_kinds)
  set(lacuna_${kind} "")
endforeach()
foreach(types IN LISTS LACUNA_INSTANTIATE)
  if(NOT types MATCHES "^((complex_)?(float|double)|half|bfloat16)/(int|int64)(/(int|int64|size_t))?$")
    message(FATAL_ERROR "LACUNA_INSTANTIATE has '${types}'. Each set must be SCALAR/INDEX or SCALAR/INDEX/OFFSET, "
                        "where SCALAR is half, bfloat16, float, double, complex_float or complex_double, "
                        "INDEX is int or int64, and OFFSET is int, int64 or size_t")
  endif()
  set(scalar ${CMAKE_MATCH_1})
  set(is_complex "${CMAKE_MATCH_2}")
  set(ordinal ${CMAKE_MATCH_4})
  set(offset "${CMAKE_MATCH_6}")
  set(is_blas_only "${offset}")
  if(NOT offset)
    set(offset ${ordinal})
  endif()
  list(APPEND lacuna_ANY any)
  list(APPEND lacuna_OFFSETS ${offset})
  list(APPEND lacuna_PATTERNS ${ordinal}/${offset})
  if(scalar MATCHES "^(half|bfloat16)$")
    list(APPEND lacuna_HALF_MATRICES ${scalar}/${ordinal}/${offset})
    list(APPEND lacuna_HALVES ${scalar})
    continue()
  endif()
  list(APPEND lacuna_BLAS_MATRICES ${scalar}/${ordinal}/${offset})
  list(APPEND lacuna_BLAS_SCALARS ${scalar})
  if(LACUNA_ENABLE_KERNELS_SPMV AND scalar STREQUAL "double")
    list(APPEND lacuna_KERNELS_MATRICES ${scalar}/${ordinal}/${offset})
  endif()
  if(is_blas_only)
    continue()
  endif()
  list(APPEND lacuna_MATRICES ${scalar}/${ordinal}/${offset})
  list(APPEND lacuna_SCALARS ${scalar})
  if(NOT is_complex)
    list(APPEND lacuna_REAL_MATRICES ${scalar}/${ordinal}/${offset})
    list(APPEND lacuna_REALS ${scalar})
  endif()
endforeach()

set(LACUNA_IMPL_HAS_KERNELS "${lacuna_ANY}")
set(lacuna_type_macros "")
foreach(kind IN LISTS lacuna_kinds)
  list(REMOVE_DUPLICATES lacuna_${kind})
  string(APPEND lacuna_type_macros "#define LACUNA_IMPL_FOR_${kind}(X)")
  foreach(item IN LISTS lacuna_${kind})
    lacuna_type_names(names ${item})
    string(APPEND lacuna_type_macros " X(${names})")
  endforeach()
  string(APPEND lacuna_type_macros "\n")
endforeach()
