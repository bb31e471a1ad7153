#pragma once

// What a ProductPlan keeps, and the arguments of the engines and kernels of spmv and spmm.

#include <lacuna/blas/detail/blocks/plan.hpp>
#include <lacuna/blas/detail/common.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/rows/transposition.hpp>
#include <lacuna/experimental/row_partition.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <any>
#include <cstdint>
#include <optional>

namespace lacuna::detail {

/// Where a run lies among the sorted entries.
class RunSpan {
 public:
  static constexpr int longest = 15;

  RunSpan() = default;
  KOKKOS_FUNCTION RunSpan(std::int64_t first, int size)
      : bits_(static_cast<std::uint16_t>((first & (period - 1)) | size * period)) {}

  /// Counted from the start of its tile, which has the entries from `tile_first`.
  KOKKOS_FUNCTION int begin(std::int64_t tile_first) const {
    return static_cast<int>((bits_ - static_cast<unsigned>(tile_first)) % period);
  }
  KOKKOS_FUNCTION int size() const { return bits_ / period; }

 private:
  static constexpr int period = 4096;
  static_assert(device_tiles.capacity <= period);

  std::uint16_t bits_;
};

/// For column_runs.hpp. Runs are numbered tile by tile.
template <class Offset, class MemorySpace>
struct ColumnRuns {
  std::int64_t count() const { return by_column.entries(); }

  /// Each entry's position in its tile, once that is sorted.
  Kokkos::View<std::uint16_t*, MemorySpace> ranks;
  Kokkos::View<RunSpan*, MemorySpace> spans;
  /// The first run of each tile, and their count.
  Kokkos::View<Offset*, MemorySpace> tile_runs;
  /// A row for each stacked column, whose entries are the runs that `order` names.
  experimental::RowPartition<Offset, MemorySpace> by_column;
  Kokkos::View<Offset*, MemorySpace> order;
};

/// After so many terms a column's sum is set aside and starts again, so that rounding errors grow
/// no faster than in the rows of a product.
inline constexpr int terms_per_spill = 1024;

struct Spill {
  /// In the window.
  std::int64_t place;
  /// The number of the total that it joins. The spills of one place share one.
  std::int64_t total;
  /// It happens after this one.
  int tile;
};

struct ColumnWindow {
  std::int64_t width() const { return end_column > first_column ? end_column - first_column : 0; }

  int first_tile;
  int end_tile;
  /// Stacked.
  std::int64_t first_column;
  std::int64_t end_column;
  /// Of its sums, among those of all the windows.
  std::int64_t start;
  std::int64_t first_spill;
  std::int64_t end_spill;
};

/// For column_windows.hpp.
struct ColumnWindows {
  Kokkos::View<ColumnWindow*, Kokkos::HostSpace> windows;
  /// Each window's are in the order of their tiles.
  Kokkos::View<Spill*, Kokkos::HostSpace> spills;
  std::int64_t sums;
  /// Only sums in `float` need them.
  bool has_spills;
};

/// Each part is made by the first call that needs it.
template <class Ordinal, class Offset, class MemorySpace>
struct ProductSetUp {
  /// What an outside engine keeps for the pattern, or for its transpose.
  struct ForEngine {
    std::optional<CsrPattern<Ordinal, Offset, MemorySpace>> block_diagonal;
    std::any handles;
  };

