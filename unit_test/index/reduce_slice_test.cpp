#include <lacuna/index/reduce_slice.hpp>

#include "support/dice.hpp"
#include "support/row_profiles.hpp"
#include "support/tensors.hpp"
#include "support/tool_events.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace lacuna::test::reduction {
namespace {

template <Reduction Chosen, class Scalar, class Index>
struct Case : Types<Scalar, Index> {
  static constexpr Reduction kind = Chosen;
};

IndexTensor boundaries(const Indices& list) { return {{size_of(list)}, list}; }
IndexTensor ranges(const Indices& pairs) { return {{size_of(pairs) / 2, 2}, pairs}; }

/// Overlapping and unordered; some are reversed, and some begin or end beyond the axis.
IndexTensor random_ranges(std::int64_t count, std::int64_t extent) {
  return ranges(random_between(2 * count, 0, extent + extent / 4 + 1, 9));
}

/// Integers whose totals are exact in any order. Extremes tie now and then in a slice of any
/// length.
Tensor exact_input(Reduction kind, const Indices& shape, std::int64_t extent, bool is_complex) {
  if (kind == Reduction::sum) return random_tensor(shape, 1);
  const std::int64_t count = reference::product(shape);
  const std::int64_t bound = std::clamp<std::int64_t>(extent / 8, 2, 1000);
  const Indices numbers = random_between(count, -bound, bound, 1);
  Tensor x{shape, Values(numbers.begin(), numbers.end())};
  if (kind != Reduction::product) return x;
  const Value units[] = {1, -1, {0, 1}, {0, -1}};
  for (std::int64_t i = 0; i < count; ++i) {
    x.elements[i] = units[(numbers[i] + bound) % (is_complex ? 4 : 2)];
    if (i % (count / 9 + 1) == 0) x.elements[i] *= 2;
  }
  return x;
}

template <class TypeParam>
class ReduceSlice : public testing::Test {
 protected:
  using Scalar = typename TypeParam::Scalar;
  using Index = typename TypeParam::Index;
  static constexpr Reduction kind = TypeParam::kind;
  static constexpr bool has_gradient = kind != Reduction::product && !std::is_integral_v<Scalar>;

  static Tensor expected_result(const Tensor& x, const IndexTensor& slices, int axis) {
    using Limits = std::numeric_limits<std::conditional_t<std::is_integral_v<Scalar>, Scalar, int>>;
    const double top = std::is_integral_v<Scalar> ? static_cast<double>(Limits::max()) : inf;
    const double bottom = std::is_integral_v<Scalar> ? static_cast<double>(Limits::min()) : -inf;
    const reference::Join joins[] = {reference::plus, reference::times, reference::maximum,
                                     reference::minimum};
    const double identities[] = {0, 1, bottom, top};
    const Tensor y = reference::reduce_slice(x, slices, axis, joins[static_cast<int>(kind)],
                                             identities[static_cast<int>(kind)]);
    return std::is_integral_v<Scalar> ? y : rounded<Scalar>(y);
  }

