#pragma once

// What a plan keeps for the gradient: the transposed pattern, and the way to it and back.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/rows/transposition.hpp>

#include <cstdint>

namespace lacuna::detail::attend {

template <class Offset>
struct WritePlace {
  KOKKOS_FUNCTION void operator()(std::int64_t place, Offset entry) const {
    places[entry] = static_cast<Offset>(place);
  }
  Offset* places;
};

template <class Ordinal, class Offset, class MemorySpace>
struct GradientSetUp : Transposition<Ordinal, Offset, MemorySpace> {
  /// Waits for `exec`.
  template <class Exec>
  GradientSetUp(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& original,
                Workspace<MemorySpace>* workspace)
      : Transposition<Ordinal, Offset, MemorySpace>(make_transposition(exec, original, workspace)),
        places(allocate<Offset, MemorySpace>(exec, label, original.nnz())) {
    map_indices(exec, label, original.nnz(), ReadArray<Offset>{this->order.data()},
                WritePlace<Offset>{places.data()});
  }

  static constexpr const char* label = "lacuna::attention_grad::places";

  /// The inverse of `order`.
  Kokkos::View<Offset*, MemorySpace> places;
};

}  // namespace lacuna::detail::attend