  /// For a bare pattern.
  std::optional<CsrPattern<Ordinal, Offset, MemorySpace>> checked;
  std::optional<Transposition<Ordinal, Offset, MemorySpace>> transposition;
  std::optional<ProductWindows<Ordinal, Offset, MemorySpace>> windows;
  std::optional<ProductWindows<Ordinal, Offset, MemorySpace>> transposed_windows;
  std::optional<ColumnRuns<Offset, MemorySpace>> column_runs;
  std::optional<ColumnWindows> column_windows;
  ForEngine plain;
  ForEngine transposed;
  /// For calls that bring none.
  Workspace<MemorySpace> workspace;
};

/// `y = alpha * op(a) * op(x) + beta * y` for a sparse `a`, as every engine receives it.
///
/// Checked, and with the transposition done. Nothing in it is empty, and `alpha` is not 0.
/// The several vectors of spmv arrive as features if they share the values.
template <class ExecutionSpace, class CsrType>
struct DenseProduct {
  using Exec = ExecutionSpace;
  using Matrix = CsrType;
  using Scalar = typename Matrix::value_type;
  using Offset = typename Matrix::offset_type;
  using MemorySpace = typename Matrix::memory_space;
  using ForEngine = typename PlanFor<ProductSetUp, Matrix>::ForEngine;
  /// Whether the engine has done the work; if not, it had no resources and has written nothing.
  using Result = bool;

  /// How often the pattern is used: for each head, and each member that a single matrix serves.
  int copies() const {
    return static_cast<int>(y.head.extent * (pattern.shape().batch() == 1 ? y.member.extent : 1));
  }
  auto rows() const { return experimental::rows_of(pattern).repeated(copies()); }

  const char* op;
  const Exec& exec;
  const typename Matrix::pattern_type& pattern;
  const Scalar* values;
  int sets;
  bool conjugate_a;
  Dense<const Scalar> x;
  bool conjugate_x;
  Dense<Scalar> y;
  Accumulator<Scalar> alpha;
  Accumulator<Scalar> beta;
  SumOrder order;
  /// Null for Lacuna's own kernels.
  ForEngine* kept;
  Workspace<MemorySpace>* workspace;
};

/// What Lacuna's kernels read and write for one row of a product.
template <class Scalar, class Ordinal>
struct ProductArrays {
  template <class Product>
  ProductArrays(const Product& product, const Dense<const Scalar>& from, const Dense<Scalar>& to,
                Accumulator<Scalar> beta)
      : columns(product.pattern.columns().data()),
        values(product.values),
        set_stride(product.sets > 1 ? product.pattern.nnz() : 0),
        x(from),
        y(to),
        stacking(product.pattern.shape().rows(), to.head.extent),
        is_plain(product.copies() == 1 &&
                 (to.member.extent == 1 || to.member.stride == to.row.extent * to.row.stride)),
        conjugate(product.conjugate_a != product.conjugate_x),
        scaling{product.alpha, beta, product.conjugate_x} {}

  KOKKOS_FUNCTION Scalar* target(int set, std::int64_t row) const {
    return is_plain ? y.data + row * y.row.stride : y.at(stacking(set, row));
  }

  /// The values of a row's set, and the first vector of its member and head in `x`.
  struct Inputs {
    const Scalar* values;
    const Scalar* x;
  };
  KOKKOS_FUNCTION Inputs plain_inputs(std::int64_t row) const {
    return {values,
            x.member.stride == 0 ? x.data : x.data + stacking.member(row) * x.member.stride};
  }
  KOKKOS_FUNCTION Inputs inputs(int set, std::int64_t row) const {
    if (is_plain) return plain_inputs(row);
    const Place place = stacking(set, row);
    return {values + place.head * set_stride, x.at({place.member, 0, place.head})};
  }

  const Ordinal* columns;
  const Scalar* values;
  std::int64_t set_stride;
  Dense<const Scalar> x;
  Dense<Scalar> y;
  Stacking stacking;
  /// Whether the pattern is used once, and `y` has its stacked rows at one stride.
  bool is_plain;
  /// Whether the values are to be conjugated.
  bool conjugate;
  Scaling<Accumulator<Scalar>> scaling;
};

template <class Matrix>
using ArraysOf = ProductArrays<typename Matrix::value_type, typename Matrix::ordinal_type>;

template <class Arrays>
struct StoreRowSum {
  template <class Scalar>
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row, Scalar sum) const {
    arrays.scaling.update(*arrays.target(set, row), sum);
  }
  Arrays arrays;
};

}  // namespace lacuna::detail
