#pragma once

// Long systems on a CPU. The first pass reduces each tile to segments, one thread for each system
// solves for the ends of those, and the second pass repeats each tile's elimination, which costs
// less than storing it, and substitutes back.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_lanes.hpp>
#include <lacuna/linalg/detail/tridiagonal/probe.hpp>
#include <lacuna/linalg/detail/tridiagonal/segments.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace lacuna::detail::tridiagonal {
inline namespace LACUNA_IMPL_HOST_ABI {

// A tile on a CPU: a part of a long system in each SIMD lane.

/// Each block of a lane is eliminated alone and then joined to those before it. That costs nothing,
/// and rounding errors add up along the longest such run, not the whole part. More blocks would
/// spare scalar joins across the lanes, but their pivot rows must stay in the cache.
inline constexpr int blocks_per_part = 8;
inline constexpr int lane_rows = blocks_per_part * block_rows;

/// What the second pass keeps of a tile's elimination.
template <class T>
struct TilePivots {
  struct OfBlock {
    LaneRows<T, 6, host_width<T>> inner[block_rows - 2];
    LaneRows<T, 7, host_width<T>> joint_left;
    LaneRows<T, 6, host_width<T>> joint_right;
  };
  OfBlock blocks[blocks_per_part];
};

template <class T>
class HostTile {
  static constexpr int width = host_width<T>;

 public:
  /// The lanes are `apart` if they hold different systems.
  HostTile(const LaneAccess<T, width>& access, bool pivoting, bool apart)
      : access_(access), pivoting_(pivoting), apart_(apart) {}

  void reduce() { eliminate_inside<false>(nullptr); }
  void reduce(TilePivots<T>& pivots) { eliminate_inside<true>(&pivots); }

  int used() const { return access_.used(); }
  Segment<T> segment(int lane) const { return parts_.get(lane); }
  PivotBound<T> bound(int lane) const { return bounds_.get(lane); }
  int status_bits(int lane) const { return status_bits_[lane]; }

  void set_ends(int lane, const Ends<T>& ends) {
    start_.set(lane, ends.start);
    end_.set(lane, ends.end);
  }

  /// Writes the unknowns, once each lane has its ends.
  void finish(const TilePivots<T>& pivots) {
    const LanePairs part_start = start_;
    LanePairs end = end_;
    for (int block = blocks_per_part - 1; block >= 0; --block) {
      const auto& own = pivots.blocks[block];
      LanePairs start = part_start;
      if (block > 0) {
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < width; ++lane) {
          const Joint<T> joint{own.joint_left.get(lane), own.joint_right.get(lane)};
          start.set(lane, pair_between(joint, {part_start.get(lane), end.get(lane)}));
        }
      }
      substitute_back(own, block, start, end);
      end = start;
    }
  }

 private:
  struct LanePairs {
    KOKKOS_FORCEINLINE_FUNCTION Pair<T> get(int lane) const {
      return {left.get(lane), right.get(lane)};
    }
    KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const Pair<T>& pair) {
      left.set(lane, pair.left);
      right.set(lane, pair.right);
    }
    LaneArray<T, width> left;
    LaneArray<T, width> right;
  };

  struct LaneSegments {
    KOKKOS_FORCEINLINE_FUNCTION Segment<T> get(int lane) const {
      return {top.get(lane), bottom.get(lane)};
    }
    KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const Segment<T>& segment) {
      top.set(lane, segment.top);
      bottom.set(lane, segment.bottom);
    }
    LaneRows<T, 5, width> top;
    LaneRows<T, 4, width> bottom;
  };

  struct LaneBounds {
    KOKKOS_FORCEINLINE_FUNCTION PivotBound<T> get(int lane) const {
      return {ratio[lane], feedback[lane], through[lane]};
    }
    KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const PivotBound<T>& bound) {
      ratio[lane] = bound.ratio;
      feedback[lane] = bound.feedback;
      through[lane] = bound.through;
    }
    RealOf<T> ratio[width];
    RealOf<T> feedback[width];
    RealOf<T> through[width];
  };

  /// One system may not decide this for another, whose bits it would change.
  KOKKOS_FORCEINLINE_FUNCTION bool needs_exchanges(const InputBlocks<T, width>& inputs) const {
    if (!pivoting_ || apart_) return pivoting_;
    RealOf<T> needs[width] = {};
    for (int i = 0; i < block_rows; ++i) {
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < width; ++lane)
        needs[lane] = if_else(is_weakly_dominant(inputs.get(i, lane)), needs[lane], RealOf<T>(1));
    }
    return std::count(needs, needs + width, RealOf<T>(0)) < width;
  }

  template <bool Keeps>
  void eliminate_inside([[maybe_unused]] TilePivots<T>* pivots) {
    InputBlocks<T, width> inputs;
    LaneSegments parts;
    LaneSegments leaves;
    LaneChecks<T, width> checks;
    LaneBounds bounds;
    for (int lane = 0; lane < width; ++lane) bounds.set(lane, {});
    for (int block = 0; block < blocks_per_part; ++block) {
      inputs.load(access_, block * block_rows, block_rows);
      const bool block_pivots = needs_exchanges(inputs);
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < width; ++lane) {
        leaves.set(lane, segment_of(inputs.get(0, lane), inputs.get(1, lane)));
      }
      for (int i = 0; i < block_rows; ++i) {
        access_.prefetch_row(block * block_rows + i, at_lower, at_input);
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < (Keeps ? 0 : width); ++lane) {
          PivotBound<T> bound = bounds.get(lane);
          bound.observe(inputs.get(i, lane));
          bounds.set(lane, bound);
        }
        if (i < 2) continue;
        with_pivoting(block_pivots, [&](auto exchanges) LACUNA_IMPL_INLINE_LAMBDA {
          LACUNA_IMPL_SIMD
          for (int lane = 0; lane < width; ++lane) {
            Segment<T> leaf = leaves.get(lane);
            PivotCheck<T> check = checks.get(lane);
            [[maybe_unused]] const auto pivot =
                extend<decltype(exchanges)::value>(leaf, inputs.get(i, lane), check);
            leaves.set(lane, leaf);
            if constexpr (Keeps) {
              pivots->blocks[block].inner[i - 2].set(lane, pivot);
              checks.set(lane, check);
            }
          }
        });
      }
      if (block == 0) {
        parts = leaves;
        continue;
      }
      with_pivoting(pivoting_, [&](auto exchanges) LACUNA_IMPL_INLINE_LAMBDA {
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < width; ++lane) {
          Segment<T> part = parts.get(lane);
          PivotCheck<T> check = checks.get(lane);
          [[maybe_unused]] const Joint<T> joint =
              join<decltype(exchanges)::value>(part, leaves.get(lane), check);
          parts.set(lane, part);
          if constexpr (Keeps) {
            pivots->blocks[block].joint_left.set(lane, joint.left);
            pivots->blocks[block].joint_right.set(lane, joint.right);
            checks.set(lane, check);
          }
        }
      });
    }
    parts_ = parts;
    bounds_ = bounds;
    for (int lane = 0; lane < width; ++lane) status_bits_[lane] = checks.get(lane).status_bits();
  }

  void substitute_back(const typename TilePivots<T>::OfBlock& pivots, int block,
                       const LanePairs& start, const LanePairs& end) {
    LanePairs next = end;
    Block<T, width> x;
    x.at[block_rows - 1] = next.left;
    for (int i = block_rows - 2; i > 0; --i) {
      access_.prefetch_row(block * block_rows + i, at_output, at_output);
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < width; ++lane) {
        const Pair<T> known = next.get(lane);
        const T found = inner_unknown(pivots.inner[i - 1].get(lane), known, start.get(lane));
        next.set(lane, {found, known.left});
        x.at[i].set(lane, found);
      }
    }
    x.at[0] = start.right;
    for (int lane = 0; lane < width; ++lane)
      status_bits_[lane] |= check_unknown(next.left.get(lane));
    access_.store(block * block_rows, block_rows, x);
  }

  LaneAccess<T, width> access_;
  bool pivoting_;
  bool apart_;
  LaneSegments parts_;
  LaneBounds bounds_;
  LanePairs start_;
  LanePairs end_;
  int status_bits_[width];
};

