#include <lacuna/detail/base/footprint.hpp>

#include "support/matrices.hpp"

#include <cstdint>
#include <set>

namespace lacuna::test {
namespace {

using detail::Axes;

Axes axes(std::initializer_list<detail::Axis> list) {
  Axes result;
  for (const auto& axis : list) result.push_back(axis);
  return result;
}

TEST(NestedAxes, NeverPutTwoElementsInOnePlace) {
  int nested = 0;
  for (int code = 0; code < 27 * 1000; ++code) {
    const Axes all = axes({{code % 3 + 1, code / 27 % 10},
                           {code / 3 % 3 + 1, code / 270 % 10},
                           {code / 9 % 3 + 1, code / 2700}});
    if (!all.is_nested()) continue;
    ++nested;
    std::set<std::int64_t> places;
    for (std::int64_t i = 0; i < all.size(); ++i) {
      places.insert(i % all[0].extent * all[0].stride +
                    i / all[0].extent % all[1].extent * all[1].stride +
                    i / all[0].extent / all[1].extent * all[2].stride);
    }
    ASSERT_EQ(places.size(), all.size()) << code;
  }
  EXPECT_GT(nested, 10000);
}

TEST(NestedAxes, IncludePaddedSteppedAndEmptyOnes) {
  EXPECT_TRUE(axes({{4, 3}, {3, 1}}).is_nested());
  EXPECT_TRUE(axes({{4, 1}, {1, 0}, {3, 9}}).is_nested());
  // Every second column of five.
  EXPECT_TRUE(axes({{4, 5}, {3, 2}}).is_nested());
  EXPECT_TRUE(axes({{4, 0}, {0, 1}}).is_nested());
}

TEST(Footprint, RunsFromTheFirstElementToTheLast) {
  const auto memory = poisoned<float>(12);
  const auto apart = [&](int place, const detail::Footprint& input) {
    return !detail::Footprint(slice(memory, place, 1)).overlaps(input);
  };
  const auto windows = with_strides<float**>(memory.data() + 1, {3, 1, 4, 1});
  EXPECT_TRUE(apart(0, windows));
  EXPECT_FALSE(apart(6, windows));
  EXPECT_TRUE(apart(7, windows));
  EXPECT_FALSE(apart(2, with_strides<float*>(memory.data() + 2, {9, 0})));
  EXPECT_TRUE(apart(2, slice(memory, 2, 0)));
}

TEST(Footprint, RefusesAViewThatHasElementsButNoMemory) {
  const auto memory = poisoned<float>(3);
  expect_refusal("ArgumentError: lacuna::op: y is not allocated", [&] {
    detail::require_apart("op", "y", Kokkos::View<float[3], Memory>(), "x", memory);
  });
  expect_refusal("ArgumentError: lacuna::op: x is not allocated", [&] {
    detail::require_apart("op", "y", memory, "x", Kokkos::View<float, Memory>());
  });
  EXPECT_NO_THROW(detail::require_apart("op", "y", Array<float>(), "x", Array<float>()));
}

}  // namespace
}  // namespace lacuna::test
