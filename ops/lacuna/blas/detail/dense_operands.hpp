#pragma once

// The dense arguments of the sparse BLAS, as the caller gave them.

#include <lacuna/blas/operand.hpp>
#include <lacuna/detail/base/dense.hpp>

#include <string>

namespace lacuna::detail {

template <class T>
struct DenseArgument {
  /// With the transposition done.
  Dense<T> read(const AxisRule& rule) const {
    return transposes(op) ? rule(view).transposed() : rule(view);
  }
  std::string describe(const AxisRule& rule) const { return rule.describe(name, view); }

  const char* name;
  Tensor<T> view;
  Op op = Op::none;
};

template <class View>
DenseArgument<typename View::const_value_type> dense_input(const char* name,
                                                           const Operand<View>& operand) {
  return {name, read_tensor(operand.matrix()), operand.op()};
}

}  // namespace lacuna::detail
