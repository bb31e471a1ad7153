// aggregate and pairwise, against the reference and against differences.

#include "blas/operands.hpp"
#include "reference/graph.hpp"
#include "support/gradients.hpp"

#include <lacuna/graph/aggregate.hpp>
#include <lacuna/graph/pairwise.hpp>

#include <cmath>

namespace lacuna::test::messages {
namespace {

using reference::Aggregation;
using reference::AggregationResults;
using reference::Pairing;
using reference::PairingResults;

constexpr Reduction reductions[] = {Reduction::sum, Reduction::mean, Reduction::max,
                                    Reduction::min};
constexpr Pairwise pairings[] = {Pairwise::sum, Pairwise::difference, Pairwise::product};

enum class Form { plain, weighted, vector_weighted, per_entry, weighted_per_entry };
constexpr Form forms[] = {Form::plain, Form::weighted, Form::vector_weighted, Form::per_entry,
                          Form::weighted_per_entry};

struct Sizes {
  std::int64_t width;
  std::int64_t heads = 1;
  /// For a single pattern.
  std::int64_t copies = 1;

  DenseOperand of_lines(const Csr& a, std::int64_t lines, unsigned seed) const {
    return random_operand(a.shape.batch() == 1 ? copies : a.shape.batch(), lines, heads, width,
                          seed);
  }
  DenseOperand of_entries(const Csr& a, unsigned seed) const {
    return random_operand(a.shape.batch() == 1 ? copies : 1, a.nnz(), heads, width, seed);
  }
};

Aggregation aggregation(Reduction reduction, Form form, const Csr& a, const Sizes& sizes) {
  const bool is_per_entry = form == Form::per_entry || form == Form::weighted_per_entry;
  return {reduction,
          a,
          form == Form::weighted || form == Form::weighted_per_entry,
          is_per_entry,
          is_per_entry ? sizes.of_entries(a, 1) : sizes.of_lines(a, a.shape.cols(), 1),
          form == Form::vector_weighted ? std::optional(sizes.of_entries(a, 2)) : std::nullopt,
          sizes.of_lines(a, a.shape.rows(), 3)};
}

Pairing pairing(Pairwise kind, const Csr& a, const Sizes& sizes) {
  return {kind == Pairwise::difference ? -1.0 : 1.0,
          kind == Pairwise::product,
          a,
          sizes.of_lines(a, a.shape.rows(), 1),
          sizes.of_lines(a, a.shape.cols(), 2),
          sizes.of_entries(a, 3)};
}

template <class Scalar>
DeviceOperand<Scalar> blank(DenseOperand like, Layout layout) {
  like.values.assign(like.size(), double{poison});
  return {like, layout};
}

template <class Scalar, class Backend = void>
AggregationResults run_aggregate(const Aggregation& given, Layout layout) {
  const auto a = device_csr<CsrMatrix<Scalar>>(given.a);
  const auto da = poisoned_like(a);
  const DenseOperand vectors = given.vector_weights.value_or(DenseOperand{1, 1, 1, 1, {0}});
  const DeviceOperand<Scalar> x(given.x, layout);
  const DeviceOperand<Scalar> e(vectors, layout);
  const DeviceOperand<Scalar> dy(given.dy, layout);
  const auto y = blank<Scalar>(given.dy, layout);
  const auto dx = blank<Scalar>(given.x, layout);
  const auto de = blank<Scalar>(vectors, layout);
  const bool has_vectors = given.vector_weights.has_value();
  const Messages from = given.is_per_entry ? Messages::per_entry : Messages::per_column;
  const auto weights = has_vectors ? VectorWeights(e.matrices()) : VectorWeights<Scalar>();
  const auto run = [&](const auto& sparse) {
    if constexpr (std::is_void_v<Backend>) {
      aggregate(Exec(), given.reduction, sparse, x.matrices(), y.matrices(), {from, weights});
      aggregate_grad(Exec(), given.reduction, sparse, x.matrices(), y.matrices(), dy.matrices(),
                     dx.matrices(),
                     {from, weights,
                      has_vectors ? VectorWeightsGrad(de.matrices()) : VectorWeightsGrad<Scalar>(),
                      has_vectors ? WeightsGrad<CsrMatrix<Scalar>>() : WeightsGrad(da)});
    } else {
      namespace impl = detail::graph;
      using detail::read_tensor, detail::write_tensor;
      const auto inputs = impl::inputs_of(given.reduction, sparse, x.matrices(),
                                          AggregateOptions<Scalar>(from, weights));
      Workspace<> workspace;
      ColumnPlan<> plan;
      impl::run_aggregate<Backend>(Exec(), inputs, write_tensor(y.matrices()), &workspace);
      impl::run_aggregate_grad<Backend>(
          Exec(), inputs,
          {read_tensor(y.matrices()), read_tensor(dy.matrices()), write_tensor(dx.matrices()),
           has_vectors ? std::nullopt : std::optional(da),
           has_vectors ? std::optional(write_tensor(de.matrices())) : std::nullopt},
          &plan, &workspace);
    }
  };
  given.has_weights ? run(a) : run(a.pattern());
  return {y.elements(), dx.elements(), has_vectors ? de.elements() : host_values(da.values())};
}

template <class Scalar>
PairingResults run_pairwise(Pairwise kind, const Pairing& given, Layout layout) {
  const auto pattern = device_csr(given.a).pattern();
  const DeviceOperand<Scalar> x(given.x, layout);
  const DeviceOperand<Scalar> y(given.y, layout);
  const DeviceOperand<Scalar> dz(given.dz, layout);
  const auto z = blank<Scalar>(given.dz, layout);
  const auto dx = blank<Scalar>(given.x, layout);
  const auto dy = blank<Scalar>(given.y, layout);
  pairwise(Exec(), kind, pattern, x.matrices(), y.matrices(), z.matrices());
  pairwise_grad(Exec(), kind, pattern, x.matrices(), y.matrices(), dz.matrices(), dx.matrices(),
                dy.matrices());
  return {z.elements(), dx.elements(), dy.elements()};
}

struct Runner {
  const char* name;
  AggregationResults (*aggregate)(const Aggregation&, Layout);
  PairingResults (*pairwise)(Pairwise, const Pairing&, Layout);
  /// Relative to the magnitudes of the terms.
  double tolerance;
  double highest = inf;
};

/// A share and a result are each rounded to the type, and a long sum of shares many times.
std::vector<Runner> runners(bool with_teams = true) {
  std::vector<Runner> all{{"float", run_aggregate<float>, run_pairwise<float>, 0x1p-14},
                          {"double", run_aggregate<double>, run_pairwise<double>, 0x1p-42},
                          {"half", run_aggregate<half>, run_pairwise<half>, 0x1p-9, 65504},
                          {"bfloat16", run_aggregate<bfloat16>, run_pairwise<bfloat16>, 0x1p-6}};
  if (with_teams && detail::runs_on_host<Exec> && Exec().concurrency() >= 3)
    all.push_back(
        {"teams",
         run_aggregate<float, std::conditional_t<detail::runs_on_host<Exec>, SmallTeam<3>, void>>,
         nullptr, 0x1p-14});
  return all;
}

void expect_near(const Runner& runner, const char* name, const Values& actual,
                 const Values& exact) {
  ASSERT_EQ(actual.size(), exact.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double found = actual[i].real();
    const double wanted = exact[i].real();
    if (found == wanted || (std::isnan(found) && std::isnan(wanted))) continue;
    if (std::isinf(found) && std::abs(wanted) > runner.highest) continue;
    // The share of a very long row is subnormal in half.
    const double least = runner.highest < inf ? 0x1p-16 : 0;
    ASSERT_NEAR(found, wanted, runner.tolerance * exact[i].imag() + least)
        << runner.name << ": " << name << "[" << i << "]";
  }
}

void expect_right(const Aggregation& given, Layout layout = Layout::right) {
  const AggregationResults exact = reference::aggregate(given);
  // Teams of CPU threads are slow to start, and a sum takes the path of a mean.
  for (const Runner& runner : runners(given.reduction != Reduction::sum)) {
    const AggregationResults found = runner.aggregate(given, layout);
    expect_near(runner, "y", found.y, exact.y);
    expect_near(runner, "dx", found.dx, exact.dx);
    expect_near(runner, "the weights' gradient", found.dweights, exact.dweights);
  }
}

void expect_right(Pairwise kind, const Pairing& given, Layout layout = Layout::right) {
  const PairingResults exact = reference::pairwise(given);
  for (const Runner& runner : runners()) {
    if (!runner.pairwise) continue;
    const PairingResults found = runner.pairwise(kind, given, layout);
    expect_near(runner, "z", found.z, exact.z);
    expect_near(runner, "dx", found.dx, exact.dx);
    expect_near(runner, "dy", found.dy, exact.dy);
  }
}

void expect_every_form_right(const Csr& a, const Sizes& sizes, Layout layout = Layout::right) {
  for (const Reduction reduction : reductions) {
    for (const Form form : forms) {
      SCOPED_TRACE(detail::concat("reduction ", static_cast<int>(reduction), ", form ",
                                  static_cast<int>(form)));
      expect_right(aggregation(reduction, form, a, sizes), layout);
    }
  }
  for (const Pairwise kind : pairings) expect_right(kind, pairing(kind, a, sizes), layout);
}

TEST(Messages, AreRightForEveryShapeOfRows) {
  int turn = 0;
  for (const auto& [name, a] : narrow_samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    if (a.shape.cols() > 1 << 21) continue;
    const Sizes sizes{a.nnz() + a.shape.cols() > 100000 ? 1 : 4};
    for (const Reduction reduction : {Reduction::mean, Reduction::min})
      expect_right(aggregation(reduction, forms[++turn % 5], a, sizes));
    expect_right(pairings[turn % 3], pairing(pairings[turn % 3], a, sizes));
  }
}

TEST(Messages, AreRightInRowsAndColumnsThatTilesCut) {
  expect_every_form_right(arrow(detail::tiles_for<Memory>.capacity + 500), {2});
}

TEST(Messages, AreRightAtEveryWidth) {
  for (const int width : {0, 1, 3, 8, 19, 64, 72, 270}) {
    SCOPED_TRACE(width);
    expect_every_form_right(random_sparse({9, 40}, 0.5, 1), {width});
  }
}

TEST(Messages, AreRightForHeadsMembersAndLayouts) {
  for (const Layout layout : operand_layouts) {
    expect_every_form_right(random_sparse({3, 6, 9}, 0.3, 1, 2), {8, 2}, layout);
    expect_every_form_right(random_sparse({7, 5}, 0.3, 2), {20, 3, 2}, layout);
  }
  expect_every_form_right(random_sparse({7, 5}, 0.3, 2), {4, 0});
  expect_every_form_right(random_sparse({7, 5}, 0.3, 2), {4, 2, 0});
}

TEST(Aggregate, TellsAnEmptyRowFromInfinitiesAndPassesNaNOn) {
  const Csr a{{4, 4}, {0, 0, 2, 4, 6}, {0, 0, 1, 2, 0, 3}, Values(6, 1)};
  Aggregation given = aggregation(Reduction::max, Form::plain, a, {1});
  given.x.values = {-inf, not_a_number, 5, -7};
  given.dy.values = {1, 2, 4, 8};
  for (const Runner& runner : runners()) {
    given.reduction = Reduction::max;
    const AggregationResults found = runner.aggregate(given, Layout::right);
    expect_values(found.y, {0, -inf, not_a_number, -7});
    expect_values(found.dx, {2, 4, 0, 8});
    given.reduction = Reduction::min;
    expect_values(runner.aggregate(given, Layout::right).y, {0, -inf, not_a_number, -inf});
  }
}

/// Without ties.
void randomise(Values& values, unsigned seed) {
  values = random_reals(size_of(values), 1, seed);
  for (Value& value : values) value = value.real();
}

TEST(AggregateGrad, MatchesFiniteDifferences) {
  for (const Reduction reduction : reductions) {
    for (const Form form : forms) {
      Aggregation given = aggregation(reduction, form, random_sparse({4, 5}, 0.5, 1), {2, 2});
      Values& weights = given.vector_weights ? given.vector_weights->values : given.a.values;
      randomise(given.x.values, 1);
      randomise(weights, 2);
      randomise(given.dy.values, 3);
      const auto y = [&] { return run_aggregate<double>(given, Layout::right).y; };
      const AggregationResults found = run_aggregate<double>(given, Layout::right);
      expect_gradient(given.x.values, found.dx, y, given.dy.values);
      if (given.has_weights || given.vector_weights)
        expect_gradient(weights, found.dweights, y, given.dy.values);
    }
  }
}

TEST(PairwiseGrad, MatchesFiniteDifferences) {
  for (const Pairwise kind : pairings) {
    Pairing given = pairing(kind, random_sparse({2, 3, 4}, 0.5, 1), {2});
    const auto z = [&] { return run_pairwise<double>(kind, given, Layout::right).z; };
    const PairingResults found = run_pairwise<double>(kind, given, Layout::right);
    expect_gradient(given.x.values, found.dx, z, given.dz.values);
    expect_gradient(given.y.values, found.dy, z, given.dz.values);
  }
}

using Rows = Kokkos::View<float**, Kokkos::LayoutRight, Memory>;

TEST(Messages, AllocateResultsWithTheAxesOfTheirInputs) {
  const auto single = device_csr(Csr{{2, 3}, {0, 1, 3}, {2, 0, 1}, {2, 3, 4}});
  const auto numbers = device_values<float>({1, 2, 3, 4, 5, 6});
  const Rows x(numbers.data(), 3, 2);
  expect_values(host_values(aggregate(Exec(), Reduction::mean, single, x)), {10, 12, 7.5, 11});
  expect_values(
      host_values(aggregate(Exec(), Reduction::max, single.pattern(), x, Messages::per_entry)),
      {1, 2, 5, 6});
  expect_values(host_values(pairwise(Exec(), Pairwise::difference, single.pattern(),
                                     Rows(numbers.data(), 2, 2), x)),
                {-4, -4, 2, 2, 0, 0});

  // The entries of a batch are listed one member after another.
  const auto batch = device_csr(Csr{{3, 1, 1}, {0, 1, 1, 2}, {0, 0}, {1, 1}}).pattern();
  const Kokkos::View<float***, Kokkos::LayoutRight, Memory> nodes(numbers.data(), 3, 1, 2);
  const auto edges = pairwise(Exec(), Pairwise::product, batch, nodes, nodes);
  EXPECT_EQ(detail::axes_of(edges).to_string(), "[1, 2, 2]");
  expect_values(host_values(aggregate(Exec(), Reduction::sum, batch, edges, Messages::per_entry)),
                {1, 4, 0, 0, 25, 36});
}

TEST(Messages, RefuseBadArgumentsAndLeaveTheOutputsAlone) {
  const auto a = device_csr(random_sparse({3, 4}, 0.6, 1));
  const auto memory = poisoned<float>(64);
  const Rows x("x", 4, 2);
  const Rows e("e", a.nnz(), 2);
  const Rows rows("rows", 3, 2);
  const Rows y(memory.data(), 3, 2);
  const Rows dx(memory.data() + 8, 4, 2);
  const auto refuses = [&](const std::string& text, const std::function<void()>& call) {
    expect_refusal(text, call);
    expect_untouched(memory);
  };
  const Exec exec;
  constexpr Reduction sum = Reduction::sum;
  refuses("ArgumentError: lacuna::aggregate: the reduction must be sum, mean, max or min",
          [&] { aggregate(exec, Reduction::product, a, x, y); });
  refuses("ShapeError: lacuna::aggregate: x has 3 rows but must have 4",
          [&] { aggregate(exec, sum, a, rows, y); });
  refuses("ShapeError: lacuna::aggregate: y has 1 features but must have 2",
          [&] { aggregate(exec, sum, a, x, Rows(memory.data(), 3, 1)); });
  refuses("ShapeError: lacuna::aggregate: a has 2 value sets but must have 1",
          [&] { aggregate(exec, sum, FloatMatrix(exec, a.pattern(), 2), x, y); });
  refuses("ArgumentError: lacuna::aggregate: y must not overlap x",
          [&] { aggregate(exec, sum, a, Rows(memory.data(), 4, 2), y); });
  refuses("ArgumentError: lacuna::aggregate: VectorWeights go with a pattern",
          [&] { aggregate(exec, sum, a, x, y, VectorWeights(e)); });
  refuses("ArgumentError: lacuna::aggregate_grad: WeightsGrad must not overlap a",
          [&] { aggregate_grad(exec, sum, a, x, rows, rows, dx, WeightsGrad(a)); });
  refuses("ArgumentError: lacuna::aggregate_grad: VectorWeightsGrad goes with VectorWeights",
          [&] { aggregate_grad(exec, sum, a, x, rows, rows, dx, VectorWeightsGrad(e)); });
  refuses("ShapeError: lacuna::pairwise: z has 3 rows but must have",
          [&] { pairwise(exec, Pairwise::sum, a.pattern(), rows, x, y); });
  refuses("ArgumentError: lacuna::pairwise_grad: dy must not overlap dx", [&] {
    pairwise_grad(exec, Pairwise::sum, a.pattern(), rows, x, e, y, Rows(memory.data() + 4, 4, 2));
  });
  ColumnPlan<> plan;
  aggregate_grad(exec, sum, a, x, rows, rows, Rows("dx", 4, 2), plan);
  refuses("ArgumentError: lacuna::aggregate_grad: plan was made for other inputs", [&] {
    aggregate_grad(exec, sum, device_csr(random_sparse({3, 4}, 0.6, 1)), x, rows, rows, dx, plan);
  });
}

TEST(Aggregate, StoresNothingForAnEntry) {
  const auto a = device_csr(stencil(16));
  const Rows x("x", a.shape().cols(), 32);
  const Rows y("y", a.shape().rows(), 32);
  for (const Reduction reduction : reductions) {
    Workspace<> workspace;
    aggregate(Exec(), reduction, a, x, y, workspace);
    EXPECT_LT(workspace.capacity(), static_cast<std::size_t>(a.nnz()));
  }
}

}  // namespace
}  // namespace lacuna::test::messages
