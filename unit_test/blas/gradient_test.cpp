// The gradients that the manual gives, against central differences of the loss Re sum(conj(G) * C).

#include "blas/operands.hpp"

#include <lacuna/blas/add.hpp>
#include <lacuna/blas/restrict_to.hpp>
#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spgemm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/transpose.hpp>
#include <lacuna/sparse/scale.hpp>

#include <functional>

namespace lacuna::test::gradients {
namespace {

using Complex = Kokkos::complex<double>;
using Matrix = ComplexMatrix;

const Complex alpha(0.7, -0.4);
const Complex beta(-1.1, 0.3);

/// Changes each part of each element of `input`, in place, and calls `forward` for the output.
void expect_gradient(const Array<Complex>& input, const std::function<Array<Complex>()>& forward,
                     const Array<Complex>& output_gradient, const Array<Complex>& input_gradient) {
  constexpr double step = 1e-4;
  const Values weights = host_values(output_gradient);
  const Values claimed = host_values(input_gradient);
  const auto original = to_host(input);
  const auto loss_at = [&](std::size_t i, Complex change) {
    auto changed = original;
    changed[i] += change;
    detail::transfer<Memory, Kokkos::HostSpace>(Exec(), input.data(), changed.data(),
                                                changed.size() * sizeof(Complex));
    const Values output = host_values(forward());
    double loss = 0;
    for (std::size_t k = 0; k < output.size(); ++k)
      loss += (std::conj(weights.at(k)) * output[k]).real();
    return loss;
  };
  ASSERT_EQ(claimed.size(), original.size());
  ASSERT_FALSE(claimed.empty());
  for (std::size_t i = 0; i < claimed.size(); ++i) {
    const auto slope = [&](Complex change) {
      return (loss_at(i, change) - loss_at(i, -change)) / (2 * step);
    };
    EXPECT_NEAR(claimed[i].real(), slope({step, 0}), 1e-6) << "element " << i;
    EXPECT_NEAR(claimed[i].imag(), slope({0, step}), 1e-6) << "element " << i;
  }
  loss_at(0, 0);
}

Matrix sparse(std::int64_t members, std::int64_t rows, std::int64_t cols, unsigned seed) {
  return device_csr<Matrix>(random_sparse({members, rows, cols}, 0.5, seed));
}

Matrix random_like(const Matrix& c) {
  return {c.pattern(), device_values<Complex>(random_integers(c.nnz(), 9))};
}

DeviceOperand<Complex> dense(std::int64_t rows, std::int64_t features, unsigned seed) {
  return {random_operand(2, rows, 1, features, seed), Layout::right};
}

/// The number of members in the sparse `a`: 1 broadcasts against the 2 of everything else.
class Gradient : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Members, Gradient, testing::Values(1, 2));

TEST_P(Gradient, OfSpmm) {
  const Matrix a = sparse(GetParam(), 4, 3, 1);
  const auto b = dense(3, 2, 2);
  const auto c = dense(4, 2, 3);
  const auto g = dense(4, 2, 4);
  const auto forward = [&] {
    spmm(Exec(), alpha, a, b.matrices(), 0, c.matrices());
    return c.memory();
  };
  const Matrix da(Exec(), a.pattern());
  const auto db = dense(3, 2, 5);
  sddmm(Exec(), Kokkos::conj(alpha), g.matrices(), adjoint(b.matrices()), 0, da);
  spmm(Exec(), Kokkos::conj(alpha), adjoint(a), g.matrices(), 0, db.matrices());
  expect_gradient(a.values(), forward, g.memory(), da.values());
  expect_gradient(b.memory(), forward, g.memory(), db.memory());
}

TEST_P(Gradient, OfSddmm) {
  const Matrix c = sparse(GetParam(), 4, 3, 1);
  const Matrix g = random_like(c);
  const auto a = dense(4, 2, 2);
  const auto b = dense(2, 3, 3);
  const auto forward = [&] {
    sddmm(Exec(), alpha, a.matrices(), b.matrices(), 0, c);
    return c.values();
  };
  const auto da = dense(4, 2, 4);
  const auto db = dense(2, 3, 5);
  spmm(Exec(), Kokkos::conj(alpha), g, adjoint(b.matrices()), 0, da.matrices());
  spmm(Exec(), Kokkos::conj(alpha), adjoint(a.matrices()), g, 0, db.matrices());
  expect_gradient(a.memory(), forward, g.values(), da.memory());
  expect_gradient(b.memory(), forward, g.values(), db.memory());
}

/// The gradient arrives on a pattern of its own, as it does from a later product.
TEST_P(Gradient, OfAdd) {
  const Matrix a = sparse(GetParam(), 4, 3, 1);
  const Matrix b = sparse(2, 4, 3, 2);
  const Matrix g = sparse(2, 4, 3, 3);
  const auto forward = [&] {
    return restrict_to(Exec(), add(Exec(), alpha, a, beta, b), g.pattern()).values();
  };
  const Matrix da = scale(Exec(), Kokkos::conj(alpha), restrict_to(Exec(), g, a.pattern()));
  const Matrix db = scale(Exec(), Kokkos::conj(beta), restrict_to(Exec(), g, b.pattern()));
  expect_gradient(a.values(), forward, g.values(), da.values());
  expect_gradient(b.values(), forward, g.values(), db.values());
}

TEST_P(Gradient, OfSpgemm) {
  const Matrix a = sparse(GetParam(), 4, 3, 1);
  const Matrix b = sparse(2, 3, 5, 2);
  const Matrix g = random_like(spgemm(Exec(), a, b));
  const auto forward = [&] { return spgemm(Exec(), a, b).values(); };
  const Matrix da = restrict_to(Exec(), spgemm(Exec(), g, adjoint(b)), a.pattern());
  const Matrix db = restrict_to(Exec(), spgemm(Exec(), adjoint(a), g), b.pattern());
  expect_gradient(a.values(), forward, g.values(), da.values());
  expect_gradient(b.values(), forward, g.values(), db.values());
}

TEST_P(Gradient, OfTranspose) {
  const Matrix a = sparse(GetParam(), 4, 3, 1);
  for (const Conjugate conjugate : {Conjugate::no, Conjugate::yes}) {
    const Matrix g = random_like(transpose(Exec(), a));
    expect_gradient(
        a.values(), [&] { return transpose(Exec(), a, conjugate).values(); }, g.values(),
        transpose(Exec(), g, conjugate).values());
  }
}

}  // namespace
}  // namespace lacuna::test::gradients
