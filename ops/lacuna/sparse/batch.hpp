#pragma once

// Putting batches together and taking them apart.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/sparse/detail/concatenate.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

namespace lacuna {
namespace detail {

template <class Offset>
struct RebasedOffset {
  KOKKOS_FUNCTION Offset operator()(std::int64_t i) const { return offsets[i] - offsets[0]; }
  const Offset* offsets;
};

/// The values from `first` to `first + count` of each set.
template <class Scalar>
struct ReadValueRange {
  KOKKOS_FUNCTION Scalar operator()(std::int64_t i) const {
    const std::int64_t set = i < count ? 0 : i / count;
    return values[set * (nnz - count) + first + i];
  }
  const Scalar* values;
  std::int64_t nnz;
  std::int64_t first;
  std::int64_t count;
};

}  // namespace detail

/// A matrix or batch without entries, in the memory of `exec`. Throws OverflowError.
template <class Scalar, class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrMatrix<Scalar, Ordinal, Offset, typename Exec::memory_space> empty_csr(
    const Exec& exec, const Shape& shape) {
  using MemorySpace = typename Exec::memory_space;
  const detail::Region region("lacuna::empty_csr");
  detail::require_ordinal_fit<Ordinal>("empty_csr", shape);
  const std::int64_t count = shape.stacked_rows() + 1;
  const auto offsets =
      detail::allocate<Offset, MemorySpace>(exec, "lacuna::empty_csr::offsets", count);
  detail::fill(exec, "lacuna::empty_csr::clear", offsets.data(), count, Offset{0});
  return {detail::PatternAccess::make(exec, "empty_csr", shape, offsets,
                                      Kokkos::View<Ordinal*, MemorySpace>(), {}),
          Kokkos::View<Scalar*, MemorySpace>()};
}

/// One batch of copies of all the members of `matrices`, which must agree in rows, columns and
/// sets.
///
/// Waits for `exec`. Throws ShapeError, also for an empty list, and OverflowError.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> stack(
    const Exec& exec,
    const std::vector<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>& matrices) {
  LACUNA_IMPL_REQUIRE_ACCESS("stack", Exec, MemorySpace);
  const detail::Region region("lacuna::stack");
  if (matrices.empty()) {
    throw ShapeError(detail::message("stack", "matrices is empty, so the shape is unknown; ",
                                     "lacuna::empty_csr makes a batch without members"));
  }
  const Shape& first = matrices.front().shape();
  std::int64_t batch = 0;
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const Shape& shape = matrices[i].shape();
    if (shape.rows() != first.rows() || shape.cols() != first.cols()) {
      throw ShapeError(detail::message("stack", "matrices[", i, "] is ", shape.to_string(),
                                       " but matrices[0] is ", first.to_string(),
                                       "; lacuna::block_diagonal takes different sizes"));
    }
    if (shape.batch() > detail::max_value<std::int64_t> - batch) {
      throw OverflowError(detail::message("stack", "the members exceed 63 bits"));
    }
    batch += shape.batch();
  }
  return detail::with_memory_errors("stack", [&] {
    return detail::concatenate(exec, "stack", Shape(batch, first.rows(), first.cols()),
                               detail::Columns::shared, matrices);
  });
}

/// One matrix with copies of `matrices`, single matrices of any sizes, along its diagonal.
///
/// Waits for `exec`. Throws ShapeError, OverflowError.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> block_diagonal(
    const Exec& exec,
    const std::vector<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>& matrices) {
  LACUNA_IMPL_REQUIRE_ACCESS("block_diagonal", Exec, MemorySpace);
  const detail::Region region("lacuna::block_diagonal");
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const Shape& shape = matrices[i].shape();
    if (shape.batch() != 1) {
      throw ShapeError(detail::message("block_diagonal", "matrices[", i, "] is ", shape.to_string(),
                                       " but must be a single matrix"));
    }
    if (shape.cols() > detail::max_value<std::int64_t> - cols) {
      throw OverflowError(detail::message("block_diagonal", "the columns exceed 63 bits"));
    }
    rows += shape.rows();
    cols += shape.cols();
  }
  return detail::with_memory_errors("block_diagonal", [&] {
    return detail::concatenate(exec, "block_diagonal", Shape(rows, cols), detail::Columns::disjoint,
                               matrices);
  });
}

/// For a list in braces.
template <class Exec, class Matrix>
[[nodiscard]] auto stack(const Exec& exec, std::initializer_list<Matrix> matrices) {
  return stack(exec, std::vector<Matrix>(matrices));
}
template <class Exec, class Matrix>
[[nodiscard]] auto block_diagonal(const Exec& exec, std::initializer_list<Matrix> matrices) {
  return block_diagonal(exec, std::vector<Matrix>(matrices));
}

/// A copy of member `index` of `batch`, as a single matrix.
///
/// Waits for `exec`. Throws ArgumentError if there is no such member.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> batch_member(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& batch,
    std::int64_t index) {
  LACUNA_IMPL_REQUIRE_ACCESS("batch_member", Exec, MemorySpace);
  const detail::Region region("lacuna::batch_member");
  if (!detail::in_range(index, batch.shape().batch())) {
    throw ArgumentError(detail::message("batch_member", "index ", index, " is outside [0, ",
                                        batch.shape().batch(), ")"));
  }
  const Shape shape(batch.shape().rows(), batch.shape().cols());
  const auto& pattern = batch.pattern();
  const auto offsets = detail::allocate<Offset, MemorySpace>(exec, "lacuna::batch_member::offsets",
                                                             shape.rows() + 1);
  std::int64_t begin = 0;
  std::int64_t end = 0;
  if (batch.nnz() == 0) {
    detail::fill(exec, "lacuna::batch_member::clear", offsets.data(), shape.rows() + 1, Offset{0});
  } else {
    const Offset* own = pattern.offsets().data() + index * shape.rows();
    begin = static_cast<std::int64_t>(detail::read_back<MemorySpace>(exec, own));
    end = static_cast<std::int64_t>(detail::read_back<MemorySpace>(exec, own + shape.rows()));
    detail::generate(exec, "lacuna::batch_member::offsets", offsets.data(), shape.rows() + 1,
                     detail::RebasedOffset<Offset>{own});
  }

  const auto columns =
      detail::allocate<Ordinal, MemorySpace>(exec, "lacuna::batch_member::columns", end - begin);
  detail::copy(exec, "lacuna::batch_member::columns", columns.data(), end - begin,
               pattern.columns().data() + begin);

  auto facts = detail::PatternAccess::facts(pattern);
  facts.longest_row = detail::min(facts.longest_row, end - begin);
  detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> member(
      exec, detail::PatternAccess::make(exec, "batch_member", shape, offsets, columns, facts),
      batch.sets());
  detail::generate(exec, "lacuna::batch_member::values", member.values().data(),
                   detail::extent_of(member.values()),
                   detail::ReadValueRange<std::remove_const_t<Scalar>>{
                       batch.values().data(), batch.nnz(), begin, end - begin});
  return member;
}

}  // namespace lacuna
