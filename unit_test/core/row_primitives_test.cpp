// Each primitive under each schedule, on integers, so that every result is exact.

#include <lacuna/experimental/row_primitives.hpp>

#include <support/row_profiles.hpp>
#include <support/views.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <type_traits>
#include <vector>

namespace lacuna::test::rows {

using experimental::Entry;
using Number = std::int64_t;
using Numbers = std::vector<Number>;

struct Read {
  KOKKOS_FUNCTION Number operator()(Entry entry) const { return values[entry.value]; }
  const Number* values;
};

struct ReadPlusRow {
  KOKKOS_FUNCTION Number operator()(std::int64_t row, Entry entry) const {
    return values[entry.value] + row % 100;
  }
  const Number* values;
};

/// Adds, so that a second visit shows.
struct Record {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry, Number item) const {
    values[entry.set * entries + entry.index] += row * 1000 + item;
  }
  Number* values;
  std::int64_t entries;
};

struct AddTotal {
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row, Number total) const {
    totals[set * rows + row] += total;
  }
  Number* totals;
  std::int64_t rows;
};

struct Write {
  KOKKOS_FUNCTION void operator()(Entry entry, Number result) const {
    values[entry.value] = result;
  }
  Number* values;
};

struct ItemPlusSum : experimental::Sum<Number> {
  KOKKOS_FUNCTION static Number term(Number item) { return item; }
  KOKKOS_FUNCTION static Number result(Number item, Number sum) { return sum * 1000 + item; }
};

/// The same, of each item's distance below its row's maximum.
struct DistancePlusSum {
  struct value_type {
    Number sum;
    Number count;
  };
  struct PivotReducer : experimental::Max<Number> {
    KOKKOS_FUNCTION static Number identity() { return -1000; }
  };

  KOKKOS_FUNCTION static value_type identity() { return {0, 0}; }
  KOKKOS_FUNCTION static value_type join(value_type a, value_type b) {
    return {a.sum + b.sum, a.count + b.count};
  }
  KOKKOS_FUNCTION static Number pivot_of(Number item) { return item; }
  KOKKOS_FUNCTION static Number rebase(Number item, Number pivot) { return pivot - item; }
  KOKKOS_FUNCTION static value_type move(value_type total, Number from, Number to) {
    return {total.sum + total.count * (to - from), total.count};
  }
  KOKKOS_FUNCTION static value_type term(Number distance) { return {distance, 1}; }
  KOKKOS_FUNCTION static Number result(Number distance, value_type total) {
    return total.sum * 1000 + distance;
  }
};

template <class OffsetType>
struct DefaultConfig {
  using Backend = void;
  using Offset = OffsetType;
  static constexpr detail::TileGeometry tiles = detail::tiles_for<Memory>;
  static constexpr int threads = 1;
};

/// On a CPU, small teams and tiles, so that the GPU's code is tested where there is no GPU.
template <int HostThreads, class OffsetType>
struct PortableConfig {
  static constexpr bool on_host = detail::runs_on_host<Exec>;
  using Backend = detail::PortableTeam<Exec, on_host ? HostThreads : detail::device_team_size>;
  using Offset = OffsetType;
  static constexpr detail::TileGeometry tiles =
      on_host ? detail::TileGeometry{detail::device_items_per_thread * HostThreads, 2}
              : detail::device_tiles;
  static constexpr int threads = on_host ? HostThreads : 1;
};

constexpr int sets = 2;

/// One profile's rows with random values, and a sequential walk over them.
struct Problem {
  explicit Problem(const RowProfile& profile)
      : offsets(profile.offsets()),
        rows(static_cast<std::int64_t>(profile.lengths.size())),
        entries(offsets.back()),
        values(sets * entries) {
    std::mt19937 random(2);
    // Large values are rare, so that the pieces of a row have different maxima; and all are
    // negative, so that padding with zeros shows.
    for (Number& value : values) value = -1 - static_cast<Number>(std::cbrt(random() % 100000000));
  }

