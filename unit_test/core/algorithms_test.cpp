// Flat loops, scan, sort by key and histogram.

#include <lacuna/detail/algorithm/histogram.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>

#include <support/views.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace lacuna::test::algorithms {

constexpr Workspace<Memory>* no_workspace = nullptr;

/// On a CPU a small team stands in for a GPU's.
using Team =
    detail::PortableTeam<Exec, detail::runs_on_host<Exec> ? 3 : detail::streaming_team_size>;

TEST(HostLoops, VisitEachIndexOnce) {
  const Kokkos::DefaultHostExecutionSpace host;
  for (const std::int64_t count : {0, 1, 2, 7, 100, 4097}) {
    std::vector<int> visits(count);
    const auto visit = [&](std::int64_t i) { ++visits.at(i); };
    detail::for_each_index(host, "test::shared", count, visit);
    detail::for_each_index(host, "test::alone", count, visit, count);
    detail::for_each_index_dynamic(host, "test::turns", count, 3, visit);
    EXPECT_EQ(visits, std::vector<int>(count, 3)) << count;
  }
}

template <class Integer, class Scan>
void check_scan(const Scan& scan, Integer largest) {
  constexpr int tile = detail::ScanTile<Team, Integer>::tile;
  std::mt19937_64 random(3);
  for (const std::int64_t count : {0, 1, 2, tile - 1, tile, tile + 1, tile * tile + 1, 20003}) {
    std::vector<Integer> terms(count);
    for (Integer& term : terms) term = static_cast<Integer>(random() % largest);
    const auto data = to_device<Integer>(terms);
    scan(data.data(), count);
    std::vector<Integer> expected(count);
    std::exclusive_scan(terms.begin(), terms.end(), expected.begin(), Integer{0});
    EXPECT_TRUE(to_host(data) == expected) << count << " terms";
  }
}

TEST(ExclusiveScan, SumsWhatComesBefore) {
  const auto scan = [](auto* data, std::int64_t count) {
    detail::exclusive_scan(Exec(), "test::scan", data, count, no_workspace);
  };
  check_scan<int>(scan, 100);
  check_scan<std::int64_t>(scan, std::int64_t{1} << 36);
}

TEST(ExclusiveScan, SumsOnThePortableSchedule) {
  if (Exec().concurrency() < Team::size) GTEST_SKIP() << "needs more threads";
  const auto scan = [](auto* data, std::int64_t count) {
    detail::portable_exclusive_scan<Team>(Exec(), "test::scan", data, count, no_workspace);
  };
  check_scan<std::uint64_t>(scan, std::uint64_t{1} << 36);
}

/// Keys have random bits above `bits` too, which must not affect the order.
template <class Key, class Index, class Sort>
void check_sort(const Sort& sort, std::int64_t tile, const std::vector<int>& bit_counts) {
  std::mt19937_64 random(4);
  for (const std::int64_t count : {std::int64_t{2}, tile - 1, tile, tile + 1, 9 * tile + 7}) {
    for (const int bits : bit_counts) {
      std::vector<Key> keys(count);
      for (Key& key : keys) key = static_cast<Key>(random() % 3 == 0 ? ~Key{0} : random());
      std::vector<Index> order(count);
      std::iota(order.begin(), order.end(), 0);
      const std::vector key_arrays{to_device<Key>(keys), to_device<Key>(keys)};
      const std::vector value_arrays{to_device<Index>(order), to_device<Index>(order)};
      detail::SortBuffers<Key, Index> buffers{key_arrays[0].data(), key_arrays[1].data(),
                                              value_arrays[0].data(), value_arrays[1].data(),
                                              count};
      sort(buffers, bits);

      const Key mask = ~Key{0} >> (8 * sizeof(Key) - bits);
      std::stable_sort(order.begin(), order.end(),
                       [&](Index a, Index b) { return (keys[a] & mask) < (keys[b] & mask); });
      std::vector<Key> sorted(count);
      std::transform(order.begin(), order.end(), sorted.begin(), [&](Index i) { return keys[i]; });
      SCOPED_TRACE(testing::Message() << count << " keys of " << bits << " bits");
      EXPECT_TRUE(to_host(Array<Index>(buffers.values, count)) == order);
      EXPECT_TRUE(to_host(Array<Key>(buffers.keys, count)) == sorted);
    }
  }
}

