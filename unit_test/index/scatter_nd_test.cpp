#include <lacuna/index/scatter_nd.hpp>

#include "support/dice.hpp"
#include "support/row_profiles.hpp"
#include "support/tensors.hpp"
#include "support/tool_events.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

namespace lacuna::test::scatter {
namespace {

constexpr Combine every_combine[] = {Combine::update, Combine::add, Combine::subtract, Combine::min,
                                     Combine::max};
constexpr reference::Join joins[] = {reference::second, reference::plus, reference::minus,
                                     reference::minimum, reference::maximum};

struct Layouts {
  Layout updates = Layout::right;
  Layout target = Layout::right;
  Layout indices = Layout::right;
};

template <class TypeParam>
class ScatterNd : public testing::Test {
 protected:
  using Scalar = typename TypeParam::Scalar;
  using Index = typename TypeParam::Index;

  /// Every Combine, by every method that the tuples allow. Bad tuples are recorded.
  template <int IndicesRank, int UpdatesRank, int Rank>
  static void check(const Indices& shape, const IndexTensor& indices, Layouts layouts = {},
                    int batch_dims = 0) {
    SCOPED_TRACE(testing::PrintToString(shape) + " by " + testing::PrintToString(indices.shape));
    const Tensor before = rounded<Scalar>(random_tensor(shape, 1));
    const Tensor updates =
        rounded<Scalar>(random_tensor(reference::listed_shape(shape, indices, batch_dims), 2));
    const DeviceTensor<Scalar> source(updates, layouts.updates);
    const DeviceTensor<Index> tuples(indices, layouts.indices);
    Indices slices = reference::slices_named(shape, indices, batch_dims);
    const auto bad = std::find(slices.begin(), slices.end(), -1);
    const std::int64_t first_bad = bad == slices.end() ? -1 : bad - slices.begin();
    slices.erase(std::remove(slices.begin(), slices.end(), -1), slices.end());
    std::sort(slices.begin(), slices.end());
    const bool distinct = std::adjacent_find(slices.begin(), slices.end()) == slices.end();

    ScatterPlan<> plan;
    Workspace<> workspace;
    for (int kind = 0; kind < (detail::is_complex<Scalar> ? 3 : 5); ++kind) {
      const Tensor expected =
          rounded<Scalar>(reference::scatter_nd(indices, updates, before, joins[kind], batch_dims));
      const auto run = [&](const char* method, SumOrder order, Duplicates duplicates,
                           ScatterPlan<>* planned) {
        SCOPED_TRACE(detail::concat("combine ", kind, ", ", method));
        const DeviceTensor<Scalar> target(before, layouts.target);
        const BadIndexRecord record;
        scatter_nd(
            Exec(), tuples.template view<IndicesRank>(), source.template view<UpdatesRank>(),
            target.template view<Rank>(), every_combine[kind],
            {BatchDims(batch_dims), order, duplicates, planned, record.setting(), workspace});
        expect_values(target.elements(), expected.elements);
        EXPECT_EQ(record.position(), first_bad);
      };
      run("sorted", SumOrder::usual, Duplicates::possible, nullptr);
      run("planned", SumOrder::fixed, Duplicates::possible, &plan);
      run("atomic", SumOrder::any, Duplicates::possible, nullptr);
      if (distinct) run("plain", SumOrder::usual, Duplicates::absent, nullptr);
    }
  }
};

using Covering = testing::Types<Types<float, int>, Types<Kokkos::complex<double>, std::int64_t>,
                                Types<std::int64_t, std::int64_t>, Types<Half, int>
#ifdef LACUNA_FULL_TESTS
                                ,
                                Types<double, unsigned>, Types<Kokkos::complex<double>, int>,
                                Types<Kokkos::complex<float>, std::int64_t>, Types<int, std::size_t>
#endif
                                >;
TYPED_TEST_SUITE(ScatterNd, Covering);

/// Slice `r` gets `lengths[r]` tuples, in order or not.
IndexTensor tuples_with_runs(const Indices& lengths, bool shuffle) {
  Indices rows;
  for (std::int64_t row = 0; row < size_of(lengths); ++row)
    rows.insert(rows.end(), lengths[row], row);
  if (shuffle) std::shuffle(rows.begin(), rows.end(), std::mt19937(5));
  return {{size_of(rows), 1}, rows};
}

TYPED_TEST(ScatterNd, TakesAnyNumberOfDuplicates) {
  bool shuffle = false;
  for (const RowProfile& profile : row_profiles(detail::tiles_for<Memory>)) {
    SCOPED_TRACE(profile.name);
    const IndexTensor indices = tuples_with_runs(profile.lengths, shuffle = !shuffle);
    const std::int64_t rows = size_of(profile.lengths);
    this->template check<2, 1, 1>({rows}, indices);
    if (indices.shape[0] < 30000) this->template check<2, 2, 2>({rows, 6}, indices);
  }
}

TYPED_TEST(ScatterNd, TakesSlicesOfEveryWidth) {
  for (const std::int64_t width : {1, 2, 3, 16, 33, 64}) {
    this->template check<2, 2, 2>({50, width}, tuples_with_runs({1, 0, 700, 3, 40, 300}, true));
    this->template check<2, 2, 2>({300, width}, tuples_with_runs(Indices(290, 1), true));
  }
  this->template check<2, 2, 2>({3, 9001}, tuples_with_runs({1, 0, 3}, true));
}

TYPED_TEST(ScatterNd, TakesAnyLayoutAndSkipsBadTuples) {
  const IndexTensor many = with_bad_tuples(random_tuples({40, 30}, {7, 5}, 3), {7, 5}, 100, 9);
  const IndexTensor distinct =
      with_bad_tuples(tuples_with_runs(Indices(1100, 1), true), {1110}, 7, 9);
  for_layouts([&](Layout updates, Layout target, Layout indices) {
    this->template check<3, 4, 4>({7, 5, 3, 4}, many, {updates, target, indices});
    this->template check<2, 2, 2>({1110, 4}, distinct, {updates, target, indices});
  });
  this->template check<2, 1, 1>({9}, with_bad_tuples(random_tuples({50}, {9}, 3), {9}, 0, 1));
}

TYPED_TEST(ScatterNd, TakesRandomShapes) {
  for_each_seed([&](Dice& dice) {
    const Indices extents{dice.size(20), dice.size(20)};
    const Indices shape{extents[0], extents[1], dice.size(5), dice.size(35)};
    const IndexTensor good = random_tuples({dice.size(20), dice.size(20)}, extents, dice.seed());
    const Layouts layouts{dice.one_of(every_layout), dice.one_of(every_layout),
                          dice.one_of(every_layout)};
    this->template check<3, 4, 4>(shape, with_bad_tuples(good, extents, dice.size(99), 7), layouts);
  });
}

// Ranks are erased before types matter.
using ScatterNdRanks = ScatterNd<Types<float, int>>;

TEST_F(ScatterNdRanks, TakesAnyRankAndDepth) {
  check<1, 0, 2>({4, 5}, {{2}, {3, 1}});
  check<1, 1, 2>({4, 5}, {{1}, {2}});
  check<2, 2, 1>({5}, {{3, 0}, {}});
  const Indices extents{2, 3, 1, 2, 3, 2, 2};
  check<2, 2, 8>({2, 3, 1, 2, 3, 2, 2, 4}, random_tuples({300}, extents, 4));
  check<3, 4, 4>({6, 9, 2, 2}, random_tuples({6, 40}, {9}, 4), {}, 1);
}

struct ScatterNdCalls : testing::Test {
  /// The target after a call.
  Values scatter(const IndexTensor& indices, const Tensor& source, const Tensor& before,
                 Combine combine, const ScatterNdOptions<>& options = {}) {
    const DeviceTensor<float> result(before);
    const DeviceTensor<int> tuples(indices);
    const DeviceTensor<float> values(source);
    scatter_nd(Exec(), tuples.view<2>(), values.view<2>(), result.view<2>(), combine, options);
    return result.elements();
  }

