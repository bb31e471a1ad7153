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

namespace detail {

/// A setting that holds a View with an element for each member, or none.
template <class T, class MemorySpace>
class MemberRecord {
 public:
  using View = Kokkos::View<T*, Kokkos::LayoutStride, MemorySpace>;

  MemberRecord() = default;
  template <class... Properties>
  explicit MemberRecord(const Kokkos::View<T*, Properties...>& view) : view_(view) {}

  const std::optional<View>& view() const { return view_; }

 private:
  std::optional<View> view_;
};

}  // namespace detail

/// Leaves each member's Status in a rank-1 View, without waiting. A batch of several axes is
/// numbered with the last axis fastest.
template <class MemorySpace = detail::DefaultMemorySpace>
struct RecordStatus : detail::MemberRecord<Status, MemorySpace> {
  using RecordStatus::MemberRecord::MemberRecord;
};

template <class... Properties>
RecordStatus(const Kokkos::View<Status*, Properties...>&)
    -> RecordStatus<typename Kokkos::View<Status*, Properties...>::memory_space>;

}  // namespace lacuna