  /// Without a plan and with one, forwards and backwards.
  template <int Rank, int SlicesRank>
  static void check(const Indices& shape, const IndexTensor& slices, int axis,
                    Layout x_layout = Layout::right, Layout y_layout = Layout::right,
                    Layout slices_layout = Layout::right) {
    SCOPED_TRACE(testing::PrintToString(shape) + detail::concat(" along ", axis, " by ") +
                 testing::PrintToString(slices.shape));
    const Tensor x =
        rounded<Scalar>(exact_input(kind, shape, shape[axis], detail::is_complex<Scalar>));
    const Tensor y = expected_result(x, slices, axis);
    const DeviceTensor<Scalar> input(x, x_layout);
    const DeviceTensor<Index> list(slices, slices_layout);
    SlicePlan<> plan;
    for (SlicePlan<>* planned : {static_cast<SlicePlan<>*>(nullptr), &plan}) {
      const DeviceTensor<Scalar> output(poisoned_tensor(y.shape), y_layout);
      reduce_slice<kind>(Exec(), input.template view<Rank>(), list.template view<SlicesRank>(),
                         planned ? axis - Rank : axis, output.template view<Rank>(), planned);
      expect_values(output.elements(), y.elements);
      if constexpr (has_gradient) {
        const auto [dy, dx] = gradients(x, slices, axis, y);
        const DeviceTensor<Scalar> incoming(dy, y_layout);
        const DeviceTensor<Scalar> outgoing(poisoned_tensor(shape), planned ? x_layout : y_layout);
        reduce_slice_grad<kind>(
            Exec(), input.template view<Rank>(), list.template view<SlicesRank>(), axis,
            incoming.template view<Rank>(), outgoing.template view<Rank>(), planned);
        expect_values(outgoing.elements(), rounded<Scalar>(dx).elements);
      }
    }
  }

