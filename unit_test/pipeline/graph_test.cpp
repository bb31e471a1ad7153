// The graph operators and attention's variants, for citizen_test.cpp.

#include "pipeline/planned_calls.hpp"
#include "support/matrices.hpp"

#include <lacuna/lacuna.hpp>

namespace lacuna::test::graph_calls {

struct Doubled {
  KOKKOS_FUNCTION float operator()(EntryPosition /*at*/, float value) const { return 2 * value; }
};

namespace {

constexpr std::int64_t nodes = 2500;
constexpr int width = 8;
using Block = Kokkos::View<float**, Kokkos::LayoutLeft, Memory>;

/// Its last row and its first column are cut.
FloatMatrix skewed() {
  Indices lengths(nodes, 2);
  lengths.back() = nodes;
  Csr a = random_matrix({nodes, nodes}, lengths, Order::canonical);
  for (std::int64_t row = 0; row < nodes; ++row) a.columns[a.offsets[row]] = 0;
  return with_diagonal(Exec(), device_csr(a));
}

struct Graph {
  /// Each is a part of the results.
  Block output(int number, std::int64_t rows = nodes, int columns = width) const {
    return Block(outputs.data() + number * a.nnz() * width, rows, columns);
  }
  Block input(std::int64_t rows = nodes, int columns = width) const {
    return Block(inputs.data(), rows, columns);
  }
  Array<float> vector(int number, std::int64_t size = nodes) const {
    return slice(outputs, number * a.nnz() * width, size);
  }
  std::string results() const { return bytes_of(outputs); }

  Workspace<> workspace;
  FloatMatrix a = skewed();
  Array<float> inputs = device_values<float>(random_reals(a.nnz() * width, 1, 1));
  Array<float> outputs = poisoned<float>(7 * a.nnz() * width);
};

struct PlannedMessages : Graph {
  void run(const Exec& exec) {
    const Block x = input();
    const Block z = output(3, a.nnz());
    aggregate(exec, Reduction::max, a, x, output(0), workspace);
    aggregate_grad(exec, Reduction::max, a, x, output(0), x, output(1),
                   {WeightsGrad(FloatMatrix(a.pattern(), vector(2, a.nnz()))), plan, workspace});
    pairwise(exec, Pairwise::product, a.pattern(), x, x, z, workspace);
    pairwise_grad(exec, Pairwise::sum, a.pattern(), x, x, z, output(4), output(5),
                  {plan, workspace});
    aggregate_grad(exec, Reduction::mean, a.pattern(), x, x, x, output(6), {plan, workspace});
  }
  ColumnPlan<> plan;
};

struct PlannedValues : Graph {
  void run(const Exec& exec) {
    const FloatMatrix b(a.pattern(), vector(0, a.nnz()));
    const auto x = slice(inputs, 0, nodes);
    map_values(exec, a, Doubled{}, b);
    multiply(exec, b, a, b, workspace);
    add_diagonal(exec, x, b, {BadIndex::ignore, workspace});
    scale_rows_and_columns(exec, x, b, x, b);
    diagonal(exec, b, vector(1), workspace);
    reduce_values(exec, Reduction::min, Each::column, b, vector(2), {plan, workspace});
    scale_rows_and_columns_grad(exec, x, a, x, b, vector(3), vector(4), {plan, workspace});
    reduce_values_grad(exec, Reduction::min, Each::column, b, vector(2), x, b, {plan, workspace});
  }
  ColumnPlan<> plan;
};

struct PlannedEdgeAttention : Graph {
  void run(const Exec& exec) {
    const Block x = input();
    const EdgeFeatures edges(input(a.nnz(), 3), input(width, 3));
    const AttentionDropout dropout(0.25, 1);
    attention(exec, a.pattern(), x, x, x, output(0), vector(1), {edges, dropout, plan, workspace});
    attention_grad(exec, a.pattern(), x, x, x, output(0), vector(1), x, output(2), output(3),
                   output(4),
                   {edges, dropout, EdgeFeaturesGrad(output(5, a.nnz(), 3), output(6, width, 3)),
                    plan, workspace});
  }
  AttentionPlan<> plan;
};

const RegisterFamily<PlannedMessages> graph_messages("messages");
const RegisterFamily<PlannedValues> graph_values("values");
const RegisterFamily<PlannedEdgeAttention> edge_attention("attention with edge features");

TEST(Pipeline, SamplesAnUndirectedSubgraphWithItsEdgeFeatures) {
  const auto a = device_csr(Csr{{3, 3}, {0, 2, 3, 3}, {1, 2, 2}, {5, 0, 7}});
  Array<int> sources;
  auto features = device_values<float>({50, 0, 70});
  const auto follow = [&](const FloatMatrix& result) {
    features = gather(Exec(), features, sources, 0);
    return result;
  };
  const RecordSources record(sources);
  FloatMatrix b = follow(drop_zeros(Exec(), a, record));
  b = follow(symmetrize(Exec(), Reduction::max, b, record));
  b = follow(subgraph(Exec(), b, to_device<int>(Indices{2, 1, 0}), record));
  expect_equal(host_csr(b), Csr{{3, 3}, {0, 1, 3, 4}, {1, 0, 2, 1}, {7, 7, 5, 5}});
  expect_values(host_values(features), {70, 70, 50, 50});
}

}  // namespace
}  // namespace lacuna::test::graph_calls
