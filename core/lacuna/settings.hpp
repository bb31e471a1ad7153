#pragma once

// Settings that several operators share. The first enumerator of each is its default.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace lacuna {

/// What the caller vouches for in sparse input. A false claim is undefined behaviour.
enum class Assume {
  nothing,    ///< Everything is checked.
  valid,      ///< Offsets ascend and indices are in range; entries may be in any order.
  canonical,  ///< Valid, sorted by row and then by column, and free of duplicates.
};

/// Whether an operator may add in an order that changes from run to run, which can be faster.
enum class SumOrder {
  usual,  ///< `any` for spgemm, and `fixed` for every other operator.
  fixed,  ///< The same bits on every run.
  any,    ///< Floating-point atomics are allowed.
};

/// What an operator does about an index that is out of range. Either way it is memory-safe.
enum class BadIndex {
  error,   ///< Wait for the check, and throw IndexError.
  ignore,  ///< Skip the index, and do not wait.
};

/// Skips bad indices without waiting, and leaves the position of the first in a rank-0 View.
template <class MemorySpace = detail::DefaultMemorySpace>
class RecordBadIndex {
 public:
  /// What the View holds after a call that met no bad index.
  static constexpr std::int64_t none = -1;

  RecordBadIndex() = default;
  /// Throws ArgumentError if the View is not allocated.
  template <class... Properties>
  explicit RecordBadIndex(const Kokkos::View<std::int64_t, Properties...>& position)
      : position_(position) {
    if (!position.data()) {
      throw ArgumentError(detail::message("RecordBadIndex", "its View is not allocated"));
    }
  }

  const Kokkos::View<std::int64_t, MemorySpace>& position() const { return position_; }

 private:
  Kokkos::View<std::int64_t, MemorySpace> position_;
};

template <class... Properties>
RecordBadIndex(const Kokkos::View<std::int64_t, Properties...>&)
    -> RecordBadIndex<typename Kokkos::View<std::int64_t, Properties...>::memory_space>;

}  // namespace lacuna
