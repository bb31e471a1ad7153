// The GPU's kernels, on teams of CPU threads.

#include "blas/product_cases.hpp"
#include "blas/sparse_cases.hpp"
#include "support/tool_events.hpp"

#include <set>
#include <string>

namespace lacuna::test::teams {
namespace {

constexpr int threads = 3;
using Team = SmallTeam<threads>;

class BlasInTeams : public testing::Test {
 protected:
  void SetUp() override {
    if (Exec().concurrency() < threads) GTEST_SKIP() << "needs more threads";
  }
};

/// A CPU's own tiles are too large for a team.
FloatMatrix in_team_tiles(const FloatMatrix& a) {
  CsrPattern<> pattern = a.pattern();
  auto& rows = detail::PatternAccess::rows(pattern);
  rows = {Exec(), pattern.offsets(), a.nnz(), rows.longest_row(), detail::team_tiles<Team>};
  return {pattern, a.values(), a.sets()};
}

/// Barriers are slow where the threads outnumber the cores, so only small inputs are taken.
bool is_small(const Csr& a) {
  return a.nnz() + a.shape.batch() * (a.shape.rows() + a.shape.cols()) <= 1500;
}

TEST_F(BlasInTeams, MultiplyByVectors) {
  const ToolEvents events = events_of([] {
    for (const ProductCase& product : product_cases()) {
      // Several vectors go to spmm, whose kernels are those of reduce_row_vectors.
      if (product.width > 0 || product.heads > product.a.sets || !is_small(product.a)) continue;
      SCOPED_TRACE(product.name);
      const ProductProblem problem(product, false);
      const FloatMatrix a = in_team_tiles(device_csr(product.a));
      const DeviceOperand<float> x(problem.x, product.x_layout);
      for (const SumOrder order : {SumOrder::fixed, SumOrder::any}) {
        if (order == SumOrder::any && !detail::transposes(product.a_op)) continue;
        const DeviceOperand<float> y(problem.y, product.y_layout);
        detail::multiply_dense<Team>(
            Exec(), {"a", "a", "x", "y"}, scalar<float>(product.alpha), a, product.a_op,
            {"x", detail::read_tensor(x.vectors())}, scalar<float>(product.beta),
            {"y", detail::write_tensor(y.vectors())},
            detail::ProductSettings<Exec, FloatMatrix>(SpmvOptions<FloatMatrix>(order)));
        y.expect(problem.expected);
      }
    }
  });
  const std::set<std::string> kernels(events.kernels.begin(), events.kernels.end());
  for (const char* label : {"lacuna::spmv::runs", "lacuna::spmv::scatter"}) {
    EXPECT_EQ(kernels.count(label), 1U) << label;
  }
}

TEST_F(BlasInTeams, Add) {
  for (const PairCase& pair : sum_cases()) {
    SCOPED_TRACE(pair.name);
    const auto a = device_csr(pair.a);
    const auto b = device_csr(pair.b);
    const auto c =
        detail::run_add<Team, Exec, FloatMatrix>(Exec(), 2, a, -3, b, {}, {}, nullptr, nullptr);
    expect_equal(host_csr(c), reference::add(2, host_csr(a), -3, host_csr(b)));
  }
}

TEST_F(BlasInTeams, CopyBetweenLayouts) {
  using CopyTeam =
      detail::PortableTeam<Exec, detail::runs_on_host<Exec> ? 2 : detail::streaming_team_size>;
  const auto dense = [](const DeviceOperand<float>& tensor) {
    return detail::dense_of(tensor.matrices(), {});
  };
  for (const std::int64_t features : {1, 2, 9}) {
    const DenseOperand values = kept<float>(random_operand(2, 5, 2, features, 1));
    const DenseOperand old = kept<float>(random_operand(2, 5, 2, features, 2));
    for (const Layout from : operand_layouts) {
      for (const Layout to : operand_layouts) {
        const float beta = from == to ? 0 : 3;
        const DeviceOperand<float> source(values, from);
        const DeviceOperand<float> target(old, to);
        detail::copy_dense<CopyTeam>(Exec(), "test::copy", dense(source).read_only(), dense(target),
                                     beta);
        DenseOperand expected = values;
        for (std::size_t i = 0; i < old.values.size(); ++i)
          expected.values[i] += double{beta} * old.values[i];
        target.expect(expected);
      }
    }
  }
}

}  // namespace
}  // namespace lacuna::test::teams
