#pragma once

// The dense operands of sparse products and attention, and the rule that names their axes.

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/error.hpp>
#include <lacuna/shape.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

namespace lacuna::detail {

/// One vector of a dense operand.
struct Place {
  std::int64_t member;
  std::int64_t row;
  std::int64_t head;
};

/// An axis of one element has stride 0, so that any index on it broadcasts.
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

/// One axis of a View.
template <class View>
Axis axis_of(const View& view, int number) {
  return {extent_of(view, number), view.extent(number) == 1 ? 0 : stride_of(view, number)};
}

inline void require_axis(const char* op, const char* name, const char* axis, std::int64_t extent,
                         std::int64_t expected) {
  if (extent != expected) {
    throw ShapeError(message(op, name, " has ", extent, " ", axis, " but must have ", expected));
  }
}

/// Whether two operands may have an element in common. Column blocks of one row-major array have
/// none, although their address ranges interleave.
template <class A, class B>
bool may_share_elements(const Dense<A>& a, const Dense<B>& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  // The bytes spanned by the axes whose stride is no multiple of `period` bytes.
  const auto reach = [](const auto& dense, std::int64_t period) {
    constexpr std::int64_t element = sizeof(*dense.data);
    std::int64_t last = 0;
    for (const Axis& axis : dense.axes()) {
      if (axis.stride * element % period != 0) last += (axis.extent - 1) * axis.stride;
    }
    return (last + 1) * element;
  };
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(b.data) -
                                                  reinterpret_cast<std::uintptr_t>(a.data));
  constexpr std::int64_t whole = max_value<std::int64_t>;
  if (distance >= reach(a, whole) || -distance >= reach(b, whole)) return false;
  const auto interleaves = [&](const Axis& axis) {
    const std::int64_t bytes = axis.stride * static_cast<std::int64_t>(sizeof(A));
    if (bytes == 0) return false;
    const std::int64_t phase = (distance % bytes + bytes) % bytes;
    return phase >= reach(a, bytes) && phase + reach(b, bytes) <= bytes;
  };
  const auto axes = a.axes();
  return std::none_of(axes.begin(), axes.end(), interleaves);
}

template <class T>
Footprint footprint_of(const Dense<T>& dense) {
  Axes axes;
  for (const Axis& axis : dense.axes()) axes.push_back({axis.extent, axis.stride});
  return Tensor<T>{dense.data, axes};
}

template <class A, class B>
void require_no_shared_elements(const char* op, const char* output_name, const Dense<A>& output,
                                const char* input_name, const Dense<B>& input) {
  footprint_of(output).require_writable(op, output_name);
  footprint_of(input).require_memory(op, input_name);
  if (may_share_elements(output, input)) {
    throw ArgumentError(message(op, output_name, " must not overlap ", input_name));
  }
}

/// Finds the place of a stacked row. The row primitives' sets count the heads and, for a single
/// matrix that is broadcast, the members.
class Stacking {
 public:
  Stacking(std::int64_t rows, std::int64_t heads) : rows_(rows), heads_(heads) {}

  std::int64_t heads() const { return heads_.divisor(); }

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

// The one rule for the axes of the dense operands of sparse products and attention.

/// An operand has the axes `[batch][row][head][feature]`, unused ones left out. One that has only
/// one of batch and head has a batch if the sparse operand does. Extents play no part.
struct AxisRule {
  /// Which of the four a View of this rank has.
  std::array<bool, 4> axes_at(int rank) const {
    const int optional = rank - 1 - int{has_features};
    const bool batch = optional == 2 || (optional == 1 && is_batched);
    return {batch, true, optional > int{batch}, has_features};
  }

  template <class T>
  Dense<T> operator()(const Tensor<T>& view) const {
    const auto present = axes_at(view.axes.rank());
    std::array<Axis, 4> axes;
    for (int role = 0, next = 0; role < 4; ++role) {
      if (!present[role]) continue;
      const Axis axis = view.axes[next++];
      axes[role] = {axis.extent, axis.extent == 1 ? 0 : axis.stride};
    }
    return {view.data, axes[0], axes[1], axes[2], axes[3]};
  }

  /// Such as "q is [row 5][head 2][feature 8]", for a View of this rank.
  std::string describe(const char* name, int rank, const std::array<Axis, 4>& axes) const {
    constexpr std::array roles{"[batch ", "[row ", "[head ", "[feature "};
    const auto present = axes_at(rank);
    std::string text = concat(name, " is ");
    for (int role = 0; role < 4; ++role) {
      if (present[role]) text += concat(roles[role], axes[role].extent, "]");
    }
    return text;
  }
  template <class T>
  std::string describe(const char* name, const Tensor<T>& view) const {
    return describe(name, view.axes.rank(), (*this)(view).axes());
  }

  bool is_batched;
  bool has_features;
};

inline AxisRule axis_rule(const Shape& sparse, bool has_features = true) {
  return {sparse.rank() == 3, has_features};
}

/// `view` as an operand beside a sparse one of this shape.
template <bool HasFeatures = true, class View>
Dense<typename View::value_type> dense_of(const View& view, const Shape& sparse) {
  return axis_rule(sparse, HasFeatures)(write_tensor(view));
}

/// Such as "a is [batch 2][row 3][column 4] with 8 value sets".
inline std::string describe_sparse(const char* name, const Shape& shape, int sets = 1) {
  return concat(name, " is ", shape.rank() == 3 ? concat("[batch ", shape.batch(), "]") : "",
                "[row ", shape.rows(), "][column ", shape.cols(), "]",
                sets > 1 ? concat(" with ", sets, " value sets") : "");
}

/// Returns `check()`, and adds `explain()` to its ShapeError.
template <class Check, class Explain>
auto explain_shape_error(const Check& check, const Explain& explain) {
  try {
    return check();
  } catch (const ShapeError& error) {
    throw ShapeError(concat(error.what(), ": ", explain()));
  }
}

/// Whether `check(rule)` throws no ShapeError.
template <class Check>
bool fits(const AxisRule& rule, const Check& check) {
  try {
    check(rule);
  } catch (const ShapeError&) {
    return false;
  }
  return true;
}

/// The end of a message, if operands that fail `check(rule)` would suit a batch of one.
template <class Check>
std::string batch_remedy(const char* sparse_name, const AxisRule& rule, const Check& check) {
  if (rule.is_batched || !fits({true, rule.has_features}, check)) return "";
  return concat("; if the first axis is a batch, pass ", sparse_name, " through lacuna::as_batch");
}

}  // namespace lacuna::detail
