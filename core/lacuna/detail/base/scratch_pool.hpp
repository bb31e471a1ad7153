#pragma once

// Scratch that no workspace holds. On CUDA it is taken and returned in stream order, from a pool
// for each device. Those pools are Lacuna's only global state.

#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/memory.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#if defined(KOKKOS_ENABLE_CUDA) && CUDART_VERSION >= 11020
#define LACUNA_IMPL_SCRATCH_POOL
#include <map>
#include <mutex>
#endif

namespace lacuna::detail {

inline constexpr const char* scratch_label = "lacuna::scratch::block";

/// Kokkos' own allocations, which can be freed only after a wait.
template <class Exec, class MemorySpace>
class AllocatedBlocks {
 public:
  /// Throws MemoryError.
  char* take(const Exec& exec, std::size_t bytes) {
    blocks_.push_back(allocate_view<Kokkos::View<char*, MemorySpace>>(exec, scratch_label, bytes));
    return blocks_.back().data();
  }

  void release(const Exec& exec) {
    if (!blocks_.empty()) fence(exec, "lacuna::scratch::free");
    blocks_.clear();
  }

 private:
  std::vector<Kokkos::View<char*, MemorySpace>> blocks_;
};

template <class Exec, class MemorySpace>
class ScratchBlocks : public AllocatedBlocks<Exec, MemorySpace> {};

#ifdef LACUNA_IMPL_SCRATCH_POOL

/// Between calls a pool keeps at most the device's memory divided by this. CUDA takes even that
/// back before it lets another allocation of the process fail.
inline constexpr std::size_t scratch_pool_share = 32;

/// Null if the device has no pools. Not the device's default one, whose settings are the program's.
inline cudaMemPool_t make_scratch_pool(const Kokkos::Cuda& exec) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, exec.cuda_device()};
  cudaMemPool_t pool = nullptr;
  if (cudaMemPoolCreate(&pool, &properties) != cudaSuccess) {
    cudaGetLastError();
    return nullptr;
  }
  std::uint64_t kept = exec.cuda_device_prop().totalGlobalMem / scratch_pool_share;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
  // To reuse a block, CUDA would otherwise make one instance wait for another.
  int allowed = 0;
  cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &allowed);
  Kokkos::push_finalize_hook([pool] { cudaMemPoolDestroy(pool); });
  return pool;
}

inline cudaMemPool_t scratch_pool(const Kokkos::Cuda& exec) {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::lock_guard lock(mutex);
  const auto [place, is_new] = pools.try_emplace(exec.cuda_device());
  if (is_new) place->second = make_scratch_pool(exec);
  return place->second;
}

/// Kokkos Tools hear of these blocks as of any other.
template <>
class ScratchBlocks<Kokkos::Cuda, Kokkos::CudaSpace> {
 public:
  char* take(const Kokkos::Cuda& exec, std::size_t bytes) {
    const cudaMemPool_t pool = scratch_pool(exec);
    if (!pool) return allocated_.take(exec, bytes);
    void* memory = nullptr;
    try {
      blocks_.reserve(blocks_.size() + 1);
      // CUDA would map all that the device has before it gave up.
      if (bytes > exec.cuda_device_prop().totalGlobalMem ||
          cudaMallocFromPoolAsync(&memory, bytes, pool, exec.cuda_stream()) != cudaSuccess) {
        cudaGetLastError();
        throw std::bad_alloc();
      }
      if (Kokkos::Profiling::profileLibraryLoaded())
        Kokkos::Profiling::allocateData(space(), scratch_label, memory, bytes);
    } catch (const std::bad_alloc&) {
      throw cannot_allocate<Kokkos::CudaSpace>(scratch_label, static_cast<std::int64_t>(bytes));
    }
    blocks_.push_back({memory, bytes});
    return static_cast<char*>(memory);
  }

  void release(const Kokkos::Cuda& exec) {
    for (const auto [memory, bytes] : blocks_) {
      if (Kokkos::Profiling::profileLibraryLoaded())
        Kokkos::Profiling::deallocateData(space(), scratch_label, memory, bytes);
      cudaFreeAsync(memory, exec.cuda_stream());
    }
    blocks_.clear();
    allocated_.release(exec);
  }

 private:
  struct Block {
    void* memory;
    std::size_t bytes;
  };

  static Kokkos::Tools::SpaceHandle space() {
    return Kokkos::Profiling::make_space_handle(Kokkos::CudaSpace::name());
  }

  std::vector<Block> blocks_;
  AllocatedBlocks<Kokkos::Cuda, Kokkos::CudaSpace> allocated_;
};

#endif

}  // namespace lacuna::detail
