#pragma once

// add and spgemm merge canonical rows. An operand that has others is assembled first.

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/detail/rows/assembly.hpp>

namespace lacuna::detail {

template <class Ordinal, class Offset, class MemorySpace>
struct CanonicalPair {
  CanonicalPair() = default;

  /// Waits, unless both are known to be canonical.
  template <class Exec>
  CanonicalPair(const Exec& exec, const char* op,
                const PatternPair<Ordinal, Offset, MemorySpace>& given,
                Workspace<MemorySpace>* workspace) {
    const auto assemble = [&](const auto& pattern) {
      const auto whole = PatternAccess::checked(exec, op, pattern, workspace);
      return assemble_rows(exec, PatternAccess::with_known_order(exec, whole, workspace),
                           workspace);
    };
    a = assemble(given.a);
    b = given.b.is_same_as(given.a) ? a : assemble(given.b);
  }

  Assembly<Ordinal, Offset, MemorySpace> a;
  Assembly<Ordinal, Offset, MemorySpace> b;
};

/// `matrix` over the pattern of its assembly. Values that must move go to `scratch`.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace> assembled(
    const Exec& exec, const Assembly<Ordinal, Offset, MemorySpace>& assembly,
    const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& matrix,
    Scratch<Exec, MemorySpace>& scratch, Workspace<MemorySpace>* workspace) {
  if (assembly.order.size() == 0 && assembly.runs.rows() == 0) {
    return {assembly.pattern, matrix.values(), matrix.sets()};
  }
  const std::int64_t count = matrix.sets() * assembly.pattern.nnz();
  const CsrMatrix moved(
      assembly.pattern,
      Kokkos::View<Scalar*, MemorySpace>(scratch.template take<Scalar>(count), count),
      matrix.sets());
  assemble_values(exec, assembly, matrix.values().data(), moved, workspace);
  return moved;
}

}  // namespace lacuna::detail
