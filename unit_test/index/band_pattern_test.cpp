#include <lacuna/index/band_pattern.hpp>

#include "reference/index.hpp"
#include "support/matrices.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace lacuna::test::bands {
namespace {

template <class Pattern>
void expect_band(const Pattern& pattern, const Shape& shape, std::int64_t first,
                 std::int64_t last) {
  SCOPED_TRACE(detail::concat(shape.to_string(), ", from ", first, " to ", last));
  const Coo cells = reference::band(shape, first, last);
  Indices offsets;
  for (std::int64_t row = 0; row <= shape.stacked_rows(); ++row) {
    offsets.push_back(std::lower_bound(cells.rows.begin(), cells.rows.end(), row) -
                      cells.rows.begin());
  }
  const Csr actual{
      pattern.shape(), host_indices(pattern.offsets()), host_indices(pattern.columns()), {}};
  expect_equal(actual, {shape, offsets, cells.columns, {}});
  EXPECT_TRUE(pattern.is_canonical());
  expect_true_of(actual, {true, true, experimental::rows_of(pattern).longest_row()});
}

void check_band(const Shape& shape, std::int64_t first, std::int64_t last) {
  expect_band(band_pattern(Exec(), shape, first, last), shape, first, last);
}

TEST(BandPattern, MatchesTheReferenceOnEverySmallShape) {
  for (const std::int64_t rows : {0, 1, 3, 4}) {
    for (const std::int64_t cols : {0, 1, 2, 4}) {
      for (std::int64_t first = -4; first <= 4; ++first) {
        for (std::int64_t last = first - 1; last <= 4; ++last)
          check_band({rows, cols}, first, last);
      }
    }
  }
}

TEST(BandPattern, MakesSlidingWindows) {
  check_band({3000, 3000}, -127, 0);
  check_band({2000, 1500}, -300, 400);
  check_band({500, 9000}, 100, 8800);
  check_band({4000, 4000}, 0, 0);
}

TEST(BandPattern, RepeatsInEveryMember) {
  check_band({70000, 2, 2}, -1, 0);
  check_band({3, 200, 100}, -150, -20);
  check_band({0, 5, 5}, -1, 1);
  check_band({4, 0, 5}, -1, 1);
  check_band({4, 3, 3}, 5, 6);
}

TEST(BandPattern, MakesTriangles) {
  const Shape shape(2, 300, 400);
  expect_band(tril_pattern(Exec(), shape), shape, -300, 0);
  expect_band(tril_pattern<int, std::size_t>(Exec(), shape, 100), shape, -300, 100);
  expect_band(triu_pattern<std::int64_t>(Exec(), shape, -7), shape, -7, 400);
}

TEST(BandPattern, RefusesWhatItsTypesCannotHold) {
  constexpr std::int64_t wide = std::int64_t{1} << 31;
  expect_refusal(
      "OverflowError: lacuna::tril_pattern: 2147516416 entries do not fit a 32-bit Offset",
      [] { (void)tril_pattern(Exec(), Shape(65536, 65536)); });
  expect_refusal("OverflowError: lacuna::band_pattern: 2147483648 columns",
                 [] { (void)band_pattern(Exec(), Shape(1, wide), 0, 0); });
  expect_refusal("OverflowError: lacuna::triu_pattern: the number of entries",
                 [] { (void)triu_pattern<std::int64_t>(Exec(), Shape(8, wide, wide)); });
}

}  // namespace
}  // namespace lacuna::test::bands