/// A segment among those that one thread solves.
template <class T>
struct Link {
  Segment<T> segment;
  PivotBound<T> bound;
  /// With what precedes it.
  Joint<T> joint;
  Ends<T> ends;
};

/// The segment of all the links, joined in a tree. Sets their joints.
template <class T>
Segment<T> join_links(Link<T>* links, std::int64_t count, bool pivoting, PivotCheck<T>& check) {
  if (count == 1) return links->segment;
  const std::int64_t half = count / 2;
  Segment<T> whole = join_links(links, half, pivoting, check);
  const Segment<T> second = join_links(links + half, count - half, pivoting, check);
  links[half].joint =
      pivoting ? join<true>(whole, second, check) : join<false>(whole, second, check);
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
template <class T>
struct HostPasses {
  static constexpr int width = host_width<T>;
  using Tile = HostTile<T>;

  void reduce(std::int64_t number) const {
    Tile tile(access_of(number), pivoting, interleaved);
    tile.reduce();
    Link<T>* const own = link_of(number);
    if (interleaved) {
      for (int lane = 0; lane < tile.used(); ++lane) {
        own[lane * length].segment = tile.segment(lane);
        own[lane * length].bound = tile.bound(lane);
      }
    } else {
      RawArray<Link<T>, width> lanes;
      PivotCheck<T> ignored;
      own->segment = join_lanes(tile, lanes.data(), ignored);
      own->bound = tile.bound(0);
      for (int lane = 1; lane < width; ++lane) own->bound.join(tile.bound(lane));
    }
  }

  void solve_links(std::int64_t system) const {
    Link<T>* const own = links + system * length;
    PivotCheck<T> check;
    const Segment<T> whole = join_links(own, length, pivoting, check);
    const Root<T> root =
        pivoting ? eliminate_whole<true>(whole, check) : eliminate_whole<false>(whole, check);
    split_links(own, length, ends_of(root));
    PivotBound<T> bound;
    for (std::int64_t link = 0; link < length; ++link) bound.join(own[link].bound);
    findings.status_bits[system] =
        check.status_bits() | (bound.is_in_doubt() ? in_doubt : no_failure);
  }

  void finish(std::int64_t number, TilePivots<T>& pivots) const {
    Tile tile(access_of(number), pivoting, interleaved);
    tile.reduce(pivots);
    const Link<T>* const own = link_of(number);
    RawArray<Link<T>, width> lanes;
    PivotCheck<T> check;
    if (!interleaved) {
      join_lanes(tile, lanes.data(), check);
      split_links(lanes.data(), width, own->ends);
    }
    for (int lane = 0; lane < width; ++lane) {
      tile.set_ends(lane,
                    interleaved ? own[min(lane, tile.used() - 1) * length].ends : lanes[lane].ends);
    }
    tile.finish(pivots);
    for (int lane = 0; lane < tile.used(); ++lane) {
      add_status_bits(findings.status_bits[first_system(number) + (interleaved ? lane : 0)],
                      tile.status_bits(lane) | check.status_bits());
    }
  }

  void probe(std::int64_t number) const {
    const std::int64_t first = first_system(number);
    const auto count =
        static_cast<int>(min<std::int64_t>(interleaved ? width : 1, systems.count - first));
    const auto is_in_doubt = [](int status_bits) { return (status_bits & in_doubt) != 0; };
    if (std::none_of(findings.status_bits + first, findings.status_bits + first + count,
                     is_in_doubt))
      return;
    const LaneProbes<T, width> probes = probe_lanes(access_of(number), lane_rows);
    for (int lane = 0; lane < count; ++lane)
      findings.probe(first + lane, position(number)) = probes.get(lane);
    Probe<T>& whole = findings.probe(first, position(number));
    for (int lane = 1; lane < (interleaved ? 0 : width); ++lane)
      whole = joined(whole, probes.get(lane));
  }

  Segment<T> join_lanes(const Tile& tile, Link<T>* lanes, PivotCheck<T>& check) const {
    for (int lane = 0; lane < width; ++lane) lanes[lane].segment = tile.segment(lane);
    return join_links(lanes, width, pivoting, check);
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
  LaneAccess<T, width> access_of(std::int64_t number) const {
    using Access = LaneAccess<T, width>;
    const std::int64_t row = position(number) * lane_rows;
    return interleaved ? Access::of_systems(systems, first_system(number), row)
                       : Access::of_parts(systems, first_system(number), row * width, lane_rows);
  }

  Systems<T> systems;
  bool pivoting;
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
  static constexpr int width = host_width<T>;

  static std::int64_t links_in(std::int64_t rows, bool interleaved) {
    return divide_up<std::int64_t>(rows, interleaved ? lane_rows : lane_rows * width);
  }

  template <class Exec>
  static std::size_t workspace_bytes(const Exec& exec, std::int64_t rows, std::int64_t count) {
    const std::int64_t links = links_in(rows, count >= width) * count;
    return scratch_bytes<Link<T>>(links) + scratch_bytes<int>(count) +
           scratch_bytes<Probe<T>>(links) + scratch_bytes<TilePivots<T>>(workers_for(exec, links));
  }

  template <class Exec, class MemorySpace>
  static void solve(const Exec& exec, const Systems<T>& systems, bool pivoting,
                    const StatusWriter& status, Scratch<Exec, MemorySpace>& scratch) {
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
    const HostPasses<T> passes{systems, pivoting, systems_fastest, interleaved,
                               groups,  length,   links,           findings};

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
    ReportFailures<T>{systems, status, findings}.template launch<Host>(exec);
  }
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::tridiagonal
