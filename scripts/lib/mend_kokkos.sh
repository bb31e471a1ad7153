# shellcheck shell=bash
# The edits that Kokkos and Kokkos Kernels 3.4.01 need for CUDA 13, recent CMake and recent GPUs.

# mend FILE SED_SCRIPT: an edit that changes nothing means the source is not the one expected.
mend() {
  sed -i.unmended -e "$2" "$1"
  ! cmp -s "$1" "$1.unmended" || die "cannot mend $1: the text to change is not there"
  rm "$1.unmended"
}

# mend_for_cuda SOURCE_FOLDER COMPUTE_CAPABILITY: afterwards Kokkos_ARCH_TARGET_GPU selects that capability.
mend_for_cuda() {
  local kokkos=$1/kokkos kernels=$1/kokkos-kernels capability=$2 file
  local cuda=$kokkos/core/src/Cuda

  # CMake's compiler checks run with the wrapper's default architecture, which CUDA 12 dropped.
  mend "$kokkos/bin/nvcc_wrapper" "s/^default_arch=\"sm_35\"/default_arch=\"sm_$capability\"/"

  # The list of architectures ends at compute capability 8.6.
  mend "$kokkos/cmake/kokkos_arch.cmake" "
    /^KOKKOS_ARCH_OPTION(AMPERE86/a KOKKOS_ARCH_OPTION(TARGET_GPU GPU \"NVIDIA sm_$capability\")
    /^CHECK_CUDA_ARCH(AMPERE86/a CHECK_CUDA_ARCH(TARGET_GPU sm_$capability)"

  # Its package file copies the CUDA targets without the ones that they link to in recent CMake.
  mend "$kokkos/cmake/Modules/FindTPLCUDA.cmake" '
    s/KOKKOS_EXPORT_IMPORTED_TPL(CUDA::cudart)/KOKKOS_EXPORT_CMAKE_TPL(CUDAToolkit)/
    /KOKKOS_EXPORT_IMPORTED_TPL(CUDA::cuda_driver)/d'

  # Block size deduction throws on a capability it does not list. Later GPUs follow Ampere's rule.
  mend "$cuda/Kokkos_Cuda_BlockSize_Deduction.hpp" \
    's/^    switch (compute_capability) {/    if (compute_capability > 86) return 8;\n&/'

  if (($(nvcc --version | sed -n 's/.*release \([0-9]*\).*/\1/p') >= 13)); then
    # CUDA 13 changed the signatures of these two calls.
    mend "$cuda/Kokkos_CudaSpace.cpp" \
      's/\(cudaMemPrefetchAsync(ptr, bytes,\) space.cuda_device(),/\1 {cudaMemLocationTypeDevice, space.cuda_device()}, 0,/'
    mend "$cuda/Kokkos_Cuda_Graph_Impl.hpp" \
      's/\(cudaGraphAddDependencies(m_graph, &pred_cuda_node, &cuda_node,\) 1)/\1 nullptr, 1)/'
  fi

  # The half-precision casts meant for CUDA 11.1 and later do not compile; the older ones do.
  mend "$cuda/Kokkos_Cuda_Half.hpp" 's/^#if (CUDA_VERSION < 11100)/#if 1/'

  # SpGEMM silently drops entries without its code for independent thread scheduling, which every
  # GPU since Volta needs but only the Volta macros enable.
  for file in sparse/impl/KokkosSparse_spgemm_impl_compression.hpp common/KokkosKernels_HashmapAccumulator.hpp; do
    mend "$kernels/src/$file" 's/#if defined(KOKKOS_ARCH_VOLTA) ||/#if __CUDA_ARCH__ >= 700 ||/'
  done
  # Later versions announce that code with this macro. Lacuna refuses a SpGEMM without it.
  mend "$kernels/src/common/KokkosKernels_HashmapAccumulator.hpp" \
    '/^#define _KOKKOSKERNELS_HASHMAPACCUMULATOR_HPP/a #define KOKKOSKERNELS_CUDA_INDEPENDENT_THREADS'
}

# mend_for_hip SOURCE_FOLDER: afterwards Kokkos_ARCH_VEGA908 selects gfx90a, which the list lacks.
mend_for_hip() {
  mend "$1/kokkos/cmake/kokkos_arch.cmake" 's/(VEGA908 gfx908)/(VEGA908 gfx90a)/'
}
