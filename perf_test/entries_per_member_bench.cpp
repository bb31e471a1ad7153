// Beside Lacuna's choice, each of the two methods alone: these rows set `most_cub_bins`.

#include <harness/cases.hpp>
#include <harness/random.hpp>

#include <lacuna/sparse/entries_per_member.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace lacuna::bench {
namespace member_counts {

constexpr std::int64_t entries = std::int64_t{1} << (on_gpu ? 25 : 23);

/// The member of each tuple, given for its row and column too.
struct Index {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return sorted ? i / 3 * batch / entries : random_bits(i / 3) % batch;
  }
  std::int64_t batch;
  bool sorted;
};

enum class Method { lacuna, atomics, cub };

Job count_members(Index index, Method method) {
  const auto memory = uninitialised<std::int64_t>(3 * entries);
  detail::generate(Exec(), "bench::indices", memory.data(), 3 * entries, index);
  const auto counts = uninitialised<int>(index.batch);
  const auto workspace = std::make_shared<Workspace<>>();
  const auto run = [=] {
    if (method == Method::lacuna) {
      const Kokkos::View<const std::int64_t**, Kokkos::LayoutRight> indices(memory.data(), entries,
                                                                            3);
      entries_per_member(Exec(), indices, counts, {BadIndex::ignore, *workspace});
    } else {
      const detail::MemberOfEntry<std::int64_t> member_of{{memory.data(), 3}, index.batch, {}};
      detail::histogram(Exec(), member_of, entries, reinterpret_cast<unsigned*>(counts.data()),
                        index.batch, workspace.get(), method == Method::cub ? index.batch : 0);
    }
  };
  const auto is_right = [=] {
    std::vector<int> expected(index.batch);
    for (std::int64_t i = 0; i < entries; ++i) ++expected[index(3 * i)];
    return to_host(counts) == expected;
  };
  // Memory is read in sectors of 32 bytes or more, so the members alone cost as much as the tuples.
  return {bytes_of(memory, counts), static_cast<double>(entries), run, is_right};
}

void add_rows(Rows& rows, Index index) {
  const std::string name =
      detail::concat("entries_per_member/", index.batch, index.sorted ? "_sorted/" : "_shuffled/");
  rows.push_back({name + "lacuna", [=] { return count_members(index, Method::lacuna); }});
  // CUB's scratch is a histogram for every block: gigabytes for a million members.
  if (!detail::uses_cuda_schedule<Exec> || index.batch > detail::most_scratch_bins) return;
  rows.push_back({name + "atomics", [=] { return count_members(index, Method::atomics); }});
  rows.push_back({name + "cub", [=] { return count_members(index, Method::cub); }});
}

}  // namespace member_counts

void add_entries_per_member_rows(Rows& rows) {
  for (const std::int64_t batch : {10, 256, 257, 1000, 1000000}) {
    for (const bool sorted : {true, false}) {
      member_counts::add_rows(rows, {batch, sorted});
    }
  }
}

}  // namespace lacuna::bench
