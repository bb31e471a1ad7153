// A KokkosSparse::CrsMatrix as an operand.

#include "blas/sparse_cases.hpp"
#include "support/tool_events.hpp"

#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/spmv.hpp>
#include <lacuna/sparse/kokkos_kernels.hpp>

#include <numeric>

namespace lacuna::test::crs_operand {
namespace {

/// As Tpetra has it, but for the device, which programs often give as an execution space.
using Crs = KokkosSparse::CrsMatrix<double, int, Exec, void, std::size_t>;
using ConstCrs = KokkosSparse::CrsMatrix<const double, const int, Exec, Kokkos::MemoryUnmanaged,
                                         const std::size_t>;

Crs device_crs(const Csr& a) { return to_crs_matrix(Exec(), device_csr<SizeTMatrix>(a)); }
Csr host_crs(const Crs& a) { return host_csr(from_crs_matrix(Exec(), a)); }

Csr disordered(std::int64_t order) {
  Indices lengths(order, 9);
  lengths[order / 2] = order;
  return random_matrix({order, order}, lengths, Order::repeated_and_shuffled);
}

TEST(CrsOperand, MultipliesVectorsWithAPlanAndWithout) {
  const Csr empty{{0, 0}, {0}, {}, {}};
  for (const Csr& given : {stencil(12), disordered(5000), random_sparse({70, 40}, 0.1, 1), empty}) {
    const Crs a = device_crs(given);
    ProductPlan<int, std::size_t> plan;
    for (auto* const kept_plan : {static_cast<decltype(&plan)>(nullptr), &plan}) {
      for (const Op op : {Op::none, Op::transpose}) {
        const Csr applied = reference::apply(op, kept<double>(given));
        for (const int width : {1, 3, 20}) {
          SCOPED_TRACE(detail::concat(applied.shape.to_string(), " by ", width));
          const auto x = kept<double>(random_operand(1, applied.shape.cols(), 1, width, 1));
          const auto y = kept<double>(random_operand(1, applied.shape.rows(), 1, width, 2));
          const DeviceTensor<double> from(Tensor{{x.rows, width}, x.values}, Layout::left);
          const DeviceTensor<double> to(Tensor{{y.rows, width}, y.values}, Layout::left);
          spmv(Exec(), 2, Operand(a, op), from.view<2>(), 1, to.view<2>(), kept_plan);
          spmm(Exec(), 3, Operand(ConstCrs(a), op), from.view<2>(), 1, to.view<2>(), kept_plan);
          expect_values(to.elements(), reference::multiply(5, applied, x, 1, y).values);
        }
      }
    }
  }
}

/// A GPU finds tiles only for a large one.
TEST(CrsOperand, StaysAccurateInALongRow) {
  for (const std::int64_t length : {1 << 20, 1 << 22}) {
    Csr row{{1, length}, {0, length}, Indices(length), Values(length, 0.1F)};
    std::iota(row.columns.begin(), row.columns.end(), 0);
    const auto y = poisoned<float>(1);
    spmv(Exec(), 1, to_crs_matrix(Exec(), device_csr(row)),
         to_device<float>(std::vector<float>(length, 1)), 0, y);
    EXPECT_NEAR(to_host(y)[0] / (static_cast<double>(length) * 0.1F), 1, 5e-5) << length;
  }
}

TEST(CrsOperand, IsTheRightFactorOfADenseOne) {
  const Crs a = device_crs({{2, 3}, {0, 2, 3}, {2, 0, 1}, {1, 2, 3}});
  const DeviceTensor<double> x(Tensor{{1, 2}, {10, 100}});
  const DeviceTensor<double> y(poisoned_tensor({1, 3}));
  spmm(Exec(), 1, x.view<2>(), a, 0, y.view<2>());
  expect_values(y.elements(), {20, 300, 10});
}

TEST(CrsOperand, IsNeitherCheckedNorCopied) {
  const Crs a = device_crs(disordered(5000));
  const auto x = poisoned<double>(5000);
  const auto y = poisoned<double>(5000);
  Workspace<> workspace;
  spmv(Exec(), 1, a, x, 0, y, workspace);
  const auto events = events_of([&] { spmv(Exec(), 1, a, x, 0, y, workspace); });
  EXPECT_EQ(events.allocations, std::vector<std::string>());
  EXPECT_EQ(std::count(events.kernels.begin(), events.kernels.end(), "lacuna::inspect_csr::check"),
            0);
}

TEST(CrsOperand, GivesSumsAndProductsOfItsOwnKind) {
  const Crs a = device_crs(disordered(300));
  const Crs b = device_crs(random_sparse({300, 300}, 0.02, 1));
  AddPlan<int, std::size_t> add_plan;
  SpgemmPlan<int, std::size_t> spgemm_plan;
  Workspace<> workspace;
  const Crs sum = add(Exec(), 2, ConstCrs(a), 3, b, add_plan);
  const Crs product = spgemm(Exec(), transposed(b), a, spgemm_plan);
  const auto expect_results = [&] {
    expect_equal(host_crs(sum), reference::add(2, host_crs(a), 3, host_crs(b)));
    expect_equal(host_crs(product),
                 reference::multiply(reference::apply(Op::transpose, host_crs(b)), host_crs(a)));
  };
  expect_results();

  const auto refill = [&] {
    add(Exec(), 2, a, 3, b, sum, {add_plan, workspace});
    spgemm(Exec(), transposed(b), a, product, {spgemm_plan, workspace});
  };
  refill();
  Kokkos::deep_copy(a.values,
                    device_values<double>(random_integers(detail::extent_of(a.values), 5)));
  EXPECT_EQ(events_of(refill).allocations, std::vector<std::string>());
  expect_results();

  const SizeTMatrix mixed = spgemm(Exec(), from_crs_matrix(Exec(), a), a);
  expect_equal(host_csr(mixed), reference::multiply(host_crs(a), host_crs(a)));
}

TEST(CrsOperand, IsRefusedIfItsArraysDisagree) {
  Crs a = device_crs({{2, 2}, {0, 1, 2}, {0, 1}, {1, 2}});
  const auto y = poisoned<double>(2);
  expect_refusal("ShapeError: lacuna::spmv: x has 3 rows but must have 2",
                 [&] { spmv(Exec(), 1, a, poisoned<double>(3), 0, y); });
  expect_refusal("ShapeError: lacuna::add: b is a batch, which a CrsMatrix cannot hold", [&] {
    (void)add(Exec(), 1, a, 1, device_csr<SizeTMatrix>(random_sparse({3, 2, 2}, 1, 1)));
  });
  a.graph.entries = to_device<int>(Indices{0, 2});
  expect_refusal("IndexError at 1: lacuna::spgemm: columns[1] is 2",
                 [&] { (void)spgemm(Exec(), a, a); });
  ProductPlan<int, std::size_t> plan;
  for (int call = 0; call < 2; ++call) {
    expect_refusal("IndexError at 1: lacuna::spmv: columns[1] is 2",
                   [&] { spmv(Exec(), 1, a, poisoned<double>(2), 0, y, plan); });
  }
  a.graph.row_map = to_device<std::size_t>(Indices{0, 1, 1});
  if (detail::runs_on_host<Exec>) {
    expect_refusal("IndexError at 2: lacuna::spmv: row_map runs from 0 to 1",
                   [&] { spmv(Exec(), 1, a, poisoned<double>(2), 0, y); });
  }
  expect_untouched(y);
}

}  // namespace
}  // namespace lacuna::test::crs_operand