  DeviceTensor<int> twice{IndexTensor{{2, 1}, {1, 1}}};
  DeviceTensor<int> bad{IndexTensor{{3, 2}, {1, 1, 0, 2, -1, 0}}};
  DeviceTensor<float> updates{Tensor{{2, 2}, {1, 2, 3, 4}}};
  DeviceTensor<float> three{Tensor{{3}, {4, 5, 6}}};
  DeviceTensor<float> target{Tensor{{2, 2}, Values(4)}};
};

TEST_F(ScatterNdCalls, SumsDuplicatesOrKeepsTheLast) {
  expect_values(host_values(scatter_nd(Exec(), twice.view<2>(), updates.view<2>(), {2, 2})),
                {0, 0, 4, 6});
  for (const SumOrder order : {SumOrder::fixed, SumOrder::any}) {
    expect_values(scatter({{2, 1}, {1, 1}}, {{2, 2}, {1, 2, 3, 4}}, {{2, 2}, Values(4)},
                          Combine::update, order),
                  {0, 0, 3, 4});
  }
}

TEST_F(ScatterNdCalls, TakesAShapeOfAnyIntegers) {
  const auto rows = twice.view<2>();
  const auto terms = updates.view<2>();
  const std::int64_t array[] = {2, 2};
  for (const auto& sums : {scatter_nd(Exec(), rows, terms, {terms.extent(0), terms.extent(1)}),
                           scatter_nd(Exec(), rows, terms, {2, terms.extent(1)}),
                           scatter_nd(Exec(), rows, terms, array)}) {
    expect_values(host_values(sums), {0, 0, 4, 6});
  }
}

TEST_F(ScatterNdCalls, AddsBothPartsOfComplexNumbers) {
  const DeviceTensor<std::int64_t> zeros(IndexTensor{{2, 1}, {0, 0}});
  const DeviceTensor<Kokkos::complex<float>> terms(Tensor{{2}, {{1, 2}, {3, -5}}});
  for (const SumOrder order : {SumOrder::fixed, SumOrder::any}) {
    expect_values(host_values(scatter_nd(Exec(), zeros.view<2>(), terms.view<1>(), {1}, order)),
                  {{4, -3}});
  }
  const DeviceTensor<Kokkos::complex<float>> one(poisoned_tensor({1}));
  expect_refusal("ArgumentError: lacuna::scatter_nd: combine is min or max", [&] {
    scatter_nd(Exec(), zeros.view<2>(), terms.view<1>(), one.view<1>(), Combine::max);
  });
}

TEST_F(ScatterNdCalls, PropagatesNanInMinAndMax) {
  const IndexTensor rows{{3, 1}, {0, 1, 0}};
  const Tensor source{{3, 3}, {not_a_number, 1, -inf, 2, 2, 2, 3, not_a_number, -inf}};
  const Tensor before{{2, 3}, {0, 0, -inf, not_a_number, inf, 1}};
  for (const SumOrder order : {SumOrder::fixed, SumOrder::any}) {
    expect_values(scatter(rows, source, before, Combine::max, order),
                  {not_a_number, not_a_number, -inf, not_a_number, inf, 2});
    expect_values(scatter(rows, source, before, Combine::min, order),
                  {not_a_number, not_a_number, -inf, not_a_number, 2, 1});
  }
}

TEST_F(ScatterNdCalls, AddsIntegersExactlyAndWraps) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const DeviceTensor<std::int64_t> rows(IndexTensor{{5, 1}, {0, 1, 0, 1, 0}});
  const auto terms = to_device<std::int64_t>(Indices{most, most, 5, 1, -6});
  for (const SumOrder order : {SumOrder::fixed, SumOrder::any}) {
    expect_indices(host_indices(scatter_nd(Exec(), rows.view<2>(), terms, {2}, order)),
                   {most - 1, -most - 1});
  }
}

TEST_F(ScatterNdCalls, GivesTheSameBitsEveryRunWithAPlanOrWithout) {
  for (const std::int64_t width : {1, 12}) {
    const DeviceTensor<int> rows(tuples_with_runs({20000, 3, 0, 9000, 100}, true));
    const Tensor terms{{29103, width}, random_reals(29103 * width, 1e4, 6)};
    const DeviceTensor<float> aligned(terms);
    const DeviceTensor<float> padded(terms, Layout::padded);
    ScatterPlan<> plan;
    const auto first = scatter_nd(Exec(), rows.view<2>(), aligned.view<2>(), {5, width});
    for (int run = 0; run < 3; ++run) {
      expect_same_bits(scatter_nd(Exec(), rows.view<2>(), padded.view<2>(), {5, width}), first);
      expect_same_bits(scatter_nd(Exec(), rows.view<2>(), aligned.view<2>(), {5, width}, plan),
                       first);
    }
  }
}

TEST_F(ScatterNdCalls, LeavesTheTargetUntouchedOnABadIndex) {
  const char* error =
      "IndexError at 1: lacuna::scatter_nd: indices[1] is (0, 2), outside extents [2, 2]";
  const auto call = [&](Combine combine, const ScatterNdOptions<>& options) {
    scatter_nd(Exec(), bad.view<2>(), three.view<1>(), target.view<2>(), combine, options);
  };
  ScatterPlan<> plan;
  for (const Combine combine : every_combine) {
    for (const auto& options :
         std::vector<ScatterNdOptions<>>{{}, SumOrder::any, Duplicates::absent, plan}) {
      expect_refusal(error, [&] { call(combine, options); });
    }
  }
  expect_refusal("ArgumentError: lacuna::RecordBadIndex: its View is not allocated",
                 [&] { call(Combine::add, RecordBadIndex(Kokkos::View<std::int64_t, Memory>())); });
  EXPECT_FALSE(plan.is_ready());
  expect_values(target.elements(), Values(4));

  call(Combine::add, {plan, BadIndex::ignore});
  expect_refusal(error, [&] { call(Combine::add, plan); });
  expect_values(target.elements(), {0, 0, 0, 4});
}

TEST_F(ScatterNdCalls, KeepsAPlanForItsOwnIndices) {
  ScatterPlan<> plan;
  const DeviceTensor<float> scalars(Tensor{{2}, {1, 2}});
  const DeviceTensor<int> twin(IndexTensor{{2, 1}, {1, 1}});
  const auto call = [&](const DeviceTensor<int>& rows, std::int64_t extent) {
    return host_values(scatter_nd(Exec(), rows.view<2>(), scalars.view<1>(), {extent}, plan));
  };
  scatter_nd(Exec(), twice.view<2>(), updates.view<2>(), target.view<2>(), Combine::update, plan);
  expect_values(call(twice, 2), {0, 3});
  const char* error = "ArgumentError: lacuna::scatter_nd: plan was made for other inputs";
  expect_refusal(error, [&] { call(twin, 2); });
  expect_refusal(error, [&] { call(twice, 3); });
  plan.reset();
  expect_values(call(twin, 3), {0, 3, 0});
  const ScatterPlan<> moved = std::move(plan);
  EXPECT_TRUE(moved.is_ready());
  expect_values(call(twice, 2), {0, 3});
}

// An axis of stride 0 makes the numbers of the slices large without memory to match. The public
// call refuses such a target.
TEST_F(ScatterNdCalls, SortsSlicesWhoseNumbersNeed64Bits) {
  constexpr std::int64_t far = std::int64_t{1} << 40;
  const auto memory = device_values<double>({10, 20});
  const Kokkos::View<double**, Kokkos::LayoutStride, Memory> wide(
      memory.data(), Kokkos::LayoutStride(2, 1, far, 0));
  const DeviceTensor<std::int64_t> tuples(IndexTensor{{4, 2}, {1, 9, 0, 9, 1, 9, 0, far}});
  const auto terms = device_values<double>({1, 2, 4, 8});
  const auto indices = detail::read_tensor(tuples.view<2>());
  const detail::Indexing indexing("scatter_nd", "target", detail::axes_of(wide), indices.axes, {});
  const Exec exec;
  detail::Arena<Exec, Memory> arena(exec, nullptr);
  auto groups = detail::group_tuples(arena, indexing, indices.data, {}, detail::Runs::bounded);
  detail::combine_sorted(arena, indexing, groups, detail::read_tensor(terms),
                         detail::write_tensor(wide), detail::AddToTarget<double>{{}, false});
  expect_values(host_values(memory), {12, 25});
  detail::update_sorted<void>(exec, indexing, groups, detail::read_tensor(terms),
                              detail::write_tensor(wide));
  expect_values(host_values(memory), {2, 4});
}

TEST_F(ScatterNdCalls, RefusesWrongShapesAndOverlap) {
  const auto rows = twice.view<2>();
  const auto source = updates.view<2>();
  expect_refusal("ShapeError: lacuna::scatter_nd: updates is [3] but must be [2, 2]", [&] {
    scatter_nd(Exec(), rows, three.view<1>(), target.view<2>(), Combine::add);
  });
  expect_refusal("ShapeError: lacuna::scatter_nd: indices has tuples of depth 2 but target has 1",
                 [&] { (void)scatter_nd(Exec(), bad.view<2>(), three.view<1>(), {4}); });
  expect_refusal("ShapeError: lacuna::scatter_nd: target is [0, 2], which is empty", [&] {
    (void)scatter_nd(Exec(), rows, source, {0, 2});
  });
  expect_refusal("ShapeError: lacuna::scatter_nd: shape [-1, 2] has a negative extent", [&] {
    (void)scatter_nd(Exec(), rows, source, {-1, 2});
  });
  expect_refusal("OverflowError: lacuna::scatter_nd: shape", [&] {
    (void)scatter_nd(Exec(), rows, source, {std::int64_t{1} << 62, 2});
  });
  expect_refusal("ArgumentError: lacuna::scatter_nd: target must not overlap updates",
                 [&] { scatter_nd(Exec(), rows, source, source, Combine::add); });
  const auto refuses = [&](const std::string& text, float* data, const Indices& layout,
                           const ScatterNdOptions<>& options = {}) {
    expect_refusal("ArgumentError: lacuna::scatter_nd: " + text, [&] {
      scatter_nd(Exec(), rows, source, with_strides<float**>(data, layout), Combine::add, options);
    });
  };
  float* const memory = target.view<2>().data();
  refuses("target must not overlap indices", floats_over(rows, 0).data(), {2, 2, 2, 1});
  refuses("target has stride 0", memory, {2, 0, 2, 1});
  refuses("target may overlap itself", memory, {2, 1, 2, 1});
  refuses("the View of RecordBadIndex must not overlap updates", memory, {2, 2, 2, 1},
          record_over(source));
  expect_values(target.elements(), Values(4));
}

TEST_F(ScatterNdCalls, TakesEmptyIndicesOfRank1AsNoTuples) {
  const Array<int> none("test::indices", 0);
  const Array<float> nothing("test::updates", 0);
  const Tensor before = real_parts(random_tensor({4, 3}, 1));
  const DeviceTensor<float> table(before);
  const DeviceTensor<float> no_rows(random_tensor({0, 3}, 1));
  const BadIndexRecord record;
  ScatterPlan<> plan;
  for (const ScatterNdOptions<>& options :
       {ScatterNdOptions<>{}, ScatterNdOptions<>{SumOrder::any}, ScatterNdOptions<>{plan},
        ScatterNdOptions<>{record.setting()}}) {
    for (const Combine combine : every_combine) {
      scatter_nd(Exec(), none, nothing, table.view<2>(), combine, options);
      scatter_nd(Exec(), none, no_rows.view<2>(), table.view<2>(), combine, options);
    }
  }
  expect_values(table.elements(), before.elements);
  EXPECT_EQ(record.position(), -1);
  expect_values(host_values(scatter_nd(Exec(), none, nothing, {4})), Values(4));
  EXPECT_EQ(scatter_nd(Exec(), none, nothing, {0}).size(), 0U);

  // With updates they are one tuple of depth 0, which is not what the plan was made for.
  const DeviceTensor<float> whole(Tensor{{4, 3}, Values(12, 5)});
  expect_refusal("ArgumentError: lacuna::scatter_nd: plan was made for other inputs", [&] {
    scatter_nd(Exec(), none, whole.view<2>(), table.view<2>(), Combine::update, plan);
  });
  scatter_nd(Exec(), none, whole.view<2>(), table.view<2>(), Combine::update);
  expect_values(table.elements(), Values(12, 5));
}

TEST_F(ScatterNdCalls, AllocatesNothingOnceWarmAndSortsOnceWithAPlan) {
  const DeviceTensor<int> rows(tuples_with_runs({30000, 1, 5}, true));
  const DeviceTensor<float> source(random_tensor({30006, 2}, 7));
  const DeviceTensor<float> result(random_tensor({3, 2}, 8));
  ScatterPlan<> plan;
  Workspace<> workspace;
  const auto call = [&](Combine combine, const ScatterNdOptions<>& options) {
    scatter_nd(Exec(), rows.view<2>(), source.view<2>(), result.view<2>(), combine, options);
  };
  for (const Combine combine : every_combine) {
    expect_tidy("scatter_nd", [&] { call(combine, workspace); });
    expect_tidy("scatter_nd", [&] { call(combine, {workspace, SumOrder::any}); });
    expect_tidy("scatter_nd", [&] { call(combine, {workspace, plan}); });
  }
  for (const auto& kernel : events_of([&] { call(Combine::add, {workspace, plan}); }).kernels) {
    EXPECT_EQ(kernel.rfind("lacuna::scatter_nd::combine", 0), 0U) << kernel;
  }
}

}  // namespace
}  // namespace lacuna::test::scatter
