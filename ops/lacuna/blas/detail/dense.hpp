#pragma once

// Dense arguments, reduced to a pointer and four axes.

#include <lacuna/blas/operand.hpp>
#include <lacuna/detail/arguments.hpp>
#include <lacuna/detail/divider.hpp>
#include <lacuna/detail/scalar.hpp>
#include <lacuna/detail/vectors/pack.hpp>
#include <lacuna/error.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

/// An axis of one element has stride 0, so that any index on it broadcasts.
struct Axis {
  bool is_contiguous() const { return extent <= 1 || stride == 1; }

  std::int64_t extent = 1;
  std::int64_t stride = 0;
};

/// One vector of a dense operand.
struct Place {
  std::int64_t member;
  std::int64_t row;
  std::int64_t head;
};

template <class T>
struct Dense {
  KOKKOS_FUNCTION T* at(const Place& place) const {
    return data + place.member * member.stride + place.row * row.stride + place.head * head.stride;
  }

  std::array<Axis, 4> axes() const { return {member, row, head, feature}; }
  std::int64_t size() const { return member.extent * row.extent * head.extent * feature.extent; }
  bool has_contiguous_vectors() const { return feature.is_contiguous(); }
  bool is_aligned() const { return is_pack_aligned(data, member.stride, row.stride, head.stride); }
  Dense transposed() const { return {data, member, feature, head, row}; }
  Dense<const T> read_only() const { return {data, member, row, head, feature}; }

  /// The same extents, without gaps, at `memory`. `order` lists the axes, fastest first.
  template <class U>
  Dense<U> packed(U* memory, const std::array<Axis Dense<U>::*, 4>& order) const {
    Dense<U> result{memory, member, row, head, feature};
    std::int64_t stride = 1;
    for (const auto axis : order) {
      (result.*axis).stride = (result.*axis).extent == 1 ? 0 : stride;
      stride *= (result.*axis).extent;
    }
    return result;
  }
  template <class U>
  Dense<U> packed(U* memory) const {
    return packed(memory, {&Dense<U>::feature, &Dense<U>::head, &Dense<U>::row, &Dense<U>::member});
  }

  T* data;
  Axis member;
  Axis row;
  Axis head;
  Axis feature;
};

/// What tells `[batch][row]` from `[row][head]` in a View that leaves one of the axes out.
struct AxisClues {
  /// The sparse argument's.
  int sets;
  std::int64_t batch;
  /// What the View's row axis must measure.
  std::int64_t rows;
};

/// `view` as `[batch][row][head][feature]`. A vector (`HasFeatures` false) has no last axis.
template <bool HasFeatures = true, class View>
Dense<typename View::value_type> dense_of(const View& view, const AxisClues& clues) {
  const auto axis = [&](int number) {
    return Axis{extent_of(view, number), view.extent(number) == 1 ? 0 : stride_of(view, number)};
  };
  constexpr int leading = rank_of<View> - int{HasFeatures};
  const Axis feature = HasFeatures ? axis(rank_of<View> - 1) : Axis{};
  if constexpr (leading == 1) {
    return {view.data(), {}, axis(0), {}, feature};
  } else if constexpr (leading == 2) {
    // Code written for any number of heads also runs with one. Where both readings fit, they agree.
    const bool one_head = clues.batch == 1 && axis(0).extent == clues.rows && axis(1).extent == 1;
    if (clues.sets > 1 || one_head) return {view.data(), {}, axis(0), axis(1), feature};
    return {view.data(), axis(0), axis(1), {}, feature};
  } else {
    return {view.data(), axis(0), axis(1), axis(2), feature};
  }
}

/// `op(first)` and `op(second)`, which have one width and must have the given rows.
template <class First, class Second, class Sparse>
auto dense_pair(const Operand<First>& first, std::int64_t first_rows, const Operand<Second>& second,
                std::int64_t second_rows, const Sparse& sparse) {
  // The width is in no doubt where it is a View's last axis, or where the rank is not 3.
  const auto width_of = [](const auto& operand) -> std::int64_t {
    constexpr int rank = rank_of<std::decay_t<decltype(operand.matrix())>>;
    if (!transposes(operand.op())) return extent_of(operand.matrix(), rank - 1);
    return rank == 3 ? -1 : extent_of(operand.matrix(), rank == 2 ? 0 : 1);
  };
  const std::int64_t width = larger(width_of(first), width_of(second));
  const auto after_op = [&](const auto& operand, std::int64_t rows) {
    const bool flips = transposes(operand.op());
    const auto dense =
        dense_of(operand.matrix(), {sparse.sets(), sparse.shape().batch(), flips ? width : rows});
    return flips ? dense.transposed() : dense;
  };
  return std::pair(after_op(first, first_rows), after_op(second, second_rows));
}

/// Whether two operands may have an element in common. Column blocks of one row-major array have
/// none, although their address ranges interleave.
template <class A, class B>
bool may_share_elements(const Dense<A>& a, const Dense<B>& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  constexpr std::int64_t element = sizeof(A);
  // The bytes spanned by the axes whose stride is no multiple of `period`.
  const auto reach = [](const auto& dense, std::int64_t period) {
    std::int64_t last = 0;
    for (const Axis& axis : dense.axes()) {
      if (axis.stride % period != 0) last += (axis.extent - 1) * axis.stride;
    }
    return (last + 1) * element;
  };
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(b.data) -
                                                  reinterpret_cast<std::uintptr_t>(a.data));
  constexpr std::int64_t whole = highest<std::int64_t>;
  if (distance >= reach(a, whole) || -distance >= reach(b, whole)) return false;
  const auto interleaves = [&](const Axis& axis) {
    const std::int64_t bytes = axis.stride * element;
    if (bytes == 0) return false;
    const std::int64_t phase = (distance % bytes + bytes) % bytes;
    return phase >= reach(a, axis.stride) && phase + reach(b, axis.stride) <= bytes;
  };
  const auto axes = a.axes();
  return std::none_of(axes.begin(), axes.end(), interleaves);
}

template <class A, class B>
void require_no_shared_elements(const char* op, const char* output_name, const Dense<A>& output,
                                const char* input_name, const Dense<B>& input) {
  if (may_share_elements(output, input)) {
    throw ArgumentError(message(op, output_name, " must not overlap ", input_name));
  }
}

/// Finds the place of a stacked row. The row primitives' sets count the heads and, for a single
/// matrix that is broadcast, the members.
class Stacking {
 public:
  Stacking(std::int64_t rows, std::int64_t heads) : rows_(rows), heads_(heads) {}

  KOKKOS_FUNCTION std::int64_t member(std::int64_t stacked_row) const {
    return rows_.quotient(stacked_row);
  }

  KOKKOS_FUNCTION Place operator()(int set, std::int64_t stacked_row) const {
    const std::int64_t copy = heads_.quotient(set);
    const std::int64_t own = member(stacked_row);
    return {copy + own, stacked_row - own * rows_.divisor(), set - copy * heads_.divisor()};
  }

 private:
  Divider rows_;
  Divider heads_;
};

}  // namespace lacuna::detail
