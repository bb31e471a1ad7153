#pragma once

// Long systems on a CPU. The first pass reduces each tile to segments, one thread for each system
// solves for the ends of those, and the second pass repeats each tile's elimination, which costs
// less than storing it, and substitutes back.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_probe.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_tile.hpp>
#include <lacuna/linalg/detail/tridiagonal/settle.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// A segment among those that one thread solves.
template <class T>
struct Link {
  Segment<T> segment;
  /// With what precedes it.
  Joint<T> joint;
  Ends<T> ends;
};

/// The segment of all the links, joined in a tree. Sets their joints.
template <bool Pivots, class T>
Segment<T> join_links(Link<T>* links, std::int64_t count, Watch<T>& watch) {
  if (count == 1) return links->segment;
  const std::int64_t half = count / 2;
  Segment<T> whole = join_links<Pivots>(links, half, watch);
  const Segment<T> second = join_links<Pivots>(links + half, count - half, watch);
  links[half].joint = join<Pivots>(whole, second, watch);
  return whole;
}

/// Sets the ends of each link from those of them all.
template <class T>
void split_links(Link<T>* links, std::int64_t count, const Ends<T>& ends) {
  if (count == 1) {
    links->ends = ends;
    return;
  }
  const std::int64_t half = count / 2;
  const Pair<T> middle = pair_between(links[half].joint, ends);
  split_links<T>(links, half, {ends.start, middle});
  split_links<T>(links + half, count - half, {middle, ends.end});
}

/// A tile's lanes are consecutive parts of one system, which it joins into one link; or, if systems
/// are interleaved, the same part of several, each with a link of its own. Tiles are numbered in
/// the order of the output's memory, which the prefetches count on.
template <bool Pivots, class T>
struct HostPasses {
  static constexpr int width = lane_count<T>;
  using Tile = HostTile<Pivots, T>;

  void reduce(std::int64_t number) const {
    Tile tile(group_of(number));
    tile.reduce();
    Link<T>* const own = link_of(number);
    if (interleaved) {
      for (int lane = 0; lane < tile.used(); ++lane)
        own[lane * length].segment = tile.segment(lane);
    } else {
      RawArray<Link<T>, width> lanes;
      Watch<T> unheeded;
      own->segment = join_lanes(tile, lanes.data(), unheeded);
    }
  }

  void solve_links(std::int64_t system) const {
    Link<T>* const own = links + system * length;
    Watch<T> watch;
    const Segment<T> whole = join_links<Pivots>(own, length, watch);
    split_links(own, length, ends_of(eliminate_whole<Pivots>(whole, watch)));
    findings.flaws[system] = watch.flaws();
  }

  void finish(std::int64_t number, TilePivots<T>& pivots) const {
    Tile tile(group_of(number));
    tile.reduce(pivots);
    const Link<T>* const own = link_of(number);
    RawArray<Link<T>, width> lanes;
    Watch<T> watch;
    if (!interleaved) {
      join_lanes(tile, lanes.data(), watch);
      split_links(lanes.data(), width, own->ends);
    }
    for (int lane = 0; lane < width; ++lane) {
      tile.set_ends(lane,
                    interleaved ? own[min(lane, tile.used() - 1) * length].ends : lanes[lane].ends);
    }
    tile.finish(pivots);
    for (int lane = 0; lane < tile.used(); ++lane) {
      add_flaws(findings.flaws[first_system(number) + (interleaved ? lane : 0)],
                tile.flaws(lane) | watch.flaws());
    }
  }

  void probe(std::int64_t number) const {
    const std::int64_t first = first_system(number);
    const auto count =
        static_cast<int>(min<std::int64_t>(interleaved ? width : 1, systems.count - first));
    const auto is_in_doubt = [](int flaws) { return (flaws & in_doubt) != 0; };
    if (std::none_of(findings.flaws + first, findings.flaws + first + count, is_in_doubt)) return;
    const LaneProbes<T, width> probes = probe_lanes(group_of(number), lane_rows);
    for (int lane = 0; lane < count; ++lane)
      findings.probe(first + lane, position(number)) = probes.get(lane);
    Probe<T>& whole = findings.probe(first, position(number));
    for (int lane = 1; lane < (interleaved ? 0 : width); ++lane)
      whole = joined(whole, probes.get(lane));
  }

