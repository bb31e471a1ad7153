#include <lacuna/nn/bias.hpp>

#include "reference/nn.hpp"
#include "support/dice.hpp"
#include "support/tensors.hpp"
#include "support/tool_events.hpp"

#include <cmath>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

namespace lacuna::test {
namespace {

struct BiasCall {
  Channels channels;
  Tensor x;
  Tensor bias;
  Layout x_layout;
  Layout y_layout;
  Layout bias_layout;

  int axis() const { return channels == Channels::first ? 1 : static_cast<int>(x.rank()) - 1; }
};

struct BiasResults {
  Values y;
  Values in_place;
  Values dbias;
};

/// Channels and runs that fall on either side of a pack, a warp, a piece and a part.
std::vector<Indices> edge_shapes() {
  return {{1, 1},        {33, 3},         {0, 3},         {3, 0},        {9001, 1},
          {40001, 3},    {700, 48},       {301, 67},      {3, 4099},     {2, 5, 0, 3},
          {1, 1, 1, 5},  {3, 5, 7, 7},    {2, 130, 7, 9}, {70, 3, 8, 8}, {2, 3, 33, 35},
          {5, 33, 2, 1}, {1, 2, 300, 40}, {9, 2, 33, 35}, {9, 1100},     {2, 3, 2, 3, 2, 3, 2, 5}};
}

void for_each_call(const std::vector<Indices>& shapes,
                   const std::function<void(const BiasCall&)>& check) {
  for (const Indices& shape : shapes) {
    for (const Channels channels : {Channels::last, Channels::first}) {
      BiasCall call{channels, real_parts(random_tensor(shape, 1)), {}, {}, {}, {}};
      call.bias = real_parts(random_tensor({shape[call.axis()]}, 2));
      SCOPED_TRACE(testing::PrintToString(shape) + detail::concat(", axis ", call.axis()));
      for_layouts([&](Layout x, Layout y, Layout bias) {
        call.x_layout = x;
        call.y_layout = y;
        call.bias_layout = bias;
        check(call);
      });
    }
  }
}

struct PublicCalls {
  template <class X, class Bias>
  static void add(const BiasCall& call, const X& x, const Bias& bias, const X& y) {
    bias_add(Exec(), x, bias, y, call.channels);
  }
  template <class X, class Bias>
  static void sum(const BiasCall& call, const X& dy, const Bias& dbias) {
    bias_grad(Exec(), dy, dbias, call.channels);
  }
};

/// The library has no entries for a back end that is named, so these come from the headers.
template <class Backend>
struct CallsOn {
  template <class X, class Bias>
  static void add(const BiasCall& call, const X& x, const Bias& bias, const X& y) {
    detail::nn::run_bias_add<Backend>(Exec(), detail::read_tensor(x), detail::read_tensor(bias),
                                      detail::write_tensor(y), call.channels);
  }
  template <class X, class Bias>
  static void sum(const BiasCall& call, const X& dy, const Bias& dbias) {
    Workspace<> workspace;
    detail::nn::run_bias_grad<Backend>(Exec(), detail::read_tensor(dy), detail::write_tensor(dbias),
                                       call.channels, &workspace);
  }
};

/// A GPU's kernels, on a small team if this is a CPU.
template <int HostThreads>
using TeamCalls =
    CallsOn<detail::PortableTeam<Exec, detail::runs_on_host<Exec> ? HostThreads
                                                                  : detail::device_team_size>>;

template <class T, class Calls, int Rank>
BiasResults run_bias(const BiasCall& call) {
  const DeviceTensor<T> x(call.x, call.x_layout);
  const DeviceTensor<T> bias(call.bias, call.bias_layout);
  const DeviceTensor<T> y(poisoned_tensor(call.x.shape), call.y_layout);
  const DeviceTensor<T> dbias(poisoned_tensor(call.bias.shape), call.bias_layout);
  const auto x_view = x.template view<Rank>();
  Calls::sum(call, x_view, dbias.template view<1>());
  Calls::add(call, x_view, bias.template view<1>(), y.template view<Rank>());
  Calls::add(call, x_view, bias.template view<1>(), x_view);
  return {y.elements(), x.elements(), dbias.elements()};
}

template <class T, class Calls>
void check_every_call(const std::vector<Indices>& shapes = edge_shapes()) {
  for_each_call(shapes, [](const BiasCall& call) {
    auto* at_rank = call.x.rank() == 2 ? run_bias<T, Calls, 2> : run_bias<T, Calls, 4>;
    const BiasResults results = (call.x.rank() == 8 ? run_bias<T, Calls, 8> : at_rank)(call);
    const Tensor y = reference::bias_add(call.x, call.bias, call.axis());
    expect_values(results.y, y.elements);
    expect_values(results.in_place, y.elements);
    expect_values(results.dbias, rounded<T>(reference::bias_grad(call.x, call.axis())).elements);
  });
}

template <class T>
using Table = Kokkos::View<T**, Kokkos::LayoutRight, Memory>;

template <class T>
class Bias : public testing::Test {};

using BiasScalars = std::conditional_t<std::is_same_v<Half, float>, testing::Types<float, double>,
                                       testing::Types<float, double, Half>>;
TYPED_TEST_SUITE(Bias, BiasScalars, );

TYPED_TEST(Bias, MatchesTheReferenceInEveryLayout) { check_every_call<TypeParam, PublicCalls>(); }

TYPED_TEST(Bias, TakesRandomShapes) {
  for_each_seed([](Dice& dice) {
    check_every_call<TypeParam, PublicCalls>(
        {{dice.size(5), dice.size(70), dice.size(9), dice.size(70)}});
  });
}

TYPED_TEST(Bias, CountsOnesExactly) {
  // Added in half precision, the count would stop at 2048.
  for (const int rows : {33, 5000}) {
    const auto ones = device_values<TypeParam>(Values(3 * rows, 1));
    expect_values(host_values(bias_grad(Exec(), Table<const TypeParam>(ones.data(), rows, 3))),
                  Values(3, rows));
  }
}

TYPED_TEST(Bias, KeepsNanInItsChannel) {
  const double nan = std::nan("");
  const auto elements = device_values<TypeParam>({1, nan, 3, 4, 5, 6});
  const Table<TypeParam> x(elements.data(), 2, 3);
  const auto sums = bias_grad(Exec(), x);
  expect_values(host_values(sums), {5, nan, 9});
  expect_values(host_values(bias_add(Exec(), x, sums)), {6, nan, 12, 9, nan, 15});
}

/// With gaps between the rows, a piece is one row.
TEST(BiasGrad, KeepsItsAccuracyInLongSums) {
  constexpr std::int64_t rows = 5000000;
  const auto elements = filled(4 * rows, 0.1F);
  const auto dbias = poisoned<float>(3);
  bias_grad(Exec(), with_strides<float**>(elements.data(), {rows, 4, 3, 1}), dbias);
  expect_long_sums(host_values(dbias), Values(3, 0.1 * rows));
}

/// A CPU writes so large a result past its caches, in whole lines.
TEST(BiasAdd, WritesAllOfALargeResultAndNothingElse) {
  constexpr std::int64_t channels = 5;
  constexpr std::int64_t side = 1 + detail::nn::least_streamed_bytes / sizeof(float) / channels;
  constexpr std::int64_t count = channels * side;
  std::vector<float> elements(count + 2);
  for (std::int64_t i = 0; i < count + 2; ++i) elements[i] = static_cast<float>(i % 1009);
  const auto x = to_device<float>(elements);
  const auto bias = device_values<float>({1, 2, 3, 4, 5});
  for (const Channels order : {Channels::last, Channels::first}) {
    const bool is_first = order == Channels::first;
    const auto tensor = [&](float* data) {
      return Kokkos::View<float***, Kokkos::LayoutRight, Memory>(
          data, 1, is_first ? channels : side, is_first ? side : channels);
    };
    const auto y = to_device<float>(std::vector<float>(count + 2, -1));
    bias_add(Exec(), tensor(x.data()), bias, tensor(y.data() + 1), order);
    std::vector<float> expected(count + 2, -1);
    for (std::int64_t i = 0; i < count; ++i) {
      expected[i + 1] = elements[i] + static_cast<float>(1 + (is_first ? i / side : i % channels));
    }
    EXPECT_TRUE(to_host(y) == expected);
  }
}

TEST(BiasFromHeaders, MatchesTheReference) {
  check_every_call<float, CallsOn<detail::BackendFor<Exec>>>({{301, 67}, {3, 5, 7, 7}});
}

TEST(BiasOnTeams, MatchesTheReferenceInEveryLayout) { check_every_call<float, TeamCalls<1>>(); }

/// Few teams, because their barriers are slow on a busy CPU.
TEST(BiasOnTeams, SharesASumAmongThreads) {
  if (Exec().concurrency() < 3) GTEST_SKIP() << "too few threads for a team";
  check_every_call<float, TeamCalls<3>>({{90, 2}, {2, 2, 8, 8}});
}

TEST(BiasGrad, GivesTheSameBitsEveryRunAndAtAnyAlignment) {
  constexpr int count = 30000;
  Values cancelling;
  for (int i = 0; i < count / 3; ++i) cancelling.insert(cancelling.end(), {1e8, 1, -1e8});
  for (Values values : {cancelling, random_reals(count, 1, 3)}) {
    const auto aligned = device_values<float>(values);
    values.insert(values.begin(), 0);
    const auto shifted = device_values<float>(values);
    for (const int channels : {1, 12}) {
      const auto sums = [&](const float* data) {
        return to_host(bias_grad(Exec(), Table<const float>(data, count / channels, channels)));
      };
      const auto first = sums(shifted.data() + 1);
      for (int again = 0; again < 100; ++again) EXPECT_EQ(sums(aligned.data()), first);
    }
  }
}

TEST(BiasCalls, RefuseWrongShapesAndOverlapBeforeWriting) {
  const auto memory = device_values<float>(random_reals(40, 1, 1));
  const auto before = to_host(memory);
  const Table<float> x(memory.data(), 3, 3);
  const Table<float> y(memory.data() + 10, 3, 3);
  const Array<float> bias(memory.data() + 20, 3);
  const Array<float> two(memory.data() + 30, 2);
  const Array<float> in_y(y.data() + 6, 3);
  const Kokkos::View<float**, Kokkos::LayoutLeft, Memory> transposed(x.data(), 3, 3);
  expect_refusal("ShapeError: lacuna::bias_add: bias has extent 2 but x is [3, 3], with 3 channels",
                 [&] { bias_add(Exec(), x, two, y); });
  expect_refusal("ShapeError: lacuna::bias_add: y is [2, 3] but must be [3, 3]",
                 [&] { bias_add(Exec(), x, bias, Table<float>(y.data(), 2, 3)); });
  const std::string overlap = "ArgumentError: lacuna::bias_add: y must not overlap ";
  expect_refusal(overlap + "bias", [&] { bias_add(Exec(), x, in_y, y); });
  expect_refusal(overlap + "x",
                 [&] { bias_add(Exec(), x, bias, Table<float>(x.data() + 1, 3, 3)); });
  expect_refusal(overlap + "x", [&] { bias_add(Exec(), x, bias, transposed); });
  expect_refusal("ShapeError: lacuna::bias_grad: dbias has extent 2",
                 [&] { bias_grad(Exec(), x, two); });
  expect_refusal("ArgumentError: lacuna::bias_grad: dbias must not overlap dy",
                 [&] { bias_grad(Exec(), y, in_y); });
  EXPECT_EQ(to_host(memory), before);
}

TEST(BiasCalls, LabelTheirWorkAndNeedOnlyTheWorkspaceTheyAskFor) {
  const auto memory = device_values<float>(random_reals(300 * 20 * 20, 1, 1));
  const Kokkos::View<float***, Kokkos::LayoutRight, Memory> x(memory.data(), 300, 20, 20);
  const auto bias = device_values<float>(Values(20, 1));
  for (const Channels channels : {Channels::last, Channels::first}) {
    const std::size_t bytes = bias_grad_workspace_bytes(Exec(), x, channels);
    Workspace<> workspace(Exec(), bytes);
    expect_tidy("bias_add", [&] { bias_add(Exec(), x, bias, x, channels); });
    expect_tidy("bias_grad", [&] { bias_grad(Exec(), x, bias, {channels, workspace}); });
    EXPECT_EQ(workspace.capacity(), bytes);
  }
}

}  // namespace
}  // namespace lacuna::test
