#pragma once

// A tile on a CPU: a part of a long system in each SIMD lane.

#include <lacuna/linalg/detail/tridiagonal/host_group.hpp>
#include <lacuna/linalg/detail/tridiagonal/screens.hpp>
#include <lacuna/linalg/detail/tridiagonal/segments.hpp>

namespace lacuna::detail::tridiagonal {

/// Each block of a lane is eliminated alone and then joined to those before it. That costs nothing,
/// and rounding errors add up along the longest such run, not the whole part. More blocks would
/// spare scalar joins across the lanes, but their pivot rows must stay in the cache.
inline constexpr int blocks_per_part = 8;
inline constexpr int lane_rows = blocks_per_part * block_rows;

/// What the second pass keeps of a tile's elimination.
template <class T>
struct TilePivots {
  struct OfBlock {
    LaneRows<T, 6, lane_count<T>> inner[block_rows - 2];
    LaneRows<T, 7, lane_count<T>> joint_left;
    LaneRows<T, 6, lane_count<T>> joint_right;
  };
  OfBlock blocks[blocks_per_part];
};

template <bool Pivots, class T>
class HostTile {
  static constexpr int width = lane_count<T>;

 public:
  explicit HostTile(const LaneGroup<T, width>& group) : group_(group) {}

  void reduce() { eliminate_inside<false>(nullptr); }
  void reduce(TilePivots<T>& pivots) { eliminate_inside<true>(&pivots); }

  int used() const { return group_.used(); }
  Segment<T> segment(int lane) const { return parts_.get(lane); }
  int flaws(int lane) const { return flaws_[lane]; }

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
    Lanes<T, width> left;
    Lanes<T, width> right;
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

  template <bool Keeps>
  void eliminate_inside([[maybe_unused]] TilePivots<T>* pivots) {
    InputBlocks<T, width> inputs;
    LaneSegments parts;
    LaneSegments leaves;
    LaneWatches<T, width> watches;
    RealOf<T> doubts[width] = {};
    for (int block = 0; block < blocks_per_part; ++block) {
      inputs.load(group_, block * block_rows, block_rows);
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < width; ++lane) {
        leaves.set(lane, segment_of(inputs.get(0, lane), inputs.get(1, lane)));
      }
      for (int i = 0; i < block_rows; ++i) {
        group_.prefetch_row(block * block_rows + i, at_lower, at_input);
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < (Keeps ? width : 0); ++lane) {
          doubts[lane] = choose(is_dominant(inputs.get(i, lane)), doubts[lane], RealOf<T>(1));
        }
        if (i < 2) continue;
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < width; ++lane) {
          Segment<T> leaf = leaves.get(lane);
          Watch<T> watch = watches.get(lane);
          [[maybe_unused]] const auto pivot = extend<Pivots>(leaf, inputs.get(i, lane), watch);
          leaves.set(lane, leaf);
          if constexpr (Keeps) {
            pivots->blocks[block].inner[i - 2].set(lane, pivot);
            watches.set(lane, watch);
          }
        }
      }
      if (block == 0) {
        parts = leaves;
        continue;
      }
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < width; ++lane) {
        Segment<T> part = parts.get(lane);
        Watch<T> watch = watches.get(lane);
        [[maybe_unused]] const Joint<T> joint = join<Pivots>(part, leaves.get(lane), watch);
        parts.set(lane, part);
        if constexpr (Keeps) {
          pivots->blocks[block].joint_left.set(lane, joint.left);
          pivots->blocks[block].joint_right.set(lane, joint.right);
          watches.set(lane, watch);
        }
      }
    }
    parts_ = parts;
    for (int lane = 0; lane < width; ++lane) {
      flaws_[lane] = watches.get(lane).flaws() | (doubts[lane] == 0 ? no_flaw : in_doubt);
    }
  }

  void substitute_back(const typename TilePivots<T>::OfBlock& pivots, int block,
                       const LanePairs& start, const LanePairs& end) {
    LanePairs next = end;
    Block<T, width> x;
    x.at[block_rows - 1] = next.left;
    for (int i = block_rows - 2; i > 0; --i) {
      group_.prefetch_row(block * block_rows + i, at_output, at_output);
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < width; ++lane) {
        const Pair<T> known = next.get(lane);
        const T found = inner_unknown(pivots.inner[i - 1].get(lane), known, start.get(lane));
        next.set(lane, {found, known.left});
        x.at[i].set(lane, found);
      }
    }
    x.at[0] = start.right;
    for (int lane = 0; lane < width; ++lane) flaws_[lane] |= flaws_of_unknown(next.left.get(lane));
    group_.store(block * block_rows, block_rows, x);
  }

  LaneGroup<T, width> group_;
  LaneSegments parts_;
  LanePairs start_;
  LanePairs end_;
  int flaws_[width];
};

}  // namespace lacuna::detail::tridiagonal
