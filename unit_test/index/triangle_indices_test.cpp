#include <lacuna/index/triangle_indices.hpp>

#include "reference/index.hpp"
#include "support/comparisons.hpp"
#include "support/views.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <random>
#include <type_traits>

struct CsrPattern;
namespace lacuna {
// Would find the template, had the header above brought in a sparse container.
static_assert(std::is_class_v<CsrPattern>);
}  // namespace lacuna

namespace lacuna::test::triangles {
namespace {

constexpr std::int64_t bottom = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();

constexpr std::int64_t two_to(int power) { return std::int64_t{1} << power; }

template <class View>
Indices listed(const View& view) {
  const auto host = to_host(view);
  return {host.begin(), host.end()};
}

Indices pairs(const Coo& cells) {
  Indices result = cells.rows;
  result.insert(result.end(), cells.columns.begin(), cells.columns.end());
  return result;
}

void check_triangles(std::int64_t rows, std::int64_t cols, std::int64_t offset) {
  SCOPED_TRACE(detail::concat(rows, " x ", cols, ", offset ", offset));
  const Coo lower = reference::band({rows, cols}, bottom, offset);
  const Coo upper = reference::band({rows, cols}, offset, most);
  EXPECT_EQ(tril_count(rows, cols, offset), lower.nnz());
  EXPECT_EQ(triu_count(rows, cols, offset), upper.nnz());
  expect_indices(listed(tril_indices(Exec(), rows, cols, offset)), pairs(lower));
  expect_indices(listed(triu_indices<int>(Exec(), rows, cols, offset)), pairs(upper));
}

TEST(TriangleIndices, ListsKnownTriangles) {
  expect_indices(listed(tril_indices(Exec(), 2, 2, 0)), {0, 1, 1, 0, 0, 1});
  expect_indices(listed(tril_indices(Exec(), 4, 3, -1)), {1, 2, 2, 3, 3, 3, 0, 0, 1, 0, 1, 2});
  expect_indices(listed(tril_indices(Exec(), 2, 4, 1)), {0, 0, 1, 1, 1, 0, 1, 0, 1, 2});
  expect_indices(listed(triu_indices(Exec(), 2)), {0, 0, 1, 0, 1, 1});
}

TEST(TriangleIndices, MatchesTheReferenceOnEverySmallShape) {
  for (std::int64_t rows = 0; rows <= 4; ++rows) {
    for (std::int64_t cols = 0; cols <= 4; ++cols) {
      for (std::int64_t offset = -5; offset <= 5; ++offset) check_triangles(rows, cols, offset);
      check_triangles(rows, cols, bottom);
      check_triangles(rows, cols, most);
    }
  }
}

TEST(TriangleIndices, MatchesTheReferenceOverManyThreads) {
  check_triangles(1000, 1000, 0);
  check_triangles(700, 300, -150);
  check_triangles(3, 70001, 257);
  check_triangles(70001, 1, -3);
}

TEST(TriangleIndices, NeedsOnlyTheMemoryOfItsResult) {
  const Indices cells = listed(tril_indices(Exec(), 1000, 1000000, -3));
  expect_indices(cells, pairs(reference::band({1000, 1000}, bottom, -3)));
  ASSERT_EQ(size_of(cells), 2 * 497503);
  expect_indices({cells[0], cells[497503], cells[497502], cells.back()}, {3, 0, 999, 996});
  expect_indices(listed(triu_indices(Exec(), most, most, most - 1)), {0, most - 1});
  expect_indices(listed(tril_indices(Exec(), most, most, 1 - most)), {most - 1, 0});
}

TEST(TriangleIndices, WritesAnyLayout) {
  const auto memory = to_device<int>(Indices(9, -1));
  tril_indices(Exec(), 2, 2, 0,
               Kokkos::View<int**, Kokkos::LayoutLeft, Memory>(memory.data(), 2, 3));
  expect_indices(listed(memory), {0, 0, 1, 0, 1, 1, -1, -1, -1});
  using Strided = Kokkos::View<int**, Kokkos::LayoutStride, Memory>;
  triu_indices(Exec(), 2, 3, 1, Strided(memory.data(), Kokkos::LayoutStride(2, 2, 3, 3)));
  expect_indices(listed(memory), {0, 0, 1, 0, 1, 2, 1, -1, 2});
}

TEST(TriangleIndices, CountsExactlyUpTo63Bits) {
  EXPECT_EQ(tril_count(65536, 65536), 2147516416);
  EXPECT_EQ(triu_count(two_to(32) - 1, two_to(32) - 1), (two_to(32) - 1) * two_to(31));
  EXPECT_EQ(tril_count(most, 1), most);
  EXPECT_EQ(triu_count(1, most), most);
  expect_refusal("OverflowError: lacuna::tril_count:", [] { tril_count(two_to(32), two_to(32)); });
  expect_refusal("OverflowError: lacuna::triu_count:", [] { triu_count(2, most); });
  expect_refusal("OverflowError: lacuna::triu_count:", [] { triu_count(most, most, bottom); });
}

TEST(TriangleIndices, RefusesWrongArguments) {
  const auto memory = to_device<int>(Indices(6, -1));
  const Kokkos::View<int**, Memory> indices(memory.data(), 2, 3);
  expect_refusal("ShapeError: lacuna::tril_indices: rows is -1",
                 [] { (void)tril_indices(Exec(), -1); });
  expect_refusal("ShapeError: lacuna::triu_count: cols is -2", [] { triu_count(1, -2); });
  expect_refusal("ShapeError: lacuna::tril_indices: axis 1 of indices has extent 3 but must have 6",
                 [&] { tril_indices(Exec(), 3, 3, 0, indices); });
  expect_refusal("ShapeError: lacuna::triu_indices: axis 0 of indices", [&] {
    triu_indices(Exec(), 1, 2, 0, Kokkos::View<int**, Memory>(memory.data(), 3, 2));
  });
  expect_refusal("OverflowError: lacuna::triu_indices: the pair (0, 2147483648)",
                 [&] { triu_indices(Exec(), 1, two_to(31) + 1, two_to(31) - 2, indices); });
  expect_refusal("OverflowError: lacuna::tril_indices: the pair (2147483648, 0)",
                 [] { (void)tril_indices<int>(Exec(), two_to(31) + 1, 1); });
  expect_refusal("ArgumentError: lacuna::tril_indices: indices has stride 0", [&] {
    tril_indices(Exec(), 2, 2, 0,
                 Kokkos::View<int**, Kokkos::LayoutStride, Memory>(
                     memory.data(), Kokkos::LayoutStride(2, 0, 3, 1)));
  });
  expect_indices(listed(memory), Indices(6, -1));
  expect_indices(listed(triu_indices<int>(Exec(), 1, two_to(31), two_to(31) - 1)),
                 {0, two_to(31) - 1});
}

struct CellAt {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const detail::Cell cell = band.cell(positions[i / 2]);
    return i % 2 == 0 ? cell.row : cell.column;
  }
  detail::Band band;
  const std::int64_t* positions;
};

/// The cells before `row` that lie left of a diagonal, by a formula of its own in 128 bits.
__int128_t left_of(__int128_t diagonal, __int128_t row, __int128_t cols) {
  const auto ramp = [](__int128_t n) { return n > 0 ? n * (n - 1) / 2 : 0; };
  return ramp(row + diagonal) - ramp(diagonal) - ramp(row + diagonal - cols) +
         ramp(diagonal - cols);
}

/// The first and last cell of rows throughout a band that is too large to list.
void check_row_ends(std::int64_t rows, std::int64_t cols, std::int64_t first, std::int64_t last) {
  SCOPED_TRACE(detail::concat(rows, " x ", cols, ", from ", first, " to ", last));
  const detail::Band band("test", rows, cols, first, last);
  const auto start_of = [&](std::int64_t row) {
    return static_cast<std::int64_t>(left_of(last + 1, row, cols) - left_of(first, row, cols));
  };
  ASSERT_EQ(band.size(), start_of(rows));
  std::mt19937_64 random(4);
  Indices positions;
  Indices expected;
  for (std::int64_t turn = 0; turn < 3000; ++turn) {
    const std::int64_t near_end = turn % 2 == 0 ? turn / 2 % rows : rows - 1 - turn / 2 % rows;
    const std::int64_t row = turn < 200 ? near_end : static_cast<std::int64_t>(random() % rows);
    ASSERT_EQ(band.entries_before(row), start_of(row));
    if (start_of(row) == start_of(row + 1)) continue;
    positions.insert(positions.end(), {start_of(row), start_of(row + 1) - 1});
    expected.insert(expected.end(), {row, std::max<std::int64_t>(row + first, 0), row,
                                     std::min(row + last, cols - 1)});
  }
  const auto on_device = to_device<std::int64_t>(positions);
  const auto cells =
      detail::allocate<std::int64_t, Memory>(Exec(), "test::cells", size_of(expected));
  detail::generate(Exec(), "test::cells", cells.data(), size_of(expected),
                   CellAt{band, on_device.data()});
  expect_indices(listed(cells), expected);
}

TEST(TriangleIndices, MapsPositionsToCellsExactlyFarBeyond31Bits) {
  for (const std::int64_t side : {two_to(16), two_to(27) + 1, two_to(32) - 1}) {
    check_row_ends(side, side, -side, 0);
    check_row_ends(side, side, 0, side);
    check_row_ends(side, side / 2, -side / 3, side / 5);
  }
  check_row_ends(7, two_to(60), -7, two_to(60) - 5);
  check_row_ends(1000, two_to(53), 3, two_to(53));
  check_row_ends(two_to(60), two_to(60), -2, 2);
}

}  // namespace
}  // namespace lacuna::test::triangles
