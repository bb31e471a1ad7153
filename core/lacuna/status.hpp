#pragma once

#include <lacuna/detail/base/backend.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <optional>

namespace lacuna {

/// How one member of a batch fared. Numerical failure never throws: that member's result is NaN.
enum class Status : std::int32_t {
  ok,
  singular,       ///< The matrix is singular to working precision.
  not_finite,     ///< The input held a NaN or an infinity, or the result overflowed.
  not_converged,  ///< An iteration reached its limit.
};

/// Leaves each member's Status in a rank-1 View, without waiting. A batch of several axes is
/// numbered with the last axis fastest.
template <class MemorySpace = detail::DefaultMemorySpace>
class RecordStatus {
 public:
  using Statuses = Kokkos::View<Status*, Kokkos::LayoutStride, MemorySpace>;

  RecordStatus() = default;
  template <class... Properties>
  explicit RecordStatus(const Kokkos::View<Status*, Properties...>& statuses)
      : statuses_(statuses) {}

  const std::optional<Statuses>& statuses() const { return statuses_; }

 private:
  std::optional<Statuses> statuses_;
};

template <class... Properties>
RecordStatus(const Kokkos::View<Status*, Properties...>&)
    -> RecordStatus<typename Kokkos::View<Status*, Properties...>::memory_space>;

}  // namespace lacuna
