// Which calls Engine::automatic gives to Kokkos Kernels, and that those keep a call's promises.

#include "blas/operands.hpp"
#include "support/fence_events.hpp"
#include "support/tool_events.hpp"

#include <lacuna/blas/detail/kernels_spmv.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/spmv.hpp>

namespace lacuna::test::automatic {
namespace {

template <class T, class Layout = Kokkos::LayoutLeft>
using Vectors = Kokkos::View<T**, Layout, Memory>;

class AutomaticEngine : public testing::Test {
 protected:
  void SetUp() override {
    if (!detail::has_kernels_product<Exec, DoubleMatrix> || !detail::kernels_spmv_serves) {
      GTEST_SKIP() << "in this build Lacuna's kernels take every call";
    }
  }
};

/// Row `i` has `length(i)` columns from `start(i)` on.
Csr runs(
    std::int64_t rows, const std::function<std::int64_t(std::int64_t)>& length,
    const std::function<std::int64_t(std::int64_t)>& start = [](std::int64_t i) { return i; }) {
  Csr a{{rows, 2 * rows}, {0}, {}, {}};
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t k = 0; k < length(row); ++k) a.columns.push_back(start(row) + k);
    a.offsets.push_back(size_of(a.columns));
  }
  a.values = random_integers(a.nnz(), 1);
  return a;
}

std::int64_t seven(std::int64_t /*row*/) { return 7; }

template <class Layout = Kokkos::LayoutLeft, class Matrix, class... Settings>
bool goes_to_kernels(const Matrix& a, int width, const Settings&... settings) {
  using T = detail::ScalarOf<Matrix>;
  const auto operand = detail::as_operand(a);
  const Shape shape = detail::shape_after(operand.op(), operand.matrix().shape());
  const Vectors<T, Layout> x("x", shape.cols(), width);
  const Vectors<T, Layout> y("y", shape.rows(), width);
  auto used = EngineKind::automatic;
  const auto events = events_of([&] {
    spmm(Exec(), 1, a, x, 0, y, {RecordEngine(used), settings...});
  });
  const bool is_seen = events.kernels.at(0).rfind("KokkosSparse::spmv", 0) == 0;
  EXPECT_EQ(used, is_seen ? EngineKind::kokkos_kernels : EngineKind::lacuna);
  return is_seen;
}

TEST_F(AutomaticEngine, TakesKokkosKernelsForFewColumnsOfARegularMatrix) {
  for (const int width : {1, 2, 4}) {
    EXPECT_TRUE(goes_to_kernels(device_csr<DoubleMatrix>(runs(5000, seven)), width));
    EXPECT_TRUE(goes_to_kernels(device_csr<SizeTMatrix>(stencil(24), Assume::valid), width));
  }
  EXPECT_TRUE(goes_to_kernels(device_csr<DoubleMatrix>(runs(200000, seven)), 1));
}

TEST_F(AutomaticEngine, KeepsAllElseForLacuna) {
  const auto a = device_csr<DoubleMatrix>(runs(5000, seven));
  EXPECT_FALSE(goes_to_kernels(a, 1, Engine::lacuna));
  EXPECT_FALSE(goes_to_kernels(a, 5));
  EXPECT_FALSE(goes_to_kernels<Kokkos::LayoutRight>(a, 3));
  EXPECT_FALSE(goes_to_kernels(transposed(a), 1));
  EXPECT_FALSE(goes_to_kernels(device_csr(runs(5000, seven)), 1));
  const Csr unsuited[] = {runs(500, seven),
                          runs(5000, [](auto) { return 3; }),
                          runs(500, [](auto) { return 200; }),
                          runs(5000, [](auto row) { return 5 + row % 5; }),
                          runs(5000, [](auto row) { return row == 4321 ? 3000 : 7; }),
                          runs(200000, seven, [](auto row) { return row * 77777 % 200000; })};
  for (const Csr& matrix : unsuited)
    EXPECT_FALSE(goes_to_kernels(device_csr<DoubleMatrix>(matrix), 1));
}

