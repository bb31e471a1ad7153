#include "blas/product_cases.hpp"
#include "blas/sparse_cases.hpp"

#include <lacuna/blas/cusparse_engine.hpp>

namespace lacuna::test {
namespace {

using CusparseMatrices =
    testing::Types<FloatMatrix, DoubleMatrix
#ifdef LACUNA_FULL_TESTS
                   ,
                   CsrMatrix<Kokkos::complex<float>>, CsrMatrix<Kokkos::complex<double>>
#endif
                   >;

template <class Matrix>
class CusparseEngine : public testing::Test {};
TYPED_TEST_SUITE(CusparseEngine, CusparseMatrices);

TYPED_TEST(CusparseEngine, MatchesTheReferenceInDenseProducts) {
  for (const SumOrder order : {SumOrder::fixed, SumOrder::any}) {
    check_product_cases<TypeParam>(Engine::cusparse, order);
  }
}

TYPED_TEST(CusparseEngine, MatchesTheReferenceInSparseProducts) {
  check_sparse_product_cases<TypeParam>(Engine::cusparse);
}

TEST(CusparseSpmm, ServesTheWidestOperandThatFitsItsGridAndOneMore) {
  const Csr a = random_sparse({2, 3}, 1, 1);
  for (const std::int64_t width : {1048560, 1048561}) {
    const ProductCase product{"wide", a, Op::none, Op::none, width};
    const ProductProblem problem(product, false);
    const DeviceOperand<float> x(problem.x, Layout::right);
    const DeviceOperand<float> y(problem.y, Layout::right);
    spmm(Exec(), scalar<float>(product.alpha), device_csr(a), x.matrices(),
         scalar<float>(product.beta), y.matrices(), Engine::cusparse);
    y.expect(problem.expected);
  }
}

TEST(CusparseSpgemm, IsNeverGivenAProductThatOverflows) {
  check_product_overflow<FloatMatrix>(Engine::cusparse);
}

/// Eight billion multiplications for four million entries.
TEST(CusparseSpgemm, FallsBackWhenItRunsOutOfResources) {
  constexpr std::int64_t order = 2000;
  Csr ones = random_sparse({order, order}, 1, 1);
  ones.values.assign(order * order, 1.0);
  const auto a = device_csr(ones);
  const Exec exec;
  using Product = detail::SparseProduct<Exec, FloatMatrix>;
  using Adapter = detail::Adapter<EngineKind::cusparse, Product>;
  EXPECT_FALSE(Adapter::run({exec, a, a, a.shape(), nullptr}).has_value());
  ones.values.assign(order * order, double{order});
  expect_equal(host_csr(spgemm(exec, a, a, Engine::cusparse)), ones);
}

TEST(CusparseStatuses, BecomeNamedErrors) {
  expect_refusal("MemoryError: lacuna::cusparse: cusparseSpMM gave CUSPARSE_STATUS_ALLOC_FAILED",
                 [] { detail::cusparse::check(CUSPARSE_STATUS_ALLOC_FAILED, "cusparseSpMM"); });
  EXPECT_THROW(detail::cusparse::check(CUSPARSE_STATUS_INVALID_VALUE, "cusparseSpMM"), Error);
}

TEST(CusparseArguments, AreRefusedWhereItCannotServe) {
  const auto x = poisoned<float>(1);
  const auto y = poisoned<float>(1);
  const auto repeated = device_csr({{1, 1}, {0, 2}, {0, 0}, {1, 2}});
  expect_refusal(
      "ArgumentError: lacuna::spmv: an operand of Engine::cusparse must have sorted rows",
      [&] { spmv(Exec(), 1, repeated, x, 0, y, Engine::cusparse); });
  expect_refusal(
      "ArgumentError: lacuna::spmv: Engine::cusparse needs an Ordinal and an Offset of one width",
      [&] { detail::cusparse::require_supported("spmv", CsrMatrix<float, int, std::size_t>()); });
  expect_untouched(y);
}

}  // namespace
}  // namespace lacuna::test
