#include "support/matrices.hpp"

#include <lacuna/sparse/batch.hpp>
#include <lacuna/sparse/kokkos_kernels.hpp>
#include <lacuna/sparse/tensor.hpp>

#ifdef LACUNA_FULL_TESTS
#include <KokkosSparse_spmv.hpp>
#endif

namespace lacuna::test {
namespace {

Csr stacked(Csr a) {
  a.shape = {a.shape.stacked_rows(), a.shape.cols()};
  return a;
}

template <class Crs, class Matrix>
void expect_shared(const Crs& crs, const Matrix& csr) {
  EXPECT_TRUE(crs.values.data() == csr.values().data() &&
              crs.graph.row_map.data() == csr.pattern().offsets().data() &&
              crs.graph.entries.data() == csr.pattern().columns().data());
  expect_indices({crs.numRows(), crs.numCols(), static_cast<std::int64_t>(crs.nnz())},
                 {csr.shape().stacked_rows(), csr.shape().cols(), csr.nnz()}, "sizes");
}

template <class Matrix>
class CrsMatrixInterop : public testing::Test {};
// Not every type: Kokkos Kernels takes signed ordinals only.
using InteropMatrices = testing::Types<FloatMatrix, SizeTMatrix, ComplexMatrix>;
TYPED_TEST_SUITE(CrsMatrixInterop, InteropMatrices);

TYPED_TEST(CrsMatrixInterop, SharesAllThreeArraysBothWays) {
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    const auto csr = device_csr<TypeParam>(matrix);
    const auto crs = to_crs_matrix(Exec(), csr);
    expect_shared(crs, csr);
    const TypeParam back = from_crs_matrix(Exec(), crs);
    expect_shared(crs, back);
    expect_equal(host_csr(back), stacked(host_csr(csr)));
  }
}

TEST(ToCrsMatrix, KeepsItsArraysAlive) {
  const Csr matrix{{2, 1, 3}, {0, 1, 3}, {1, 0, 2}, {1, 2, 3}};
  const auto whole = to_crs_matrix(Exec(), device_csr(matrix));
  const auto member = to_crs_matrix(Exec(), batch_member(Exec(), device_csr(matrix), 1));
  const auto converted = to_crs_matrix(
      Exec(), to_csr(Exec(), to_sparse_tensor(Exec(), device_csr(matrix)), Assume::canonical));
  for (const auto* crs : {&whole, &member, &converted}) {
    ASSERT_GT(crs->values.use_count(), 0);
    ASSERT_GT(crs->graph.row_map.use_count(), 0);
    ASSERT_GT(crs->graph.entries.use_count(), 0);
  }
  expect_equal(host_csr(from_crs_matrix(Exec(), member)), reference::batch_member(matrix, 1));
}

TEST(ToCrsMatrix, KeepsColumnsAliveThatCameFromAnotherContainer) {
  const Csr matrix{{2, 3}, {0, 1, 3}, {1, 0, 2}, {1, 2, 3}};
  const auto through_pattern = [&] {
    const auto first = device_csr(matrix);
    const CsrPattern second(Exec(), first.shape(), first.pattern().offsets(),
                            first.pattern().columns());
    return FloatMatrix(second, first.values());
  };
  const auto through_coo = [&] {
    const auto first = to_coo(Exec(), device_csr(matrix));
    return to_csr(Exec(), CooMatrix(first.shape(), first.rows(), first.columns(), first.values()),
                  Assume::canonical);
  };
  const auto from_pattern = to_crs_matrix(Exec(), through_pattern());
  const auto from_coo = to_crs_matrix(Exec(), through_coo());
  for (const auto* crs : {&from_pattern, &from_coo}) {
    ASSERT_EQ(crs->graph.entries.use_count(), 1);
    expect_equal(host_csr(from_crs_matrix(Exec(), *crs)), matrix);
  }
}

TEST(ToCrsMatrix, AndBackTakeReadOnlyAndDefaultConstructedMatrices) {
  const auto csr = device_csr(uneven_batch());
  const auto crs = to_crs_matrix(Exec(), ReadOnly<FloatMatrix>(csr));
  expect_shared(crs, from_crs_matrix(Exec(), crs, Assume::canonical));
  expect_shared(crs, csr);

  const auto nothing = to_crs_matrix(Exec(), FloatMatrix());
  expect_shared(nothing, FloatMatrix());
  expect_equal(host_csr(from_crs_matrix(Exec(), std::decay_t<decltype(nothing)>())), {});
}

TEST(ToCrsMatrix, RefusesSeveralValueSets) {
  expect_refusal("ShapeError: lacuna::to_crs_matrix: csr has 2 value sets", [] {
    (void)to_crs_matrix(Exec(), device_csr(uneven_batch(Order::canonical, 2)));
  });
}

TEST(FromCrsMatrix, ChecksAMatrixThatDoesNotOwnItsArrays) {
  using Crs =
      KokkosSparse::CrsMatrix<float, int, Exec, Kokkos::MemoryTraits<Kokkos::Unmanaged>, int>;
  const auto offsets = to_device<int>(Indices{0, 2});
  const auto columns = to_device<int>(Indices{2, 1});
  const auto values = device_values<float>({1, 2});
  const auto of_width = [&](int cols) { return Crs("", 1, cols, 2, values, offsets, columns); };
  expect_equal(host_csr(from_crs_matrix(Exec(), of_width(3))), {{1, 3}, {0, 2}, {2, 1}, {1, 2}});
  expect_refusal("IndexError at 0: lacuna::from_crs_matrix: columns[0] is 2",
                 [&] { (void)from_crs_matrix(Exec(), of_width(2)); });
}

#ifdef LACUNA_FULL_TESTS
TEST(ToCrsMatrix, ServesTheProductOfKokkosKernels) {
  const auto csr = device_csr<CsrMatrix<double, int, std::size_t>>(uneven_batch());
  const auto x = device_values<double>(random_integers(csr.shape().cols(), 1));
  const auto y = poisoned<double>(csr.shape().stacked_rows());
  KokkosSparse::spmv("N", 1.0, to_crs_matrix(Exec(), csr), x, 0.0, y);

  const Coo entries = reference::to_coo(host_csr(csr));
  const Values factors = host_values(x);
  Values expected(y.size());
  for (std::int64_t k = 0; k < entries.nnz(); ++k) {
    expected[entries.rows[k]] += entries.values[k] * factors[entries.columns[k]];
  }
  expect_values(host_values(y), expected);
}
#endif

}  // namespace
}  // namespace lacuna::test
