#pragma once

#include <lacuna/blas/detail/column_runs/column_runs.hpp>
#include <lacuna/blas/detail/column_windows/column_windows.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/rows/transposition.hpp>
#include <lacuna/workspace.hpp>

#include <any>
#include <memory>
#include <optional>

namespace lacuna {
namespace detail {

/// Each part is made by the first call that needs it.
template <class Ordinal, class Offset, class MemorySpace>
struct ProductSetUp {
  /// What an outside engine keeps for the pattern, or for its transpose.
  struct ForEngine {
    std::optional<CsrPattern<Ordinal, Offset, MemorySpace>> block_diagonal;
    std::any handles;
  };

  std::optional<Transposition<Ordinal, Offset, MemorySpace>> transposition;
  std::optional<ColumnRuns<Offset, MemorySpace>> column_runs;
  std::optional<ColumnWindows> column_windows;
  ForEngine plain;
  ForEngine transposed;
  /// For calls that bring none.
  Workspace<MemorySpace> workspace;
};

}  // namespace detail

/// Keeps, for spmv and spmm on one pattern, the order of its columns, an outside engine's handles,
/// and the scratch of calls that have no workspace. It serves any values, Op and width, on one
/// execution-space instance at a time.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class ProductPlan
    : public detail::Plan<CsrPattern<Ordinal, Offset, MemorySpace>,
                          std::unique_ptr<detail::ProductSetUp<Ordinal, Offset, MemorySpace>>> {};

}  // namespace lacuna
