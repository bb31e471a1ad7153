#pragma once

// The one rule for the axes of the dense operands of sparse products and attention.

#include <lacuna/detail/dense/dense.hpp>
#include <lacuna/detail/message.hpp>
#include <lacuna/detail/tensor.hpp>
#include <lacuna/error.hpp>
#include <lacuna/shape.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace lacuna::detail {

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
      const TensorAxis axis = view.axes[next++];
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
