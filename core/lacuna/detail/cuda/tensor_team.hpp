#pragma once

// A CUDA block with the instructions of compute capability 8.0 and later: copies to shared memory
// that do not wait, and tensor cores.

#include <lacuna/detail/cuda/launch.hpp>
#include <lacuna/detail/team/launch.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Stands in a kernel's name, where unit_test/pipeline/check_launches.py reads it.
template <unsigned Threads, std::size_t SharedBytes, unsigned ResidentTeams>
struct TensorNeeds {
  static constexpr unsigned threads = Threads;
  static constexpr unsigned teams = ResidentTeams;
};

template <class Needs, class Kernel>
__global__ void __launch_bounds__(Needs::threads, Needs::teams)
    run_tensor_team(const Kernel kernel) {
  // Warp groups read swizzled tiles, whose pattern repeats at this distance.
  extern __shared__ __align__(1024) unsigned char lacuna_tensor_memory[];
  kernel(*reinterpret_cast<typename Kernel::Shared*>(lacuna_tensor_memory));
}

/// The least that a multiprocessor has, among the architectures compiled for.
constexpr std::size_t compiled_shared_kib() {
  std::size_t least = max_value<std::size_t>;
  for (const int capability : compiled_capabilities) {
    least = min(least, multiprocessor_of(capability).shared_kib);
  }
  return least;
}

#define LACUNA_IMPL_SUMS(c) "+f"((c)[0]), "+f"((c)[1]), "+f"((c)[2]), "+f"((c)[3])
#define LACUNA_IMPL_MMA(shape)                                                                     \
  asm("mma.sync.aligned." shape " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : LACUNA_IMPL_SUMS(c)                                                                        \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
#define LACUNA_IMPL_WGMMA(depth, type, adds, operands, ...)                                   \
  asm volatile(                                                                               \
      "{\n.reg .pred adds;\nsetp.ne.b32 adds, %32, 0;\n"                                      \
      "wgmma.mma_async.sync.aligned.m64n64k" depth ".f32." type "." type                      \
      " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, "         \
      "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, " operands \
      ";\n}"                                                                                  \
      : LACUNA_IMPL_SUMS(c[0]), LACUNA_IMPL_SUMS(c[1]), LACUNA_IMPL_SUMS(c[2]),               \
        LACUNA_IMPL_SUMS(c[3]), LACUNA_IMPL_SUMS(c[4]), LACUNA_IMPL_SUMS(c[5]),               \
        LACUNA_IMPL_SUMS(c[6]), LACUNA_IMPL_SUMS(c[7])                                        \
      : "r"(int{adds}), __VA_ARGS__)
#define LACUNA_IMPL_WGMMA_OF_REGISTERS(depth, type, adds, transposes)                      \
  LACUNA_IMPL_WGMMA(depth, type, adds, "{%33, %34, %35, %36}, %37, adds, 1, 1" transposes, \
                    "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b))

struct TensorTeam {
  using Word = std::uint32_t;

  /// Whether every architecture compiled for has these instructions. nvcc lists the oldest first.
  static constexpr bool is_compiled = compiled_capabilities[0] >= 800;
  /// A binary for an older card may run on the smallest of the later ones.
  static constexpr std::size_t multiprocessor_kib =
      compiled_shared_kib() >= 228 ? 228 : multiprocessor_of(860).shared_kib;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  static constexpr bool has_warp_groups = true;
#else
  static constexpr bool has_warp_groups = false;
#endif

  /// Whether the GPU at hand grants a team so much.
  static bool grants(const Kokkos::Cuda& exec, std::size_t bytes) {
    return bytes <= exec.cuda_device_prop().sharedMemPerBlockOptin;
  }

  /// Only the cards for computing centres have fast tensor cores for `double`.
  static bool is_fast_in_double(const Kokkos::Cuda& exec) {
    return exec.cuda_device_prop().major <= 10 && exec.cuda_device_prop().minor == 0;
  }

  template <class Kernel>
  static void launch(const Kokkos::Cuda& exec, const char* label, int count, const Kernel& kernel) {
    constexpr std::size_t bytes = sizeof(typename Kernel::Shared);
    using Needs = TensorNeeds<Kernel::threads, bytes, Kernel::resident_teams>;
    launch_blocks(exec, label, run_tensor_team<Needs, Kernel>, count, Needs::threads, bytes,
                  kernel);
  }

  __device__ static int number() { return static_cast<int>(blockIdx.x); }
  __device__ static unsigned rank() { return threadIdx.x; }
  /// The shuffle shows the compiler that a warp agrees.
  __device__ static unsigned warp() { return __shfl_sync(~0U, threadIdx.x / 32, 0); }

  /// A barrier that tells whether the condition holds in any thread.
  __device__ static bool any(bool condition) { return any_in_warp(__syncthreads_or(condition)); }
  __device__ static bool any_in_warp(bool condition) { return __any_sync(~0U, condition) != 0; }
  __device__ static void warp_barrier() { __syncwarp(); }

  template <class T>
  __device__ static T shuffle(T value, unsigned lane) {
    return __shfl_sync(~0U, value, static_cast<int>(lane));
  }
  __device__ static float shuffle_xor(float value, int bits) {
    return __shfl_xor_sync(~0U, value, bits);
  }

  __device__ static float exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }

  /// Starts to copy 16 bytes to shared memory, or zeros if they do not exist.
  __device__ static void start_copy(void* to, const void* from, bool exists) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address_of(to)), "l"(from),
                 "r"(exists ? 16 : 0));
  }

  /// A barrier, after which every thread's copies have arrived.
  __device__ static void finish_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
    if constexpr (has_warp_groups) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
  }

  /// Four matrices of 8 rows of 16 bytes. Each lane names one row.
  template <bool Transposes>
  __device__ static void load_matrices(Word (&m)[4], const void* row) {
    if constexpr (Transposes) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3])
                   : "r"(address_of(row)));
    } else {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3])
                   : "r"(address_of(row)));
    }
  }

  /// `c += a b` in a warp, for 16 rows, 8 columns and a depth of 32 bytes. `float` is read as TF32.
  template <class Scalar>
  __device__ static void multiply(float (&c)[4], const Word (&a)[4], Word b0, Word b1) {
    if constexpr (std::is_same_v<Scalar, half>) {
      LACUNA_IMPL_MMA("m16n8k16.row.col.f32.f16.f16.f32");
    } else if constexpr (std::is_same_v<Scalar, bfloat16>) {
      LACUNA_IMPL_MMA("m16n8k16.row.col.f32.bf16.bf16.f32");
    } else {
      LACUNA_IMPL_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
    }
  }

  /// The same in `double`, for a depth of 8.
  __device__ static void multiply(double (&c)[4], const double (&a)[4], double b0, double b1) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b0), "d"(b1));