  /// Calls `visit(set, row, begin, end)` with positions in `values`.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    for (int set = 0; set < sets; ++set) {
      for (std::int64_t row = 0; row < rows; ++row) {
        visit(set, row, set * entries + offsets[row], set * entries + offsets[row + 1]);
      }
    }
  }

  Numbers offsets;
  std::int64_t rows;
  std::int64_t entries;
  Numbers values;
};

testing::AssertionResult holds(const Array<Number>& actual, const Numbers& expected) {
  const Numbers host = to_host(actual);
  const auto [found, wanted] = std::mismatch(host.begin(), host.end(), expected.begin());
  if (found == host.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "position " << found - host.begin() << " is " << *found << ", not " << *wanted;
}

template <class Config>
class RowPrimitives : public testing::Test {
 protected:
  void SetUp() override {
    if (Exec().concurrency() < Config::threads) GTEST_SKIP() << "needs more threads";
  }

  /// Each profile twice: with its longest row known, and with no bound on it.
  template <class Check>
  static void for_each_problem(const Check& check) {
    for (const RowProfile& profile : row_profiles(Config::tiles)) {
      SCOPED_TRACE(profile.name);
      const Problem problem(profile);
      const auto offsets = to_device<typename Config::Offset>(problem.offsets);
      std::int64_t longest = 0;
      for (const std::int64_t length : profile.lengths) longest = std::max(longest, length);
      for (const std::int64_t bound : {longest, problem.entries}) {
        const experimental::RowPartition<typename Config::Offset, Memory> partition(
            Exec(), offsets, problem.entries, bound, Config::tiles);
        check(problem, partition.repeated(sets), to_device<Number>(problem.values));
      }
    }
  }
};

using Configs = testing::Types<DefaultConfig<int>, PortableConfig<3, std::size_t>
#ifdef LACUNA_FULL_TESTS
                               ,
                               DefaultConfig<std::size_t>, DefaultConfig<std::int64_t>,
                               PortableConfig<1, int>, PortableConfig<2, std::int64_t>
#endif
                               >;
TYPED_TEST_SUITE(RowPrimitives, Configs, );

TYPED_TEST(RowPrimitives, MapVisitsEachEntryOnceWithItsRow) {
  this->for_each_problem([](const Problem& problem, const auto& rows, const Array<Number>& values) {
    Numbers expected(problem.values.size());
    const auto output = to_device<Number>(expected);
    problem.for_each_row([&](int /*set*/, std::int64_t row, std::int64_t begin, std::int64_t end) {
      for (std::int64_t k = begin; k < end; ++k) expected[k] = row * 1000 + problem.values[k];
    });
    experimental::map_entries<typename TypeParam::Backend>(
        Exec(), "test::map", rows, Read{values.data()}, Record{output.data(), problem.entries});
    EXPECT_TRUE(holds(output, expected));
  });
}

TYPED_TEST(RowPrimitives, ReduceStoresEachRowOnce) {
  this->for_each_problem([](const Problem& problem, const auto& rows, const Array<Number>& values) {
    Numbers sums(sets * problem.rows);
    Numbers maxima(sums.size());
    const auto sum_output = to_device<Number>(sums);
    const auto max_output = to_device<Number>(maxima);
    problem.for_each_row([&](int set, std::int64_t row, std::int64_t begin, std::int64_t end) {
      Number& max = maxima[set * problem.rows + row] = detail::lowest<Number>;
      for (std::int64_t k = begin; k < end; ++k) {
        sums[set * problem.rows + row] += problem.values[k] + row % 100;
        max = std::max(max, problem.values[k]);
      }
    });
    using Backend = typename TypeParam::Backend;
    experimental::reduce_rows<Backend>(Exec(), "test::sum", rows, ReadPlusRow{values.data()},
                                       experimental::Sum<Number>{},
                                       AddTotal{sum_output.data(), problem.rows});
    experimental::reduce_rows<Backend>(Exec(), "test::max", rows, Read{values.data()},
                                       experimental::Max<Number>{},
                                       AddTotal{max_output.data(), problem.rows});
    EXPECT_TRUE(holds(sum_output, sums));
    EXPECT_TRUE(holds(max_output, maxima));
  });
}

TYPED_TEST(RowPrimitives, TransformGivesEachEntryItsRowsTotalInPlace) {
  this->for_each_problem([](const Problem& problem, const auto& rows, const Array<Number>& values) {
    Numbers expected = problem.values;
    problem.for_each_row([&](int /*set*/, std::int64_t row, std::int64_t begin, std::int64_t end) {
      Number sum = 0;
      for (std::int64_t k = begin; k < end; ++k) sum += expected[k] += row % 100;
      for (std::int64_t k = begin; k < end; ++k) expected[k] += sum * 1000;
    });
    experimental::transform_rows<typename TypeParam::Backend>(Exec(), "test::transform", rows,
                                                              ReadPlusRow{values.data()},
                                                              ItemPlusSum{}, Write{values.data()});
    EXPECT_TRUE(holds(values, expected));
  });
}

TYPED_TEST(RowPrimitives, TransformRebasesOnEachRowsPivot) {
  this->for_each_problem([](const Problem& problem, const auto& rows, const Array<Number>& values) {
    Numbers expected = problem.values;
    problem.for_each_row([&](int /*set*/, std::int64_t, std::int64_t begin, std::int64_t end) {
      if (begin == end) return;
      const Number max = *std::max_element(expected.begin() + begin, expected.begin() + end);
      Number sum = 0;
      for (std::int64_t k = begin; k < end; ++k) sum += expected[k] = max - expected[k];
      for (std::int64_t k = begin; k < end; ++k) expected[k] += sum * 1000;
    });
    experimental::transform_rows<typename TypeParam::Backend>(
        Exec(), "test::transform", rows, Read{values.data()}, DistancePlusSum{},
        Write{values.data()});
    EXPECT_TRUE(holds(values, expected));
  });
}

TEST(RowPartition, TilesHoldBoundedWorkAndShortRowsAreNeverCut) {
  constexpr detail::TileGeometry geometry = detail::tiles_for<Memory>;
  for (const RowProfile& profile : row_profiles(geometry)) {
    SCOPED_TRACE(profile.name);
    const Numbers offsets = profile.offsets();
    const experimental::RowPartition<int, Memory> partition(Exec(), to_device<int>(offsets),
                                                            offsets.back(), offsets.back());
    const auto tiles = partition.tiles();
    const auto boundaries =
        to_host(Array<const detail::TileBoundary>(tiles.boundaries, tiles.per_set + 1));
    EXPECT_EQ(boundaries.back().entry, offsets.back());
    EXPECT_EQ(boundaries.back().row, partition.rows());
    for (int tile = 0; tile < tiles.per_set; ++tile) {
      const auto& start = boundaries[tile];
      EXPECT_LE(boundaries[tile + 1].entry - start.entry, geometry.capacity);
      EXPECT_LE(boundaries[tile + 1].row - start.row, geometry.pitch() + 1);
      if (!start.is_cut()) continue;
      EXPECT_LT(start.last_cut - start.first_cut, geometry.most_cuts(profile.lengths[start.row]));
    }
  }
}

/// A GPU searches for one boundary at a time, and a CPU for a group.
TEST(TileBoundaries, AreTheSameAloneAndInAGroup) {
  constexpr detail::TileGeometry geometry = detail::device_tiles;
  for (const RowProfile& profile : row_profiles(geometry)) {
    const Numbers offsets = profile.offsets();
    const auto rows = static_cast<Number>(profile.lengths.size());
    const detail::FindTileBoundary<Number> find{offsets.data(), rows, offsets.back(), geometry};
    const Number count = detail::divide_up(rows + offsets.back(), geometry.pitch()) + 1;
    std::vector<detail::TileBoundary> found(count);
    const detail::WriteTileBoundaries<Number> search{find, find, count, found.data()};
    for (Number first = 0; first < count; first += search.group) search.write_group(first, count);
    for (Number number = 0; number < count; ++number) {
      const detail::TileBoundary alone = find(number);
      ASSERT_EQ(Numbers({alone.row, alone.entry, alone.before, alone.after}),
                Numbers({found[number].row, found[number].entry, found[number].before,
                         found[number].after}));
    }
  }
}

}  // namespace lacuna::test::rows
