#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/experimental/row_partition.hpp>
#include <lacuna/inspect_csr.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/shape.hpp>

#include <Kokkos_Core.hpp>

#include <atomic>
#include <cstdint>
#include <memory>

namespace lacuna {
namespace detail {

/// What is known about valid CSR arrays.
struct PatternFacts {
  bool sorted = true;
  bool canonical = true;
  /// An upper bound.
  std::int64_t longest_row = 0;
  /// Whether it only wraps the arrays for one call, and has no tiles.
  bool is_bare = false;
};

inline PatternFacts assumed_facts(Assume assumed, const Shape& shape, std::int64_t entries) {
  if (assumed == Assume::canonical) return {true, true, min(shape.cols(), entries)};
  return {entries < 2, entries < 2, entries};
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
PatternFacts find_facts(const Exec& exec, const CsrArrays<Ordinal, Offset, MemorySpace>& arrays,
                        Assume assumed, Workspace<MemorySpace>* workspace = nullptr) {
  if (assumed != Assume::nothing) {
    return assumed_facts(assumed, arrays.shape, extent_of(arrays.columns));
  }
  const CsrReport report = validate_arrays(exec, arrays, workspace);
  return {report.sorted(), report.canonical(), report.longest_row};
}

struct PatternAccess;

}  // namespace detail

struct PatternOptions : detail::Options<Assume> {
  using PatternOptions::Options::Options;
};

/// Where the entries of a batch of sparse matrices are. Each member has a pattern of its own.
///
/// The members' rows are stacked: row `r` of member `b` has the entries from
/// `offsets[b * rows + r]` up to the next offset. Columns count from 0 in every member.
///
/// A pattern shares the Views it is given, and its copies share them too. They must not change
/// while it lives.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class CsrPattern {
 public:
  using ordinal_type = Ordinal;
  using offset_type = Offset;
  using memory_space = MemorySpace;

  /// One 0 x 0 matrix.
  CsrPattern() = default;

  /// Wraps `offsets[batch * rows + 1]` and `columns[nnz]`. Rows may be unsorted and hold
  /// duplicates.
  ///
  /// Waits once to check them, unless the options have Assume::valid or Assume::canonical. Throws
  /// ShapeError, IndexError, or OverflowError if the shape does not fit `Ordinal`.
  template <class Exec, class Offsets, class Columns>
  CsrPattern(const Exec& exec, const Shape& shape, const Offsets& offsets, const Columns& columns,
             const PatternOptions& options = {})
      : CsrPattern(exec, Arrays("CsrPattern", shape, offsets, columns), options.get<Assume>()) {}

  const Shape& shape() const { return shape_; }
  /// Stored entries, in all the members together.
  std::int64_t nnz() const { return detail::extent_of(columns()); }
  const Kokkos::View<const Offset*, MemorySpace>& offsets() const { return rows_.offsets(); }
  const Kokkos::View<const Ordinal*, MemorySpace>& columns() const { return columns_; }

  /// Whether the columns are known to ascend in every row.
  bool is_sorted() const { return facts_.sorted; }
  /// Whether the rows are known to be sorted and free of duplicates.
  bool is_canonical() const { return facts_.canonical; }

  /// Whether the two have equal shapes and wrap the same memory. Contents are not compared, nor
  /// are ranks: `as_batch(pattern)` is the same as `pattern`.
  bool is_same_as(const CsrPattern& other) const {
    return shape_ == other.shape_ && nnz() == other.nnz() &&
           (nnz() == 0 || (offsets().data() == other.offsets().data() &&
                           columns().data() == other.columns().data()));
  }

 private:
  friend struct detail::PatternAccess;
  using Arrays = detail::CsrArrays<Ordinal, Offset, MemorySpace>;

  template <class Exec>
  CsrPattern(const Exec& exec, const Arrays& arrays, Assume assumed)
      : CsrPattern(exec, arrays, detail::find_facts(exec, arrays, assumed)) {}

  template <class Exec>
  CsrPattern(const Exec& exec, const Arrays& arrays, const detail::PatternFacts& facts)
      : shape_(arrays.shape),
        columns_(arrays.columns),
        rows_(exec, arrays.offsets, nnz(), facts.longest_row),
        facts_(facts),
        found_canonical_(facts.canonical ? nullptr : std::make_shared<std::atomic<bool>>(false)) {
    LACUNA_IMPL_REQUIRE_ACCESS("CsrPattern", Exec, MemorySpace);
  }

