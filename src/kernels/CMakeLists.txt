# The operators, compiled for the types of LACUNA_INSTANTIATE. Always a static library: a shared one
# would hold a second copy of a static Kokkos.
if(NOT LACUNA_INSTANTIATE)
  add_library(lacuna_kernels INTERFACE)
  return()
endif()
add_library(lacuna_kernels STATIC)
set_target_properties(lacuna_kernels PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(lacuna_kernels PUBLIC lacuna_io Kokkos::kokkoskernels Kokkos::kokkos)

function(lacuna_set_kernel_options target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # Some kernels take twice as long at -O2.
  target_compile_options(
    ${target} PRIVATE $<$<AND:$<NOT:$<CONFIG:Release>>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang,IntelLLVM>>:-O3>)
  # Or the linker's layout decides whether a short loop straddles a cache line, which costs a quarter more.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-falign-loops=32>)
  lacuna_enable_warnings(${target})
endfunction()
lacuna_set_kernel_options(lacuna_kernels)

# Hopper's fastest matrix instructions need the target sm_90a, beside Kokkos' sm_90; the driver prefers
# it. Kokkos' nvcc_wrapper refuses a second target, so that reaches nvcc through the environment.
function(lacuna_use_warp_groups target)
  get_property(launcher DIRECTORY PROPERTY RULE_LAUNCH_COMPILE)
  if(NOT launcher)
    get_property(launcher GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  endif()
  get_target_property(options Kokkos::kokkoscore INTERFACE_COMPILE_OPTIONS)
  if(options MATCHES "-arch=sm_90([^a]|$)")
    set(flags "$ENV{NVCC_APPEND_FLAGS} -gencode=arch=compute_90a,code=sm_90a")
    set_property(TARGET ${target} PROPERTY RULE_LAUNCH_COMPILE
                 "\"${CMAKE_COMMAND}\" -E env \"NVCC_APPEND_FLAGS=${flags}\" ${launcher}")
  endif()
endfunction()

# Outside a unity build each source has a target of its own, so that a program can take just a few.
function(lacuna_add_kernel_source name includes calls)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  configure_file(instantiate.cpp.in "${source}" @ONLY)
  if(CMAKE_UNITY_BUILD AND NOT name MATCHES "^(attention|product)_blocks_")
    target_sources(lacuna_kernels PRIVATE "${source}")
    return()
  endif()
  add_library(lacuna_${name} OBJECT EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(lacuna_${name} PRIVATE lacuna_headers Kokkos::kokkoskernels Kokkos::kokkos)
  lacuna_set_kernel_options(lacuna_${name})
  if(name MATCHES "^(attention|product)_blocks_(half|bfloat16)|^product_blocks_float")
    lacuna_use_warp_groups(lacuna_${name})
  endif()
  target_sources(lacuna_kernels PRIVATE $<TARGET_OBJECTS:lacuna_${name}>)
  set_property(GLOBAL APPEND PROPERTY LACUNA_KERNEL_OBJECTS lacuna_${name})
endfunction()

# lacuna_compile(UNIT HEADER...): a source for each set of types, such as softmax_float_int_int.cpp,
# with the entries that the headers give to the lists of config.hpp.
function(lacuna_compile unit)
  set(includes "")
  set(items "")
  foreach(header IN LISTS ARGN)
    string(APPEND includes "#include <lacuna/${header}>\n")
    set(path ${PROJECT_SOURCE_DIR}/core ${PROJECT_SOURCE_DIR}/ops ${PROJECT_SOURCE_DIR}/src)
    list(TRANSFORM path APPEND "/lacuna/${header}")
    file(GLOB path ${path})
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
    lacuna_add_kernel_source(${unit}_${item} "${includes}" "${calls_${item}}")
  endforeach()
endfunction()

lacuna_compile(algorithms detail/algorithm/scan.hpp detail/algorithm/sort.hpp)
lacuna_compile(copy detail/algorithm/copy.hpp)
lacuna_compile(pattern detail/rows/csr_arrays.hpp detail/rows/row_indices.hpp detail/rows/tiles.hpp
               detail/rows/transposition.hpp)
lacuna_compile(block_plan detail/blocks/block_plan.hpp detail/blocks/locality.hpp)
lacuna_compile(read io/detail/host.hpp io/detail/load.hpp)

lacuna_compile(softmax sparse/detail/softmax.hpp)
lacuna_compile(attention sparse/detail/attention/entry.hpp sparse/detail/attention/edge_sums.hpp)
lacuna_compile(attention_plan sparse/detail/attention/set_up.hpp)
lacuna_compile(attention_blocks sparse/detail/attention/block_kernels.hpp)
lacuna_compile(assembly detail/rows/assembly.hpp sparse/detail/coo.hpp sparse/detail/sort_rows.hpp)
lacuna_compile(entries sparse/detail/locality_order.hpp sparse/detail/submatrix.hpp
               sparse/detail/derived.hpp sparse/detail/symmetrize.hpp sparse/detail/diagonal.hpp
               sparse/detail/multiply.hpp sparse/detail/reduce_values.hpp sparse/detail/scale_lines.hpp)
lacuna_compile(conversions sparse/detail/batch.hpp sparse/detail/dense.hpp sparse/detail/entries_per_member.hpp
               sparse/detail/scale.hpp sparse/detail/tensorflow_layout.hpp sparse/detail/tuples.hpp)

lacuna_compile(product_plan blas/detail/blocks/plan.hpp)
lacuna_compile(product_blocks blas/detail/blocks/kernels.hpp)
lacuna_compile(spmm blas/detail/spmm/entry.hpp)
lacuna_compile(kernels_spmv blas/detail/kernels_spmv.hpp)
lacuna_compile(sddmm blas/detail/sddmm/entry.hpp)
lacuna_compile(sparse_algebra blas/detail/add/entry.hpp blas/detail/restrict_to.hpp blas/detail/spgemm/entry.hpp
               blas/detail/transpose.hpp)

lacuna_compile(messages graph/detail/aggregate.hpp graph/detail/pairwise.hpp)

lacuna_compile(gather_scatter index/detail/tuples.hpp index/detail/gather_nd.hpp index/detail/scatter_nd/sorted.hpp
               index/detail/scatter_nd/entry.hpp)
lacuna_compile(reduce_slice index/detail/reduce_slice/set_up.hpp index/detail/reduce_slice/entry.hpp)
lacuna_compile(bands index/detail/band.hpp index/detail/band_pattern.hpp)

lacuna_compile(svd linalg/detail/svd/entry.hpp)
lacuna_compile(tridiagonal linalg/detail/tridiagonal/entry.hpp linalg/detail/tridiagonal/multiply.hpp)
lacuna_compile(banded linalg/detail/banded/entry.hpp)
lacuna_compile(lu_plan linalg/detail/lu/analysis.hpp)
lacuna_compile(lu linalg/detail/lu/entry.hpp)
lacuna_compile(krylov linalg/detail/krylov/entry.hpp)

lacuna_compile(bias nn/detail/bias/entry.hpp)
lacuna_compile(depthwise_conv2d nn/detail/depthwise_conv2d/entry.hpp)