#else
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < 4; ++k) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(c[k % 2 * 2]), "+d"(c[k % 2 * 2 + 1])
          : "d"(a[k]), "d"(k < 2 ? b0 : b1));
    }
#endif
  }

  __device__ static Word round_to_tf32(Word number) {
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(number) : "f"(__uint_as_float(number)));
    return number;
  }

  /// Two numbers rounded to 16 bits, the first in the lower half.
  template <class Scalar>
  __device__ static Word pack(float first, float second) {
    Word both;
    if constexpr (std::is_same_v<Scalar, half>) {
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(second), "f"(first));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(second), "f"(first));
    }
    return both;
  }

  // Hopper's products of four warps together: 64 rows, 64 columns and a depth of 32 bytes. They
  // start after open_group, and their sums may be read after close_group and receive.

  __device__ static void open_group() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
  __device__ static void close_group() {
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  /// Keeps the compiler from moving any use of these sums across this point.
  __device__ static void receive(float (&c)[4]) {
    asm volatile("" : LACUNA_IMPL_SUMS(c)::"memory");
  }

  /// Describes swizzled rows of 128 bytes to those products.
  __device__ static std::uint64_t describe(const void* tile) {
    constexpr std::uint64_t eight_rows = 1024 / 16;
    constexpr std::uint64_t swizzled = std::uint64_t{1} << 62;
    return swizzled | eight_rows << 32 | (eight_rows << 16 | (address_of(tile) >> 4 & 0x3fff));
  }
  __device__ static std::uint64_t advanced(std::uint64_t tile, unsigned bytes) {
    return tile >> 32 << 32 | (static_cast<Word>(tile) + bytes / 16);
  }

  /// `c (+)= a b^T`.
  template <class Scalar>
  __device__ static void start_dots(float (*c)[4], std::uint64_t a, std::uint64_t b, bool adds) {
    if constexpr (std::is_same_v<Scalar, half>) {
      LACUNA_IMPL_WGMMA("16", "f16", adds, "%33, %34, adds, 1, 1, 0, 0", "l"(a), "l"(b));
    } else {
      LACUNA_IMPL_WGMMA("16", "bf16", adds, "%33, %34, adds, 1, 1, 0, 0", "l"(a), "l"(b));
    }
  }

  // Make an `a` in registers afresh for each group: ptxas 13.0 overwrites one that a loop keeps.

  /// The same in TF32, with `a` in registers.
  __device__ static void start_tf32_dots(float (*c)[4], const Word (&a)[4], std::uint64_t b,
                                         bool adds) {
    LACUNA_IMPL_WGMMA_OF_REGISTERS("8", "tf32", adds, "");
  }

  /// `c += a b`.
  template <class Scalar>
  __device__ static void start_product(float (*c)[4], const Word (&a)[4], std::uint64_t b) {
    if constexpr (std::is_same_v<Scalar, half>) {
      LACUNA_IMPL_WGMMA_OF_REGISTERS("16", "f16", true, ", 1");
    } else {
      LACUNA_IMPL_WGMMA_OF_REGISTERS("16", "bf16", true, ", 1");
    }
  }

 private:
  __device__ static Word address_of(const void* shared) {
    return static_cast<Word>(__cvta_generic_to_shared(shared));
  }
};

#undef LACUNA_IMPL_SUMS
#undef LACUNA_IMPL_MMA
#undef LACUNA_IMPL_WGMMA
#undef LACUNA_IMPL_WGMMA_OF_REGISTERS

}  // namespace lacuna::detail
