#include "oracle/cases.hpp"

#include <lacuna/graph/aggregate.hpp>
#include <lacuna/graph/pairwise.hpp>
#include <lacuna/sparse/attention.hpp>
#include <lacuna/sparse/diagonal.hpp>
#include <lacuna/sparse/keep_entries.hpp>
#include <lacuna/sparse/multiply.hpp>
#include <lacuna/sparse/reduce_values.hpp>
#include <lacuna/sparse/scale_lines.hpp>
#include <lacuna/sparse/submatrix.hpp>
#include <lacuna/sparse/symmetrize.hpp>

#include <cmath>
#include <map>

namespace lacuna::test::oracle::graphs {
namespace {

/// A case's arrays on the device, and room for its answers.
class Arrays {
 public:
  explicit Arrays(const Case& given) : a(device_csr<DoubleMatrix>(given.csr("a"))), given_(given) {}

  template <int Rank>
  auto in(const std::string& name) {
    return inputs_.try_emplace(name, given_.tensor(name)).first->second.view<Rank>();
  }
  template <int Rank>
  auto out(const std::string& name) {
    return outputs_.try_emplace(name, given_.room_for(name)).first->second.view<Rank>();
  }
  void expect_answers() const {
    for (const auto& [name, output] : outputs_) given_.expect(name, output.elements());
  }

  DoubleMatrix a;

 private:
  const Case& given_;
  std::map<std::string, Real> inputs_;
  std::map<std::string, Real> outputs_;
};

TEST(Oracle, AggregationAndItsGradient) {
  for_each_case("aggregate", [](const Case& given) {
    Arrays x(given);
    const auto reduction = static_cast<Reduction>(given.integer("reduction"));
    aggregate(Exec(), reduction, x.a, x.in<2>("x"), x.out<2>("out"));
    aggregate_grad(Exec(), reduction, x.a, x.in<2>("x"), x.out<2>("out"), x.in<2>("dout"),
                   x.out<2>("dx"), WeightsGrad(DoubleMatrix(x.a.pattern(), x.out<1>("dweights"))));
    x.expect_answers();
  });
}

TEST(Oracle, PairsAndTheirGradient) {
  for_each_case("pairwise", [](const Case& given) {
    Arrays x(given);
    const auto kind = static_cast<Pairwise>(given.integer("kind"));
    pairwise(Exec(), kind, x.a.pattern(), x.in<2>("x"), x.in<2>("y"), x.out<2>("out"));
    pairwise_grad(Exec(), kind, x.a.pattern(), x.in<2>("x"), x.in<2>("y"), x.in<2>("dout"),
                  x.out<2>("dx"), x.out<2>("dy"));
    x.expect_answers();
  });
}

template <class Setting, class... Gradients>
void expect_layer(Arrays& x, const Setting& setting, const Gradients&... gradients) {
  const auto q = x.in<3>("q");
  const Kokkos::View<double**, Memory> log_sum_exp("log_sum_exp", q.extent(0), q.extent(1));
  attention(Exec(), x.a.pattern(), q, x.in<3>("k"), x.in<3>("v"), x.out<3>("out"), log_sum_exp,
            setting);
  attention_grad(Exec(), x.a.pattern(), q, x.in<3>("k"), x.in<3>("v"), x.out<3>("out"), log_sum_exp,
                 x.in<3>("dout"), x.out<3>("dq"), x.out<3>("dk"), x.out<3>("dv"),
                 {setting, gradients...});
  x.expect_answers();
}

TEST(Oracle, GraphAttentionLayers) {
  for_each_case("additive_attention", [](const Case& given) {
    Arrays x(given);
    expect_layer(x, AdditiveScores(0.2));
  });
  for_each_case("edge_attention", [](const Case& given) {
    Arrays x(given);
    expect_layer(
        x, EdgeFeatures(x.in<2>("features"), x.in<2>("weights"), x.in<1>("offset")),
        EdgeFeaturesGrad(x.out<2>("dfeatures"), x.out<2>("dweights"), x.out<1>("doffset")));
  });
}

TEST(Oracle, NormalisedAndUndirectedGraphs) {
  for_each_case("gcn_norm", [](const Case& given) {
    const DoubleMatrix a = with_diagonal(Exec(), Arrays(given).a);
    Values loops = host_values(diagonal(Exec(), a));
    for (Value& loop : loops) loop = loop == 0.0 ? 1 : loop;
    set_diagonal(Exec(), device_values<double>(loops), a);
    Values factors = host_values(reduce_values(Exec(), Reduction::sum, Each::row, a));
    for (Value& factor : factors) factor = 1 / std::sqrt(factor.real());
    scale_rows_and_columns(Exec(), device_values<double>(factors), a,
                           device_values<double>(factors), a);
    given.expect("result", host_csr(a));
  });
  for_each_case("symmetrize", [](const Case& given) {
    const auto reduction = static_cast<Reduction>(given.integer("reduction"));
    given.expect("result", host_csr(symmetrize(Exec(), reduction, Arrays(given).a)));
  });
}

TEST(Oracle, SciPysOperationsOnEntries) {
  for_each_case("entries", [](const Case& given) {
    Arrays x(given);
    const Exec exec;
    const auto list = [&](const char* name) {
      return to_device<int>(given.integers(name).elements);
    };
    const auto b = device_csr<DoubleMatrix>(given.csr("b"));
    given.expect("product", host_csr(drop_zeros(exec, multiply(exec, x.a, b))));
    given.expect("submatrix", host_csr(submatrix(exec, x.a, list("rows"), list("columns"))));
    diagonal(exec, x.a, x.out<1>("diagonal"));
    reduce_values(exec, Reduction::sum, Each::row, x.a, x.out<1>("row_sums"));
    reduce_values(exec, Reduction::sum, Each::column, x.a, x.out<1>("column_sums"));
    x.expect_answers();
    const DoubleMatrix changed = with_diagonal(exec, x.a);
    set_diagonal(exec, x.in<1>("r"), changed);
    given.expect("changed", host_csr(changed));
    scale_rows_and_columns(exec, x.in<1>("r"), x.a, x.in<1>("c"), x.a);
    given.expect("scaled", host_csr(x.a));
  });
}

}  // namespace
}  // namespace lacuna::test::oracle::graphs
