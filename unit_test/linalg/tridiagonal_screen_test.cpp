// The bound that spares most matrices a second elimination.

#include <lacuna/linalg/detail/tridiagonal/screens.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace lacuna::test {
namespace {

using ScreenedRow = detail::tridiagonal::Row<float, 3>;

/// Joins runs of `run` rows, whose rows and columns are scaled over `decades`.
bool bound_doubts(int rows, int run, double decades,
                  const std::function<ScreenedRow(int)>& row_at) {
  const auto scale = [=](int k) {
    return static_cast<float>(std::pow(10, decades / 2 * std::sin(k * k)));
  };
  using Bound = detail::tridiagonal::PivotBound<float>;
  Bound whole;
  for (int first = 0; first < rows; first += run) {
    Bound part;
    std::vector<ScreenedRow> own;
    for (int i = first; i < std::min(first + run, rows); ++i) {
      ScreenedRow row = row_at(i);
      if (i == 0) row[0] = 0;
      if (i == rows - 1) row[2] = 0;
      for (int k = 0; k < 3; ++k) row[k] *= (i % 3 == 0 ? -1 : 1) * scale(i + rows) * scale(i + k);
      part.observe(own.emplace_back(row));
    }
    const bool is_strict =
        own.size() > 1 &&
        std::all_of(own.begin(), own.end(), detail::tridiagonal::is_strictly_dominant<float, 3>);
    whole.join(is_strict ? Bound::of_dominant(own.front(), own.back()) : part);
  }
  return whole.is_in_doubt();
}

TEST(TridiagonalScreen, PassesDefiniteAndSkewMatricesButNoSingularOne) {
  constexpr int rows = 1000;
  const auto neumann = [](int i) {
    const auto weight = [](int k) {
      return k == 0 || k == rows ? 0.F : 1 + 0.1F * static_cast<float>(k % 7);
    };
    return ScreenedRow{{-weight(i), weight(i) + weight(i + 1), -weight(i + 1)}};
  };
  // Columns of such different scales could make a product of ratios underflow.
  const auto scale = [](int column) {
    return std::ldexp(1.F, column == 255 || column == 384   ? -34
                           : column == 256 || column == 383 ? 34
                                                            : 0);
  };
  EXPECT_TRUE(bound_doubts(rows, 128, 0, [&](int i) {
    const ScreenedRow row = neumann(i);
    return ScreenedRow{{row[0] * scale(i - 1), row[1] * scale(i), row[2] * scale(i + 1)}};
  }));
  for (const int run : {1, 16, 333, rows}) {
    for (const double decades : {0, 3}) {
      SCOPED_TRACE(testing::Message() << "runs of " << run << ", " << decades << " decades");
      const auto doubts = [&](const auto& row_at) {
        return bound_doubts(rows, run, decades, row_at);
      };
      EXPECT_FALSE(doubts([](int) { return ScreenedRow{{-1, 2, -1}}; }));
      EXPECT_FALSE(doubts([](int) { return ScreenedRow{{-3, 1, 3}}; }));
      EXPECT_FALSE(doubts([&](int i) { return i == 0 ? ScreenedRow{{0, 1, 0}} : neumann(i); }));
      EXPECT_FALSE(doubts([](int) { return ScreenedRow{{1, 2.5, 1}}; }));
      EXPECT_FALSE(doubts([](int i) { return ScreenedRow{{-1, i / 48 == 7 ? 2.F : 3.F, -1}}; }));
      EXPECT_TRUE(doubts(neumann));
      // Its null vector halves at each row from the one that is not dominant.
      EXPECT_TRUE(doubts([](int i) { return ScreenedRow{{-1, i == 500 ? 1 : 2.5F, -1}}; }));
      EXPECT_TRUE(doubts([](int) { return ScreenedRow{{-1, 1.99F, -1}}; }));
      EXPECT_TRUE(doubts([](int i) { return ScreenedRow{{-1, i == 500 ? 0.F : 3.F, -1}}; }));
    }
  }
}

}  // namespace
}  // namespace lacuna::test
