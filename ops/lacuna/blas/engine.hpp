#pragma once

namespace lacuna {

/// An Engine as a value, for RecordEngine.
enum class EngineKind { automatic, lacuna, kokkos_kernels, cusparse };

/// A setting that sets `used` to the engine that ran. That is never `automatic`.
class RecordEngine {
 public:
  RecordEngine() = default;
  explicit RecordEngine(EngineKind& used) : used_(&used) {}

  void operator()(EngineKind kind) const {
    if (used_) *used_ = kind;
  }

 private:
  EngineKind* used_ = nullptr;
};

namespace detail {

template <EngineKind Kind>
struct EngineName {};

/// An outside engine's way to carry out a `Call`, as `static Call::Result run(const Call&)`.
/// `DenseRank` tells spmv from spmm.
template <EngineKind Kind, class Call, int DenseRank = 0>
struct Adapter {
  static_assert(Kind != EngineKind::kokkos_kernels,
                "lacuna: Engine::kokkos_kernels needs <lacuna/blas/kokkos_kernels_engine.hpp>");
  static_assert(Kind != EngineKind::cusparse,
                "lacuna: Engine::cusparse needs <lacuna/blas/cusparse_engine.hpp>, a build with "
                "LACUNA_ENABLE_CUSPARSE and Kokkos::Cuda, and serves spmv, spmm and spgemm");
};

/// Null for Lacuna's own kernels.
template <class Call>
using OutsideEngine = typename Call::Result (*)(const Call&);

/// The setting that an Engine's name becomes. Only a program that names an outside engine compiles
/// its kernels, which takes Kokkos Kernels longer than all of Lacuna's.
template <class Call, int DenseRank = 0>
struct EngineChoice {
  EngineChoice() = default;

  template <EngineKind Kind>
  EngineChoice(EngineName<Kind> /*name*/) : kind(Kind) {
    if constexpr (Kind != EngineKind::automatic && Kind != EngineKind::lacuna) {
      outside = &Adapter<Kind, Call, DenseRank>::run;
    }
  }

  EngineKind kind = EngineKind::automatic;
  OutsideEngine<Call> outside = nullptr;
};

}  // namespace detail

/// Whose kernels carry out a call. Pass one among an operator's options.
struct Engine {
  /// Kokkos Kernels for a CPU's products of regular matrices with few vectors, and else Lacuna.
  static constexpr detail::EngineName<EngineKind::automatic> automatic{};
  static constexpr detail::EngineName<EngineKind::lacuna> lacuna{};
  /// Needs <lacuna/blas/kokkos_kernels_engine.hpp>.
  static constexpr detail::EngineName<EngineKind::kokkos_kernels> kokkos_kernels{};
  /// Needs <lacuna/blas/cusparse_engine.hpp>.
  static constexpr detail::EngineName<EngineKind::cusparse> cusparse{};
};

}  // namespace lacuna