  /// A `dy` that its ties divide exactly, and its `dx`.
  static std::pair<Tensor, Tensor> gradients(const Tensor& x, const IndexTensor& slices, int axis,
                                             const Tensor& y) {
    Tensor dy = rounded<Scalar>(random_tensor(y.shape, 2));
    if (kind == Reduction::sum) return {dy, reference::slice_sum_grad(x.shape, slices, axis, dy)};
    const Indices ties = reference::count_ties(x, slices, axis, y);
    for (std::size_t s = 0; s < ties.size(); ++s) {
      dy.elements[s] = std::trunc(dy.elements[s].real() / 3) * static_cast<double>(ties[s]);
    }
    return {dy, reference::slice_extreme_grad(x, slices, axis, y, dy)};
  }
};

using Complex = Kokkos::complex<double>;

template <class... Scalars>
using InEveryWay =
    testing::Types<Case<Reduction::sum, Scalars, int>..., Case<Reduction::product, Scalars, int>...,
                   Case<Reduction::max, Scalars, std::int64_t>...,
                   Case<Reduction::min, Scalars, std::size_t>...,
                   Case<Reduction::sum, Complex, unsigned>, Case<Reduction::product, Complex, int>,
                   Case<Reduction::sum, Kokkos::complex<float>, std::int64_t>>;
#ifdef LACUNA_FULL_TESTS
using Covering = InEveryWay<float, double, Half, int, std::int64_t>;
#else
using Covering =
    testing::Types<Case<Reduction::sum, float, int>, Case<Reduction::max, float, int>,
                   Case<Reduction::min, Half, int>, Case<Reduction::product, Complex, std::int64_t>,
                   Case<Reduction::min, int, std::int64_t>>;
#endif
TYPED_TEST_SUITE(ReduceSlice, Covering);

TYPED_TEST(ReduceSlice, TakesSlicesOfAnyLength) {
  for (const RowProfile& profile : row_profiles(detail::tiles_for<Memory>)) {
    SCOPED_TRACE(profile.name);
    Indices offsets = profile.offsets();
    const std::int64_t extent = offsets.back();
    this->template check<1, 1>({extent}, boundaries(offsets), 0);
    if (extent > 30000) continue;
    this->template check<2, 1>({3, extent}, boundaries(offsets), 1);
    this->template check<2, 1>({extent, 5}, boundaries(offsets), 0);
    for (auto& offset : offsets) offset += 2;
    this->template check<1, 1>({extent + 3}, boundaries(offsets), 0);
  }
}

TYPED_TEST(ReduceSlice, TakesRangesThatOverlapAndAreClamped) {
  this->template check<1, 2>({20000}, random_ranges(60, 20000), 0);
  this->template check<1, 2>({9}, random_ranges(30000, 9), 0);
  this->template check<2, 2>({2, 900}, random_ranges(50, 900), 1);
  this->template check<1, 2>({10}, ranges({1, 3, 3, 4, 7, 9}), 0);
  this->template check<1, 1>({500}, boundaries(random_between(200, 0, 600, 3)), 0);
  this->template check<1, 1>({700}, boundaries({0, 100, 650}), 0);
  this->template check<1, 1>({700}, boundaries({0, 100, 701}), 0);
}

TYPED_TEST(ReduceSlice, TakesAnyInnerAndOuterExtent) {
  for (const std::int64_t width : {1, 2, 3, 16, 33, 64}) {
    this->template check<2, 1>({900, width}, boundaries({0, 1, 1, 4, 700, 900}), 0);
    this->template check<2, 2>({300, width}, random_ranges(20, 300), 0);
  }
  this->template check<2, 2>({5, 9001}, random_ranges(4, 5), 0);
  this->template check<2, 2>({9001, 5}, random_ranges(4, 5), 1);
  this->template check<3, 2>({700, 6, 4}, random_ranges(4, 6), 1);
}

TYPED_TEST(ReduceSlice, TakesAnyAxisOfAnyLayout) {
  for_layouts([&](Layout x, Layout y, Layout slices) {
    for (int axis = 0; axis < 3; ++axis) {
      Indices shape{3, 4, 3};
      shape[axis] = 600;
      this->template check<3, 1>(shape, boundaries({0, 7, 7, 590, 600}), axis, x, y, slices);
      this->template check<3, 2>(shape, random_ranges(5, 600), axis, x, y, slices);
    }
  });
  this->template check<8, 2>({2, 3, 1, 5, 2, 2, 3, 2}, random_ranges(4, 5), 3, Layout::scattered);
}

TYPED_TEST(ReduceSlice, TakesRandomShapes) {
  for_each_seed([&](Dice& dice) {
    const Indices shape{dice.size(200), dice.size(200)};
    const int axis = dice.between(0, 1);
    const IndexTensor slices = random_ranges(dice.size(20), shape[axis]);
    const Layout x_layout = dice.one_of(every_layout);
    this->template check<2, 2>(shape, slices, axis, x_layout, dice.one_of(every_layout));
  });
}

TYPED_TEST(ReduceSlice, TakesEmptyArguments) {
  this->template check<2, 2>({0, 3}, ranges({0, 0, 0, 4}), 0);
  this->template check<2, 2>({0, 3}, ranges({0, 2, 1, 4}), 1);
  this->template check<2, 2>({4, 3}, ranges({}), 0);
  this->template check<1, 1>({4}, boundaries({}), 0);
  this->template check<1, 1>({4}, boundaries({2}), 0);
}

struct ReduceSliceCalls : testing::Test {
  DeviceTensor<float> x{Tensor{{3}, {5, not_a_number, 1}}};
  DeviceTensor<int> good{ranges({0, 1, 2, 1, 0, 3, 2, 9})};
  DeviceTensor<int> bad{ranges({0, 1, 2, -1, -2, 3, -1, -1})};
  DeviceTensor<float> y{poisoned_tensor({4})};
};

TEST_F(ReduceSliceCalls, PropagatesNanAndGivesInfinityForNothing) {
  expect_values(host_values(reduce_slice<Reduction::max>(Exec(), x.view<1>(), good.view<2>(), 0)),
                {5, -inf, not_a_number, 1});
  expect_values(host_values(reduce_slice<Reduction::min>(Exec(), x.view<1>(), good.view<2>(), 0)),
                {5, inf, not_a_number, 1});
}

TEST_F(ReduceSliceCalls, SharesTheGradientAmongTiesAndNans) {
  const Tensor input{{8}, {2, 2, 1, not_a_number, not_a_number, -inf, -inf, 7}};
  const DeviceTensor<int> overlapping(ranges({0, 3, 1, 3, 2, 5, 2, 3, 5, 7, 4, 4}));
  const DeviceTensor<int> adjacent(boundaries({0, 3, 5, 7, 7, 7, 8}));
  const DeviceTensor<float> dy(Tensor{{6}, {1, 2, 4, 8, 16, not_a_number}});
  const DeviceTensor<float> first(input);
  expect_values(host_values(reduce_slice_grad<Reduction::min>(
                    Exec(), first.view<1>(), overlapping.view<2>(), 0, dy.view<1>())),
                {0, 0, 11, 2, 2, 8, 8, 0});
  reduce_slice_grad<Reduction::max>(Exec(), first.view<1>(), overlapping.view<2>(), 0, dy.view<1>(),
                                    first.view<1>());
  expect_values(first.elements(), {0.5, 2.5, 8, 2, 2, 8, 8, 0});
  const DeviceTensor<float> second(input);
  reduce_slice_grad<Reduction::max>(Exec(), second.view<1>(), adjacent.view<1>(), 0, dy.view<1>(),
                                    second.view<1>());
  expect_values(second.elements(), {0.5, 0.5, 0, 1, 1, 2, 2, not_a_number});
}

TEST_F(ReduceSliceCalls, TreatsANegativeBeginAsABadIndex) {
  const auto call = [&](const DeviceTensor<int>& slices, const ReduceSliceOptions<>& options) {
    reduce_slice<Reduction::max>(Exec(), x.view<1>(), slices.view<2>(), 0, y.view<1>(), options);
  };
  const char* error = "IndexError at 2: lacuna::reduce_slice: slices[2] begins at -2, below 0";
  SlicePlan<> plan;
  expect_refusal(error, [&] { call(bad, plan); });
  EXPECT_FALSE(plan.is_ready());
  expect_values(y.elements(), poisoned_tensor({4}).elements);
  call(bad, {BadIndex::ignore, plan});
  expect_values(y.elements(), {5, -inf, -inf, -inf});
  expect_refusal(error, [&] { call(bad, plan); });

  const BadIndexRecord record;
  call(bad, {record.setting(), plan});
  EXPECT_EQ(record.position(), 2);
  call(good, record.setting());
  EXPECT_EQ(record.position(), -1);
  expect_refusal("ArgumentError: lacuna::reduce_slice: plan was made for other inputs",
                 [&] { call(good, plan); });
}

TEST_F(ReduceSliceCalls, GivesTheSameBitsEveryRunWithAPlanOrWithout) {
  const DeviceTensor<int> slices(boundaries({0, 20000, 20003, 29000}));
  for (const std::int64_t width : {1, 12}) {
    const Tensor terms{{29000, width}, random_reals(29000 * width, 1e4, 6)};
    const DeviceTensor<float> aligned(terms);
    const DeviceTensor<float> padded(terms, Layout::padded);
    const auto sums = [&](const DeviceTensor<float>& input, SlicePlan<>* plan) {
      return reduce_slice<Reduction::sum>(Exec(), input.view<2>(), slices.view<1>(), 0, plan);
    };
    SlicePlan<> plan;
    for (int run = 0; run < 3; ++run) expect_same_bits(sums(padded, &plan), sums(aligned, nullptr));
  }
}

TEST_F(ReduceSliceCalls, RefusesWrongShapesAndOverlap) {
  const auto sum = [&](const auto& slices, int axis, const auto& output) {
    reduce_slice<Reduction::sum>(Exec(), x.view<1>(), slices, axis, output);
  };
  const auto gradient = [&](const auto& dy, const auto& dx) {
    reduce_slice_grad<Reduction::sum>(Exec(), x.view<1>(), good.view<2>(), 0, dy, dx);
  };
  const DeviceTensor<int> column(IndexTensor{{4, 1}, {0, 1, 2, 3}});
  const DeviceTensor<int> four(boundaries({0, 1, 2, 3}));
  for (const int axis : {1, -2}) {
    expect_refusal("ArgumentError: lacuna::reduce_slice: axis is",
                   [&] { sum(good.view<2>(), axis, y.view<1>()); });
  }
  expect_refusal("ShapeError: lacuna::reduce_slice: axis 1 of slices has extent 1 but must have 2",
                 [&] { sum(column.view<2>(), 0, y.view<1>()); });
  expect_refusal("ShapeError: lacuna::reduce_slice: y is [4] but must be [3]",
                 [&] { sum(four.view<1>(), 0, y.view<1>()); });
  expect_refusal("ArgumentError: lacuna::reduce_slice: y must not overlap x",
                 [&] { sum(four.view<1>(), 0, x.view<1>()); });
  expect_refusal("ShapeError: lacuna::reduce_slice_grad: dy is [3] but must be [4]",
                 [&] { gradient(x.view<1>(), x.view<1>()); });
  expect_refusal("ShapeError: lacuna::reduce_slice_grad: dx is [4] but must be [3]",
                 [&] { gradient(y.view<1>(), y.view<1>()); });
  expect_refusal("ArgumentError: lacuna::reduce_slice_grad: dx must not overlap dy",
                 [&] { gradient(y.view<1>(), Array<float>(y.view<1>().data(), 3)); });
  const auto list = good.view<2>();
  const auto floats = [](float* data, std::int64_t count, std::int64_t stride = 1) {
    return with_strides<float*>(data, {count, stride});
  };
  const std::string error = "ArgumentError: lacuna::reduce_slice";
  float* const in_list = floats_over(list, 0).data();
  expect_refusal(error + ": y must not overlap slices", [&] { sum(list, 0, floats(in_list, 4)); });
  expect_refusal(error + ": y has stride 0",
                 [&] { sum(list, 0, floats(y.view<1>().data(), 4, 0)); });
  expect_refusal(error + "_grad: dx must not overlap slices",
                 [&] { gradient(y.view<1>(), floats(in_list, 3)); });
  expect_refusal(error + "_grad: dx must not overlap x, unless it is x",
                 [&] { gradient(y.view<1>(), floats(x.view<1>().data() + 1, 3)); });
  expect_refusal(error + ": the View of RecordBadIndex must not overlap slices", [&] {
    reduce_slice<Reduction::sum>(Exec(), x.view<1>(), list, 0, y.view<1>(), record_over(list));
  });
  expect_refusal(error + "_grad: the View of RecordBadIndex must not overlap dy", [&] {
    (void)reduce_slice_grad<Reduction::sum>(Exec(), x.view<1>(), list, 0, y.view<1>(),
                                            record_over(y.view<1>()));
  });
  expect_values(y.elements(), poisoned_tensor({4}).elements);
}

TEST_F(ReduceSliceCalls, AllocatesNothingOnceWarmAndSetsUpOnceWithAPlan) {
  const DeviceTensor<int> slices(random_ranges(40, 9000));
  const DeviceTensor<float> input(random_tensor({9000, 2}, 7));
  const DeviceTensor<float> output(poisoned_tensor({40, 2}));
  SlicePlan<> plan;
  Workspace<> workspace;
  const auto forward = [&](const ReduceSliceOptions<>& options) {
    reduce_slice<Reduction::max>(Exec(), input.view<2>(), slices.view<2>(), 0, output.view<2>(),
                                 options);
  };
  const auto backward = [&](const ReduceSliceOptions<>& options) {
    reduce_slice_grad<Reduction::max>(Exec(), input.view<2>(), slices.view<2>(), 0,
                                      output.view<2>(), input.view<2>(), options);
  };
  expect_tidy("reduce_slice", [&] { forward(workspace); });
  expect_tidy("reduce_slice_grad", [&] { backward(workspace); });
  expect_tidy("reduce_slice", [&] { forward({workspace, plan}); });
  expect_tidy("reduce_slice_grad", [&] { backward({workspace, plan}); });
  for (const auto& kernel : events_of([&] { forward({workspace, plan}); }).kernels) {
    EXPECT_EQ(kernel.rfind("lacuna::reduce_slice::reduce", 0), 0U) << kernel;
  }
}

}  // namespace
}  // namespace lacuna::test::reduction