TEST(SortByKey, IsStable) {
  const auto sort = [](auto& buffers, int bits) {
    detail::sort_by_key(Exec(), buffers, bits, no_workspace);
  };
  check_sort<std::uint32_t, std::uint32_t>(sort, 8192, {1, 8, 11, 12, 23, 32});
  check_sort<std::uint64_t, std::uint64_t>(sort, 8192, {5, 33, 64});
  // So many that a CPU's threads gather them in lines.
  check_sort<std::uint32_t, std::uint64_t>(sort, 45000, {19});
}

TEST(SortByKey, IsStableOnThePortableSchedule) {
  if (Exec().concurrency() < Team::size) GTEST_SKIP() << "needs more threads";
  const auto sort = [](auto& buffers, int bits) {
    detail::portable_radix_sort<Team>(Exec(), buffers, bits, no_workspace);
  };
  constexpr int tile = detail::RadixPass<Team, unsigned, unsigned>::tile;
  check_sort<std::uint32_t, std::uint32_t>(sort, tile, {1, 4, 5, 8, 9, 21, 32});
  check_sort<std::uint64_t, std::uint64_t>(sort, tile, {35, 64});
}

TEST(SortByKey, NeedsJustEnoughBits) {
  EXPECT_EQ(detail::bits_for(0), 0);
  EXPECT_EQ(detail::bits_for(1), 0);
  EXPECT_EQ(detail::bits_for(2), 1);
  EXPECT_EQ(detail::bits_for(256), 8);
  EXPECT_EQ(detail::bits_for(257), 9);
  EXPECT_EQ(detail::bits_for(detail::max_value<std::int64_t>), 63);
}

using BinOf = detail::ReadArray<std::int64_t>;

template <class Count, class Histogram>
void check_histogram(const Histogram& histogram) {
  std::mt19937_64 random(5);
  for (const std::int64_t bins : {1, 10, 256, 257, 4096, 4097, 100000}) {
    for (const std::int64_t count : {0, 1, 511, 513, 70001}) {
      std::vector<std::int64_t> samples(count);
      std::vector<Count> expected(bins);
      for (std::int64_t& sample : samples) {
        sample = static_cast<std::int64_t>(random() % (bins + 1)) - 1;
        if (sample >= 0) ++expected[sample];
      }
      for (const bool sorted : {false, true}) {
        if (sorted) std::sort(samples.begin(), samples.end());
        const auto input = to_device<std::int64_t>(samples);
        const auto counts = to_device<Count>(std::vector<int>(bins, 77));
        histogram(BinOf{input.data()}, count, counts.data(), bins);
        EXPECT_TRUE(to_host(counts) == expected)
            << count << " samples in " << bins << " bins, sorted: " << sorted;
      }
    }
  }
}

TEST(Histogram, CountsEachBinAndSkipsNegativeSamples) {
  const auto histogram = [](BinOf bin_of, std::int64_t count, auto* counts, std::int64_t bins) {
    detail::histogram(Exec(), bin_of, count, counts, bins, no_workspace);
  };
  check_histogram<std::uint32_t>(histogram);
  check_histogram<std::uint64_t>(histogram);
}

TEST(Histogram, CountsWithTeamsOfSeveralThreads) {
  if (Exec().concurrency() < Team::size) GTEST_SKIP() << "needs more threads";
  check_histogram<std::uint32_t>(
      [](BinOf bin_of, std::int64_t count, auto* counts, std::int64_t bins) {
        detail::atomic_histogram<Team>(Exec(), bin_of, count, counts, bins);
      });
}

}  // namespace lacuna::test::algorithms
