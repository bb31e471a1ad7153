#pragma once

// The cases that spmv and spmm must pass with every engine.

#include "blas/operands.hpp"

#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/spmv.hpp>

#include <string>
#include <vector>

namespace lacuna::test {

struct ProductCase {
  std::string name;
  Csr a;
  Op a_op = Op::none;
  Op x_op = Op::none;
  /// 0 for spmv.
  std::int64_t width = 0;
  Layout x_layout = Layout::right;
  Layout y_layout = Layout::right;
  Value alpha{2, -1};
  Value beta{-3, 2};
  /// Those of `x`; the matrix's own if negative.
  std::int64_t members = -1;
  std::int64_t heads = -1;
};

/// Every row profile, Op, layout and kind of broadcast, and many widths.
const std::vector<ProductCase>& product_cases();

/// A case's operands and result on the host. `y` is NaN where it must not be read.
struct ProductProblem {
  ProductProblem(const ProductCase& product, bool is_complex);

  DenseOperand x;
  DenseOperand y;
  DenseOperand expected;
};

/// Each case once alone, and twice with a plan, between which the values move to other memory.
template <class Matrix, bool WithMatrices = true, class... Settings>
void check_product_cases(const Settings&... settings) {
  using Scalar = typename Matrix::value_type;
  Workspace<> workspace;
  for (const ProductCase& product : product_cases()) {
    if (!WithMatrices && product.width > 0) continue;
    SCOPED_TRACE(product.name);
    const ProductProblem problem(product, detail::is_complex<Scalar>);
    const auto first = device_csr<Matrix>(product.a);
    const Matrix second(first.pattern(), device_values<Scalar>(product.a.values), first.sets());
    const DeviceOperand<Scalar> x(problem.x, product.x_layout);
    detail::PlanFor<ProductPlan, Matrix> plan;
    const auto check = [&](const Matrix& matrix, decltype(plan)* kept_plan) {
      const DeviceOperand<Scalar> y(problem.y, product.y_layout);
      const Operand a(matrix, product.a_op);
      const auto alpha = scalar<Scalar>(product.alpha);
      const auto beta = scalar<Scalar>(product.beta);
      if (product.width == 0) {
        spmv(Exec(), alpha, a, Operand(x.vectors(), product.x_op), beta, y.vectors(),
             {settings..., kept_plan, kept_plan ? &workspace : nullptr});
      } else if constexpr (WithMatrices) {
        spmm(Exec(), alpha, a, Operand(x.matrices(), product.x_op), beta, y.matrices(),
             {settings..., kept_plan, kept_plan ? &workspace : nullptr});
      }
      y.expect(problem.expected);
    };
    check(first, nullptr);
    check(first, &plan);
    detail::fill(Exec(), "test::poison", first.values().data(), detail::extent_of(first.values()),
                 scalar<Scalar>(double{poison}));
    check(second, &plan);
  }
}

}  // namespace lacuna::test
