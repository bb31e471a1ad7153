#pragma once

// The settings of cg and bicgstab. The first enumerator of each is its default.

#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/error.hpp>
#include <lacuna/status.hpp>
#include <lacuna/workspace.hpp>

#include <optional>

namespace lacuna {

enum class Preconditioner {
  jacobi,  ///< The diagonal, with 1 in place of a zero.
  ilu0,    ///< Incomplete factors on the matrix's own pattern, which must be canonical.
  none,
};

enum class InitialGuess {
  zero,
  given,  ///< What `x` holds.
};

/// What `x` holds for a member that is `not_converged`.
enum class Unconverged {
  nan,
  keep,  ///< The last iterate.
};

/// A member has converged if `|b - a x| <= max(relative * |b|, absolute)`.
class Tolerance {
 public:
  /// A relative one of 1e-8, or of 1e-4 in `float`.
  Tolerance() = default;
  /// Throws ArgumentError unless both are at least 0.
  explicit Tolerance(double relative, double absolute = 0)
      : relative_(relative), absolute_(absolute) {
    if (relative >= 0 && absolute >= 0) return;
    throw ArgumentError(detail::message("Tolerance", "a tolerance is negative or NaN"));
  }

  const std::optional<double>& relative() const { return relative_; }
  double absolute() const { return absolute_; }

 private:
  std::optional<double> relative_;
  double absolute_ = 0;
};

class MaxIterations {
 public:
  /// Ten for each unknown, and at most 10,000.
  MaxIterations() = default;
  /// Throws ArgumentError if it is negative.
  explicit MaxIterations(int count) : count_(count) {
    if (count < 0) throw ArgumentError(detail::message("MaxIterations", count, " is negative"));
  }

  const std::optional<int>& count() const { return count_; }

 private:
  std::optional<int> count_;
};

/// Leaves each member's number of iterations in a rank-1 View: the most of its right-hand sides.
template <class MemorySpace = detail::DefaultMemorySpace>
struct RecordIterations : detail::MemberRecord<int, MemorySpace> {
  using RecordIterations::MemberRecord::MemberRecord;
};

template <class... Properties>
RecordIterations(const Kokkos::View<int*, Properties...>&)
    -> RecordIterations<typename Kokkos::View<int*, Properties...>::memory_space>;

/// The same for `|b - a x| / |b|`, in the real type of the matrix.
template <class Real = double, class MemorySpace = detail::DefaultMemorySpace>
struct RecordResidual : detail::MemberRecord<Real, MemorySpace> {
  using RecordResidual::MemberRecord::MemberRecord;
};

template <class Real, class... Properties>
RecordResidual(const Kokkos::View<Real*, Properties...>&)
    -> RecordResidual<Real, typename Kokkos::View<Real*, Properties...>::memory_space>;

template <class Real = double, class MemorySpace = detail::DefaultMemorySpace>
struct KrylovOptions
    : detail::Options<Preconditioner, InitialGuess, Unconverged, Tolerance, MaxIterations,
                      RecordStatus<MemorySpace>, RecordIterations<MemorySpace>,
                      RecordResidual<Real, MemorySpace>, Workspace<MemorySpace>&> {
  using KrylovOptions::Options::Options;
};

}  // namespace lacuna