  Shape shape_;
  Kokkos::View<const Ordinal*, MemorySpace> columns_;
  experimental::RowPartition<Offset, MemorySpace> rows_;
  detail::PatternFacts facts_;
  /// What a later check has found, for all copies. Apart from the facts, which choose kernels and
  /// so must not depend on earlier calls.
  std::shared_ptr<std::atomic<bool>> found_canonical_;
};

template <class Exec, class Offsets, class Columns>
CsrPattern(const Exec&, const Shape&, const Offsets&, const Columns&, const PatternOptions& = {})
    -> CsrPattern<typename Columns::non_const_value_type, typename Offsets::non_const_value_type,
                  typename Offsets::memory_space>;

namespace detail {

/// The parts of a pattern that operators need and users do not.
struct PatternAccess {
  template <class Pattern>
  static auto& rows(Pattern& pattern) {
    return pattern.rows_;
  }
  template <class Pattern>
  static const PatternFacts& facts(const Pattern& pattern) {
    return pattern.facts_;
  }

  /// `pattern` under a shape that equals its own, and may differ in rank.
  template <class Pattern>
  static Pattern with_shape(Pattern pattern, const Shape& shape) {
    pattern.shape_ = shape;
    return pattern;
  }

  template <class Pattern>
  static Pattern as_canonical(Pattern pattern) {
    pattern.facts_.sorted = pattern.facts_.canonical = true;
    return pattern;
  }

  /// `pattern`, known to be canonical if it is. If that is not known, the first call waits to look.
  template <class Exec, class Pattern>
  static Pattern with_known_order(const Exec& exec, const Pattern& pattern,
                                  Workspace<typename Pattern::memory_space>* workspace = nullptr) {
    if (pattern.is_canonical()) return pattern;
    if (!pattern.found_canonical_->load()) {
      const typename Pattern::Arrays arrays("CsrPattern", pattern.shape(), pattern.offsets(),
                                            pattern.columns());
      if (!inspect_arrays(exec, arrays, workspace).canonical()) return pattern;
      pattern.found_canonical_->store(true);
    }
    return as_canonical(pattern);
  }

  /// A pattern over arrays that an operator has made, so they need no check.
  template <class Exec, class Offsets, class Columns>
  static auto make(const Exec& exec, const char* op, const Shape& shape, const Offsets& offsets,
                   const Columns& columns, const PatternFacts& facts) {
    using Pattern = decltype(CsrPattern(exec, shape, offsets, columns));
    return Pattern(exec, typename Pattern::Arrays(op, shape, offsets, columns), facts);
  }

  /// One that costs nothing to make. Before a kernel sees it, it must be `tiled` or `checked`.
  template <class Ordinal, class Offset, class MemorySpace>
  static auto make_bare(const CsrArrays<Ordinal, Offset, MemorySpace>& arrays) {
    CsrPattern<Ordinal, Offset, MemorySpace> pattern;
    pattern.shape_ = arrays.shape;
    pattern.columns_ = arrays.columns;
    pattern.rows_ = {arrays.offsets, pattern.nnz()};
    pattern.facts_ = {false, false, pattern.nnz(), true};
    return pattern;
  }

  /// A bare pattern, with tiles that last as long as `scratch`. It does not wait.
  template <class Exec, class Pattern>
  static Pattern tiled(const Exec& exec, Pattern pattern,
                       Scratch<Exec, typename Pattern::memory_space>& scratch) {
    pattern.rows_ = pattern.rows_.tiled(exec, scratch);
    return pattern;
  }

  /// `pattern`, or for a bare one a whole pattern over its arrays, which waits to check them.
  template <class Exec, class Pattern>
  static Pattern checked(const Exec& exec, const char* op, const Pattern& pattern,
                         Workspace<typename Pattern::memory_space>* workspace) {
    if (!pattern.facts_.is_bare) return pattern;
    return make_checked(exec, op, pattern.shape(), pattern.offsets(), pattern.columns(),
                        Assume::nothing, workspace);
  }

  /// A pattern over the caller's arrays, with errors in the name of `op`.
  template <class Exec, class Offsets, class Columns>
  static auto make_checked(const Exec& exec, const char* op, const Shape& shape,
                           const Offsets& offsets, const Columns& columns, Assume assumed,
                           Workspace<typename Offsets::memory_space>* workspace = nullptr) {
    const CsrArraysOf<Offsets, Columns> arrays(op, shape, offsets, columns);
    return make(exec, op, shape, offsets, columns, find_facts(exec, arrays, assumed, workspace));
  }
};

}  // namespace detail

/// `pattern` with a batch axis, of one if it has none. Nothing is copied. A dense operand beside it
/// then starts with a batch, all of whose members share the pattern.
template <class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] CsrPattern<Ordinal, Offset, MemorySpace> as_batch(
    const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  const Shape& shape = pattern.shape();
  return detail::PatternAccess::with_shape(pattern, {shape.batch(), shape.rows(), shape.cols()});
}

namespace experimental {

/// The pattern's stacked rows, for the row primitives.
template <class Ordinal, class Offset, class MemorySpace>
const RowPartition<Offset, MemorySpace>& rows_of(
    const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  return detail::PatternAccess::rows(pattern);
}

}  // namespace experimental
}  // namespace lacuna
