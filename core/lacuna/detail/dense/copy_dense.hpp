#pragma once

// Changes of dense layout.

#include <lacuna/detail/dense/dense.hpp>
#include <lacuna/detail/dense/host_copy.hpp>
#include <lacuna/detail/dense/team_copy.hpp>
#include <lacuna/detail/scratch.hpp>

namespace lacuna::detail {

/// `to = from + beta * to`, where `from` broadcasts and counts as zero if it has no data. `to` is
/// not read if `beta` is 0.
template <class Exec, class Scalar>
void copy_dense(const Exec& exec, const char* label, const Dense<const Scalar>& from,
                const Dense<Scalar>& to, Scalar beta = {}, bool conjugate = false) {
  if (to.size() == 0) return;
  if constexpr (runs_on_host<Exec>) {
    copy_on_host(exec, label, from, to, beta, conjugate);
  } else {
    copy_in_teams(exec, label, from, to, beta, conjugate);
  }
}

/// `dense`, or a copy in `scratch` if its features are not next to each other.
template <class Exec, class Scalar, class MemorySpace>
Dense<const Scalar> with_contiguous_vectors(const Exec& exec, const char* label,
                                            const Dense<const Scalar>& dense,
                                            Scratch<Exec, MemorySpace>& scratch) {
  if (dense.has_contiguous_vectors()) return dense;
  const Dense<Scalar> copy = dense.packed(scratch.template take<Scalar>(dense.size()));
  copy_dense(exec, label, dense, copy);
  return copy.read_only();
}

}  // namespace lacuna::detail