  static Segment<T> join_lanes(const Tile& tile, Link<T>* lanes, Watch<T>& watch) {
    for (int lane = 0; lane < width; ++lane) lanes[lane].segment = tile.segment(lane);
    return join_links<Pivots>(lanes, width, watch);
  }

  std::int64_t first_system(std::int64_t number) const {
    return (systems_fastest ? number % groups : number / length) * (interleaved ? width : 1);
  }
  std::int64_t position(std::int64_t number) const {
    return systems_fastest ? number / groups : number % length;
  }
  Link<T>* link_of(std::int64_t number) const {
    return links + first_system(number) * length + position(number);
  }
  LaneGroup<T, width> group_of(std::int64_t number) const {
    using Group = LaneGroup<T, width>;
    const std::int64_t row = position(number) * lane_rows;
    return interleaved ? Group::of_systems(systems, first_system(number), row)
                       : Group::of_parts(systems, first_system(number), row * width, lane_rows);
  }

  Systems<T> systems;
  bool systems_fastest;
  /// Whether they also fill the lanes.
  bool interleaved;
  /// Tiles with the same rows.
  std::int64_t groups;
  /// Links in a system.
  std::int64_t length;
  Link<T>* links;
  Findings<T> findings;
};

template <class T>
struct HostTiles {
  static constexpr int width = lane_count<T>;

  static std::int64_t links_in(std::int64_t rows, bool interleaved) {
    return divide_up<std::int64_t>(rows, interleaved ? lane_rows : lane_rows * width);
  }

  template <class Exec>
  static std::size_t workspace_bytes(const Exec& exec, std::int64_t rows, std::int64_t count) {
    const std::int64_t links = links_in(rows, count >= width) * count;
    return scratch_bytes<Link<T>>(links) + scratch_bytes<int>(count) +
           scratch_bytes<Probe<T>>(links) + scratch_bytes<TilePivots<T>>(workers_for(exec, links));
  }

  template <bool Pivots, class Exec, class MemorySpace>
  static void solve(const Exec& exec, const Systems<T>& systems, const StatusWriter& status,
                    Scratch<Exec, MemorySpace>& scratch) {
    const std::int64_t count = systems.count;
    const bool systems_fastest = systems.axes[0].step[at_output] < systems.row_step[at_output];
    const bool interleaved = systems_fastest && count >= width;
    const std::int64_t groups = interleaved ? divide_up<std::int64_t>(count, width) : count;
    const std::int64_t length = links_in(systems.rows, interleaved);
    const std::int64_t tiles = groups * length;
    auto* const links = scratch.template take<Link<T>>(length * count);
    const Findings<T> findings{scratch.template take<int>(count),
                               scratch.template take<Probe<T>>(length * count), length};
    auto* const pivots = scratch.template take<TilePivots<T>>(workers_for(exec, tiles));
    const HostPasses<Pivots, T> passes{systems, systems_fastest, interleaved, groups,
                                       length,  links,           findings};

    for_each_index(exec, "lacuna::tridiagonal_solve::reduce", tiles,
                   [=](std::int64_t tile) { passes.reduce(tile); });
    for_each_index(exec, "lacuna::tridiagonal_solve::join", count,
                   [=](std::int64_t system) { passes.solve_links(system); });
    for_each_share(exec, "lacuna::tridiagonal_solve::finish", tiles,
                   [=](std::int64_t worker, std::int64_t begin, std::int64_t end) {
                     for (auto tile = begin; tile < end; ++tile)
                       passes.finish(tile, pivots[worker]);
                   });
    for_each_index(exec, "lacuna::tridiagonal_solve::probe", tiles,
                   [=](std::int64_t tile) { passes.probe(tile); });
    Settle<T>{systems, status, findings}.launch(exec);
  }
};

}  // namespace lacuna::detail::tridiagonal