/// The columns have a gap between them, as those of a Tpetra::MultiVector may.
TEST_F(AutomaticEngine, MatchesTheReferenceAndReadsNoResultThatBetaDiscards) {
  const auto a = device_csr<DoubleMatrix>(runs(3000, seven));
  for (const int width : {1, 2, 3, 4}) {
    for (const double beta : {0, 1, -1, 3}) {
      const double alpha = (beta > 0 ? -1 : 1) * (width == 1 ? 3 : 1);
      const auto x = kept<double>(random_operand(1, 6000, 1, width, 1));
      auto y = kept<double>(random_operand(1, 3000, 1, width, 2));
      const auto expected = reference::multiply(alpha, host_csr(a), x, beta, y);
      if (beta == 0) std::fill(y.values.begin(), y.values.end(), not_a_number);
      y.values.resize(3003 * width, double{poison});
      const DeviceTensor<double> from(Tensor{{6000, width}, x.values}, Layout::left);
      const DeviceTensor<double> to(Tensor{{3003, width}, y.values}, Layout::left);
      auto used = EngineKind::automatic;
      spmv(Exec(), alpha, a, from.view<2>(), beta,
           Kokkos::subview(to.view<2>(), std::pair(0, 3000), Kokkos::ALL), RecordEngine(used));
      EXPECT_EQ(used, EngineKind::kokkos_kernels);
      std::copy(expected.values.begin(), expected.values.end(), y.values.begin());
      expect_values(to.elements(), y.values);
    }
  }
}

TEST(AutomaticSums, AreScaledOnlyOnceTheyAreWhole) {
  Csr laplacian = runs(3000, seven);
  for (std::int64_t k = 0; k < laplacian.nnz(); ++k) laplacian.values[k] = k % 7 == 3 ? 6 : -1;
  for (const int width : {1, 3}) {
    const auto ones = device_values<double>(Values(6000 * width, 1));
    const auto y = poisoned<double>(3000 * width);
    spmv(Exec(), 0.1, device_csr<DoubleMatrix>(laplacian),
         Vectors<double>(ones.data(), 6000, width), 0, Vectors<double>(y.data(), 3000, width));
    expect_values(host_values(y), Values(3000 * width, 0));
  }
}

/// With fewer rows, each thread has other ones.
TEST_F(AutomaticEngine, GivesARowTheSameBitsOnAnyThreadAndAtAnyAlignment) {
  Csr whole = runs(6000, [](auto) { return 40; });
  whole.values = random_reals(whole.nnz(), 1, 1);
  const auto a = device_csr<DoubleMatrix>(whole);
  const auto x = device_values<double>(random_reals(12000, 1, 2));
  const auto y = poisoned<double>(6000);
  spmv(Exec(), 0.3, a, x, 0, y);
  for (const std::int64_t rows : {6000, 4001, 103}) {
    const DoubleMatrix part({Exec(),
                             {rows, 12000},
                             slice(a.pattern().offsets(), 0, rows + 1),
                             slice(a.pattern().columns(), 0, 40 * rows)},
                            slice(a.values(), 0, 40 * rows));
    const auto again = misaligned(poisoned<double>(rows));
    auto used = EngineKind::automatic;
    spmv(Exec(), 0.3, misaligned_csr(part), misaligned(x), 0, again, RecordEngine(used));
    EXPECT_EQ(used, EngineKind::kokkos_kernels);
    expect_same_bits(again, slice(y, 0, rows));
  }
}

TEST_F(AutomaticEngine, AllocatesNothingAndStaysOnItsInstance) {
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION >= 40200
  const Exec exec =
      Exec().concurrency() > 1 ? Kokkos::Experimental::partition_space(Exec(), 1, 1)[1] : Exec();
#else
  const Exec exec;
#endif
  const auto a = device_csr<DoubleMatrix>(runs(5000, seven));
  const Vectors<double> x("x", 10000, 3);
  const Vectors<double> y("y", 5000, 3);
  const auto own = events_of([&] { spmv(exec, 1, a, x, 0, y, Engine::lacuna); });
  const auto chosen = events_of([&] { spmv(exec, 1, a, x, 0, y); });
  EXPECT_NE(chosen.kernels, own.kernels);
  EXPECT_EQ(chosen.instances, own.instances);
  EXPECT_EQ(chosen.allocations, std::vector<std::string>());
  EXPECT_EQ(chosen.open_regions, 0);
  EXPECT_EQ(fences_of([&] { spmv(exec, 1, a, x, 0, y); }), std::vector<std::string>());
}

}  // namespace
}  // namespace lacuna::test::automatic
