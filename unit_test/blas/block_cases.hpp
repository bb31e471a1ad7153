#pragma once

// The cases that spmm and sddmm must pass with a plan, whichever kernels multiply its windows.

#include "blas/operands.hpp"

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spmm.hpp>

#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace lacuna::test {

/// `y = alpha * op(a) * x + beta * y`, and `a = alpha * y * transpose(x) + beta * a`.
struct BlockInputs {
  Csr a;
  DenseOperand x;
  DenseOperand y;
  double alpha = 2;
  double beta = -3;
  Op op = Op::none;
  Layout layout = Layout::right;
};

struct BlockRunner {
  std::string name;
  std::function<Values(const BlockInputs&)> spmm;
  std::function<Values(const BlockInputs&)> sddmm;
  /// To the scalar type.
  std::function<Values(const Values&)> round;
  /// Of the sums, and of the scalar type.
  double epsilon;
  double stored_epsilon;
};

using BlockRunners = std::vector<BlockRunner>;

/// A plan that keeps every window it can, and splits all but the shortest.
template <auto Choose>
auto every_window(const Exec& exec, int width) {
  auto kernels = Choose(exec, width);
  kernels.rule.column_cost = kernels.launch ? 0 : inf;
  kernels.rule.longest_piece = 4;
  kernels.least_entries = 0;
  return kernels;
}

/// A plan that only orders the rows.
template <auto Choose>
auto no_window(const Exec& exec, int width) {
  auto kernels = Choose(exec, width);
  kernels.rule = detail::order_alone;
  kernels.least_entries = 0;
  kernels.least_ordered_bytes = 0;
  return kernels;
}

template <class Matrix, auto ForSpmm, auto ForSddmm>
BlockRunner block_runner(const std::string& name) {
  using Scalar = typename Matrix::value_type;
  using Sum = detail::Accumulator<Scalar>;
  const auto multiply = [](const BlockInputs& inputs, bool is_spmm) {
    const auto a = device_csr<Matrix>(inputs.a);
    const DeviceOperand<Scalar> x(inputs.x, inputs.layout);
    const DeviceOperand<Scalar> y(inputs.y, inputs.layout);
    const auto alpha = scalar<Sum>(inputs.alpha);
    const auto beta = scalar<Sum>(inputs.beta);
    detail::PlanFor<ProductPlan, Matrix> plan;
    if (!is_spmm) {
      detail::run_sddmm(Exec(), alpha, {"a", detail::read_tensor(y.matrices())},
                        {"b", detail::read_tensor(x.matrices())}, beta, a, &plan, nullptr,
                        ForSddmm);
      return host_values(a.values());
    }
    detail::multiply_dense(
        Exec(), {"a", "a", "b", "c"}, alpha, a, inputs.op, {"b", detail::read_tensor(x.matrices())},
        beta, {"c", detail::write_tensor(y.matrices())},
        detail::ProductSettings<Exec, Matrix>(SpmmOptions<Matrix>(plan)), ForSpmm);
    return y.elements();
  };
  const double epsilon = std::numeric_limits<detail::RealOf<Sum>>::epsilon();
  return {name,
          [=](const BlockInputs& inputs) { return multiply(inputs, true); },
          [=](const BlockInputs& inputs) { return multiply(inputs, false); },
          [](const Values& values) { return host_values(device_values<Scalar>(values)); },
          epsilon,
          std::is_same_v<Scalar, half>       ? 0x1p-10
          : std::is_same_v<Scalar, bfloat16> ? 0x1p-7
                                             : epsilon};
}

void check_product_widths(const BlockRunners& runners);
void check_product_patterns(const BlockRunners& runners);
/// NaN and infinity reach only the results whose sums have them.
void check_product_isolation(const BlockRunners& runners);
void check_product_accuracy(const BlockRunners& runners);

}  // namespace lacuna::test
