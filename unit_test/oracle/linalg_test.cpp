#include "oracle/cases.hpp"

#include <lacuna/linalg/svd.hpp>
#include <lacuna/linalg/tridiagonal_matmul.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <complex>

namespace lacuna::test::oracle::linalg {
namespace {

using Dense = DeviceTensor<Complex>;

template <class Call>
void check_tridiagonal(const char* op, const Call& call) {
  for_each_case(op, [&](const Case& given) {
    const Dense lower(given.tensor("lower"));
    const Dense main(given.tensor("main"));
    const Dense upper(given.tensor("upper"));
    const Dense b(given.tensor("b"));
    given.expect("out",
                 host_values(call(lower.view<2>(), main.view<2>(), upper.view<2>(), b.view<3>())));
  });
}

TEST(Oracle, Tridiagonals) {
  check_tridiagonal("tridiagonal_solve",
                    [](const auto&... views) { return tridiagonal_solve(Exec(), views...); });
  check_tridiagonal("tridiagonal_solve_grad", [](const auto&... views) {
    return tridiagonal_solve(Exec(), views..., Op::adjoint);
  });
  check_tridiagonal("tridiagonal_matmul",
                    [](const auto&... views) { return tridiagonal_matmul(Exec(), views...); });
}

/// `u[:, k] * v[:, k]^H` for each member and `k`, which no choice of phases changes.
Values outer_products(const Indices& shape, const Values& u, const Values& v) {
  const std::int64_t rows = shape[1];
  const std::int64_t cols = shape[2];
  const std::int64_t count = std::min(rows, cols);
  Values products;
  for (std::int64_t row = 0; row < shape[0] * rows; ++row) {
    for (std::int64_t place = 0; place < cols * count; ++place) {
      products.push_back(u.at(row * count + place % count) *
                         std::conj(v.at(row / rows * cols * count + place)));
    }
  }
  return products;
}

TEST(Oracle, Svd) {
  for_each_case("svd", [](const Case& given) {
    const Dense a(given.tensor("a"));
    const Indices& shape = given.tensor("a").shape;
    const auto result = svd(Exec(), a.view<3>());
    given.expect("s", host_values(result.s));
    given.expect("s", host_values(singular_values(Exec(), a.view<3>())));
    expect_close(outer_products(shape, host_values(result.u), host_values(result.v)),
                 outer_products(shape, given.tensor("u").elements, given.tensor("v").elements),
                 "the vectors");
  });
}

}  // namespace
}  // namespace lacuna::test::oracle::linalg
