// reduce_row_vectors under each schedule, on integers, so that every result is exact.

#include <lacuna/experimental/vector_primitives.hpp>

#include <support/comparisons.hpp>
#include <support/row_profiles.hpp>
#include <support/views.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

namespace lacuna::test::vectors {

using experimental::VectorLayout;

constexpr int sets = 2;
constexpr int source_count = 37;
constexpr std::int64_t skipped_row = 2;

/// Entry `k` selects vector `k % source_count`, with a weight that depends on its row and set.
struct WeightedSum : experimental::Sum<int> {
  struct Sources {
    KOKKOS_FUNCTION experimental::WeightedVector<int, int> operator()(std::int64_t index) const {
      return {first + index % source_count * pitch, weight};
    }
    const int* first;
    std::int64_t pitch;
    int weight;
  };

  KOKKOS_FUNCTION Sources sources(int set, std::int64_t row) const {
    return {source, source_pitch, static_cast<int>(row % 3) + set + 1};
  }
  KOKKOS_FUNCTION static int add(int total, int weight, int element) {
    return total + weight * element;
  }
  KOKKOS_FUNCTION int* target(int set, std::int64_t row) const {
    return row == skipped_row ? nullptr : targets + (set * rows + row) * target_pitch;
  }
  KOKKOS_FUNCTION static bool reads_target() { return true; }
  /// Adds, so that a second store shows.
  KOKKOS_FUNCTION static int result(int total, int old) { return old + total + 1; }

  const int* source;
  std::int64_t source_pitch;
  int* targets;
  std::int64_t target_pitch;
  std::int64_t rows;
};

template <class Backend>
void check(const RowProfile& profile, detail::TileGeometry tiles, const VectorLayout& layout) {
  SCOPED_TRACE(detail::concat(profile.name, ", width ", layout.width));
  const Indices offsets = profile.offsets();
  const std::int64_t rows = size_of(profile.lengths);
  std::vector<int> source(source_count * layout.width * layout.source_stride);
  for (std::size_t i = 0; i < source.size(); ++i) source[i] = static_cast<int>(i * i % 23) - 11;
  std::vector<int> expected(sets * rows * layout.width * layout.target_stride, 5);
  const auto device_source = to_device<int>(source);
  const auto targets = to_device<int>(expected);
  WeightedSum op{{},
                 device_source.data(),
                 layout.width * layout.source_stride,
                 targets.data(),
                 layout.width * layout.target_stride,
                 rows};
  const experimental::RowPartition<int, Memory> partition(Exec(), to_device<int>(offsets),
                                                          offsets.back(), profile.longest(), tiles);
  experimental::reduce_row_vectors<Backend>(Exec(), "test::vectors", partition.repeated(sets),
                                            layout, op);

  op.source = source.data();
  op.targets = expected.data();
  for (int set = 0; set < sets; ++set) {
    for (std::int64_t row = 0; row < rows; ++row) {
      int* target = op.target(set, row);
      for (std::int64_t f = 0; target && f < layout.width; ++f) {
        int& element = target[f * layout.target_stride];
        ++element;
        for (std::int64_t k = offsets[row]; k < offsets[row + 1]; ++k) {
          const auto term = op.sources(set, row)(k);
          element += term.weight * term.vector[f * layout.source_stride];
        }
      }
    }
  }
  const auto actual = to_host(targets);
  expect_indices({actual.begin(), actual.end()}, {expected.begin(), expected.end()}, "targets");
}

template <class Backend>
void check_every_profile(detail::TileGeometry tiles) {
  for (const RowProfile& profile : row_profiles(tiles)) {
    for (const VectorLayout& layout : {VectorLayout{3}, VectorLayout{12, 1, 1, true}}) {
      check<Backend>(profile, tiles, layout);
    }
  }
}

/// On a CPU, a small team and small tiles, so that the GPU's code is tested where there is no GPU.
template <int HostThreads>
void check_portable_schedule() {
  constexpr bool on_host = detail::runs_on_host<Exec>;
  if (on_host && Exec().concurrency() < HostThreads) GTEST_SKIP() << "too few threads for a team";
  using Team = detail::PortableTeam<Exec, on_host ? HostThreads : detail::device_team_size>;
  check_every_profile<Team>(on_host ? detail::TileGeometry{60, 4} : detail::device_tiles);
}

TEST(ReduceRowVectors, MatchesTheReferenceOnEveryRowProfile) {
  check_every_profile<void>(detail::tiles_for<Memory>);
}

TEST(ReduceRowVectors, MatchesItOnThePortableSchedule) { check_portable_schedule<1>(); }

TEST(ReduceRowVectors, MatchesItOnATeamOfSeveralThreads) { check_portable_schedule<3>(); }

TEST(ReduceRowVectors, TakesAnyWidthAndStride) {
  const detail::TileGeometry tiles = detail::tiles_for<Memory>;
  const RowProfile profile{"mixed", {3, 0, 7, 2 * tiles.capacity, 1, 300, 17, 0}};
  for (const std::int64_t width : {0, 1, 2, 4, 5, 20, 63, 64, 85, 132, 517}) {
    check<void>(profile, tiles, {width, 1, 1, width % 4 == 0});
    check<void>(profile, tiles, {width, 3, 2});
  }
}

/// Rows of up to 512 entries stay whole there, which leaves some tiles empty.
TEST(ReduceRowVectors, MatchesItOnTheShortTilesOfSmallMatrices) {
  constexpr int threads = detail::runs_on_host<Exec> ? 1 : detail::device_team_size;
  using Backend = detail::PortableTeam<Exec, threads>;
  for (const std::int64_t longest : {0, 1, 31, 32, 33, 511, 512, 513, 2100}) {
    const RowProfile profile{detail::concat("longest ", longest),
                             {longest, 0, longest / 2, longest / 9, 0, 0, longest, longest}};
    const auto tiles = detail::device_vector_tiles(8 + profile.offsets().back(), longest);
    ASSERT_LT(tiles.pitch(), detail::device_tiles.pitch());
    EXPECT_EQ(tiles.most_cuts(longest) > 0, longest > 512);
    check<Backend>(profile, tiles, {3});
    check<Backend>(profile, tiles, {64, 1, 1, true});
  }
}

TEST(ReduceRowVectors, UsesWideGroupsOnManyTiles) {
  const detail::TileGeometry tiles{60, 4};
  RowProfile profile{"many tiles", Indices(3000, 20)};
  profile.lengths[7] = 5000;
  for (const std::int64_t width : {20, 61, 64, 132}) {
    check<void>(profile, tiles, {width, 1, 1, width % 4 == 0});
  }
}

}  // namespace lacuna::test::vectors
