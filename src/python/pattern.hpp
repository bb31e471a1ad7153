#pragma once

// Patterns from the caller's indices, and the objects that own them.

#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/rows/assembly.hpp>

#include <map>
#include <memory>
#include <random>
#include <vector>

#include "call.hpp"

namespace lacuna::python {

/// Python's side of an Analysed, which may outlive Kokkos. Only used with the GIL held.
class Pattern {
 public:
  explicit Pattern(std::unique_ptr<Analysed> analysed) : analysed_(std::move(analysed)) {
    // Random, so that a key from another process names no pattern here.
    static std::mt19937_64 keys(std::random_device{}());
    key = static_cast<std::int64_t>(keys());
    alive()[key] = this;
  }
  ~Pattern() {
    alive().erase(key);
    // NOLINTNEXTLINE(bugprone-unused-return-value): the parent process owns that memory.
    if (Turn::is_forked()) analysed_.release();
  }

  Analysed* analysed() const { return analysed_.get(); }

  /// A compiled PyTorch graph holds only tensors, so it knows a pattern by its key.
  static Pattern* find(std::int64_t key) {
    const auto found = alive().find(key);
    if (found == alive().end()) throw Error("lacuna: the graph's Pattern is not in this process");
    return found->second;
  }

  std::int64_t key;

 private:
  static std::map<std::int64_t, Pattern*>& alive() {
    static std::map<std::int64_t, Pattern*> patterns;
    [[maybe_unused]] static const bool is_hooked = [] {
      Kokkos::push_finalize_hook([] {
        for (const auto& [key, pattern] : patterns) pattern->analysed_.reset();
      });
      return true;
    }();
    return patterns;
  }

  std::unique_ptr<Analysed> analysed_;
};

template <class Index>
struct Indices {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return data[i * stride]; }
  const Index* data;
  std::int64_t stride;
};

template <class Index>
struct PositionIfOutside {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return detail::in_range(indices(i), limit) ? -1 : i;
  }
  Indices<Index> indices;
  std::int64_t limit;
};

struct PositionIfDescending {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return rows[i] > rows[i + 1] ? i : -1;
  }
  const int* rows;
};

struct StackedRow {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return members[i] * height + rows[i]; }
  const int* members;
  const int* rows;
  int height;
};

template <class Term>
std::int64_t first_position(const Call& call, std::int64_t count, const Term& term) {
  return detail::reduce_indices<Memory>(call.exec(), "lacuna::python::check", count,
                                        detail::EarliestPosition{}, term);
}

/// The next array as `int`. Its indices must lie in `[0, limit)`, and number `count` unless that is
/// -1.
inline Kokkos::View<int*, Memory> narrowed(Call& call, const char* name, std::int64_t limit,
                                           std::int64_t count = -1) {
  Kokkos::View<int*, Memory> result;
  call.with_type(std::tuple<std::int32_t, std::int64_t>{}, [&](auto zero) {
    using Index = decltype(zero);
    const auto given = call.take<const Index>(name, {1, 1});
    const auto [extent, stride] = given.axes[0];
    if (count >= 0) detail::require_axis(call.op, name, "elements", extent, count);
    detail::require_fit<int>(call.op, name, extent, "count");
    const Indices<Index> indices{given.data, stride};
    const std::int64_t bad = first_position(call, extent, PositionIfOutside<Index>{indices, limit});
    if (bad >= 0) {
      const Index index = detail::read_back<Memory>(call.exec(), given.data + bad * stride);
      throw IndexError(
          detail::message(call.op, name, "[", bad, "] is ", index, ", outside [0, ", limit, ")"),
          bad);
    }
    result = detail::allocate<int, Memory>(call.exec(), "lacuna::python::indices", extent);
    detail::generate(call.exec(), "lacuna::python::narrow", result.data(), extent, indices);
  });
  return result;
}

/// Takes the columns, and then the offsets, or else the rows and for a batch the members.
inline std::unique_ptr<Analysed> make_pattern(Call& call, const std::vector<std::int64_t>& extents,
                                              bool has_offsets) {
  if (extents.size() != 2 && extents.size() != 3) {
    throw ShapeError(
        detail::message(call.op, "the shape has ", extents.size(), " axes but must have 2 or 3"));
  }
  const Shape shape = extents.size() == 2 ? Shape(extents[0], extents[1])
                                          : Shape(extents[0], extents[1], extents[2]);
  detail::require_fit<int>(call.op, "rows", shape.stacked_rows(), "index");
  detail::require_fit<int>(call.op, "columns", shape.batch() * shape.cols(), "index");
  const Exec& exec = call.exec();
  auto result = std::make_unique<Analysed>();
  auto columns = narrowed(call, "columns", shape.cols());
  const std::int64_t nnz = detail::extent_of(columns);
  if (has_offsets) {
    result->csr = {exec, shape, narrowed(call, "offsets", nnz + 1, shape.stacked_rows() + 1),
                   columns};
    return result;
  }

  constexpr const char* label = "lacuna::python::pattern";
  const auto room = [&](std::int64_t count) {
    return detail::allocate<int, Memory>(exec, label, count);
  };
  auto rows = narrowed(call, "rows", shape.rows(), nnz);
  if (shape.rank() == 3) {
    const auto members = narrowed(call, "members", shape.batch(), nnz);
    detail::generate(exec, label, rows.data(), nnz,
                     StackedRow{members.data(), rows.data(), static_cast<int>(shape.rows())});
  }
  if (first_position(call, nnz - 1, PositionIfDescending{rows.data()}) >= 0) {
    const auto given_rows = std::exchange(rows, room(nnz));
    const auto given_columns = std::exchange(columns, room(nnz));
    result->order = room(nnz);
    detail::radix_order(exec, shape, nnz, given_rows.data(), given_columns.data(), false,
                        result->order.data(), rows.data(), call.workspace);
    detail::permute(exec, label, columns.data(), nnz, given_columns.data(), result->order.data());
  }
  const auto offsets = room(shape.stacked_rows() + 1);
  detail::write_row_offsets(exec, rows.data(), nnz, offsets.data(), shape.stacked_rows());
  result->csr = {exec, shape, offsets, columns};
  return result;
}

}  // namespace lacuna::python
