#pragma once

// The cases that add and spgemm must pass with every engine.

#include "blas/operands.hpp"

#include <lacuna/blas/add.hpp>
#include <lacuna/blas/spgemm.hpp>

#include <string>
#include <vector>

namespace lacuna::test {

struct PairCase {
  std::string name;
  Csr a;
  Csr b;
  Op a_op = Op::none;
  Op b_op = Op::none;
};

const std::vector<PairCase>& sum_cases();
const std::vector<PairCase>& sparse_product_cases();

/// The same pattern, with other values in other memory.
template <class Matrix>
Matrix with_new_values(const Matrix& a, unsigned seed) {
  return {a.pattern(),
          device_values<typename Matrix::value_type>(random_integers(a.sets() * a.nnz(), seed)),
          a.sets()};
}

/// Each case with a plan, which then redoes the values for other inputs.
template <class Matrix, class... Settings>
void check_sum_cases(const Settings&... settings) {
  using Scalar = typename Matrix::value_type;
  const Value alpha = kept<Scalar>(Value(2, -1));
  const Value beta = kept<Scalar>(Value(-3, 2));
  for (const PairCase& sum : sum_cases()) {
    SCOPED_TRACE(sum.name);
    auto a = device_csr<Matrix>(sum.a);
    auto b = device_csr<Matrix>(sum.b);
    detail::PlanFor<AddPlan, Matrix> plan;
    const Matrix c =
        add(Exec(), scalar<Scalar>(alpha), a, scalar<Scalar>(beta), b, {settings..., plan});
    EXPECT_TRUE(c.pattern().is_canonical());
    expect_equal(host_csr(c), reference::add(alpha, host_csr(a), beta, host_csr(b)));
    a = with_new_values(a, 7);
    b = with_new_values(b, 8);
    add(Exec(), 0, a, scalar<Scalar>(alpha), b, c, plan);
    expect_equal(host_csr(c), reference::add(0, host_csr(a), alpha, host_csr(b)));
  }
}

template <class Matrix, class... Settings>
void check_sparse_product_cases(const Settings&... settings) {
  Workspace<> workspace;
  for (const PairCase& product : sparse_product_cases()) {
    SCOPED_TRACE(product.name);
    auto a = device_csr<Matrix>(product.a);
    auto b = device_csr<Matrix>(product.b);
    const auto expected = [&] {
      return reference::multiply(reference::apply(product.a_op, host_csr(a)),
                                 reference::apply(product.b_op, host_csr(b)));
    };
    detail::PlanFor<SpgemmPlan, Matrix> plan;
    const Matrix c = spgemm(Exec(), Operand(a, product.a_op), Operand(b, product.b_op),
                            {settings..., plan, workspace});
    EXPECT_TRUE(c.pattern().is_canonical());
    expect_equal(host_csr(c), expected());
    a = with_new_values(a, 7);
    b = with_new_values(b, 8);
    spgemm(Exec(), Operand(a, product.a_op), Operand(b, product.b_op), c, {plan, SumOrder::fixed});
    expect_equal(host_csr(c), expected());
  }
}

/// `ones(46341, 1) * ones(1, 46341)` has just over 2^31 entries.
template <class Matrix, class... Settings>
void check_product_overflow(const Settings&... settings) {
  const auto column = device_csr<Matrix>(random_sparse({46341, 1}, 1, 1));
  expect_refusal("OverflowError: lacuna::spgemm: 2147488281 entries of the product do not fit",
                 [&] { (void)spgemm(Exec(), column, transposed(column), {settings...}); });
}

}  // namespace lacuna::test
