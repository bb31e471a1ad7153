#pragma once

// Moves many slices of one shape, each along a route of its own. A tile finds each of its routes
// once, and then all its threads share the elements.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/index/detail/common.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// The offsets at which a slice begins.
struct alignas(16) Route {
  std::int64_t from;
  std::int64_t to;
};

/// One slice of a tile, with the routes of its neighbours.
struct SliceInTile {
  /// Neighbours nearer than this are known.
  static constexpr int reach = 32;

  KOKKOS_FUNCTION const Route& neighbour(int distance) const { return routes[number + distance]; }

  Route route;
  const Route* routes;
  int number;
  int count;
};

/// Which step is the shorter in memory: from element to element, or from slice to slice.
enum class FastAxis {
  elements,
  /// Slices in the tensor whose order the routes follow, but elements in the other.
  slices_and_elements,
  slices,
};

/// A tensor's axes: those that pick a slice, and those within one.
struct SlicedAxes {
  SlicedAxes(const Axes& axes, int leading, std::int64_t unit = 1)
      : picking(axes.first(leading).scaled(unit)), slice(axes.from(leading).scaled(unit)) {}

  bool has_closer_slices() const { return picking.least_stride() < slice.least_stride(); }

  /// For routes that follow this tensor's order.
  FastAxis fast_axis(const SlicedAxes& other) const {
    if (!has_closer_slices()) return FastAxis::elements;
    return other.has_closer_slices() ? FastAxis::slices : FastAxis::slices_and_elements;
  }

  Axes picking;
  Axes slice;
};

struct SliceTile {
  std::int64_t first_slice;
  std::int64_t first_element;
  int slices;
  int elements;
};

/// A tile is some slices by some of their elements, so its work is the same whether slices are
/// single numbers or whole images.
class SliceTiling {
 public:
  struct Place {
    int slice;
    int element;
  };

  /// A tile has at most `capacity` elements and `most_slices` slices.
  SliceTiling(std::int64_t slices, std::int64_t elements, FastAxis fast, int capacity,
              int most_slices)
      : slices_(slices), elements_(elements), is_by_slice_(fast == FastAxis::elements) {
    const std::int64_t across = divide_up(elements, widest(slices, fast, capacity));
    tile_elements_ = static_cast<int>(divide_up(elements, across));
    tile_slices_ =
        static_cast<int>(min<std::int64_t>(min(capacity / tile_elements_, most_slices), slices));
    const std::int64_t down = divide_up(slices, std::int64_t{tile_slices_});
    count_ = across * down;
    tiles_in_run_ = Divider(is_by_slice_ ? across : down);
    run_ = is_by_slice_ ? tile_elements_ : tile_slices_;
    reciprocal_ = (1 << reciprocal_bits) / run_ + 1;
  }

  std::int64_t count() const { return count_; }

  KOKKOS_FUNCTION SliceTile operator[](std::int64_t number) const {
    const std::int64_t slow = tiles_in_run_.quotient(number);
    const std::int64_t fast = number - slow * tiles_in_run_.divisor();
    const std::int64_t slice = (is_by_slice_ ? slow : fast) * tile_slices_;
    const std::int64_t element = (is_by_slice_ ? fast : slow) * tile_elements_;
    return {slice, element, static_cast<int>(min<std::int64_t>(slices_ - slice, tile_slices_)),
            static_cast<int>(min<std::int64_t>(elements_ - element, tile_elements_))};
  }

  /// The largest capacity that `place` is exact for.
  static constexpr int most_items = 1024;

  /// Item `item` of a tile, which may lie outside it.
  KOKKOS_FUNCTION Place place(int item) const {
    const int slow = item * reciprocal_ >> reciprocal_bits;
    const int fast = item - slow * run_;
    return is_by_slice_ ? Place{slow, fast} : Place{fast, slow};
  }

 private:
  static constexpr int reciprocal_bits = 20;

  /// The most elements of a slice in one tile.
  static std::int64_t widest(std::int64_t slices, FastAxis fast, int capacity) {
    if (fast == FastAxis::elements) return capacity;
    // Where both tensors are column-major, all tiles work through one column at a time, so that it
    // stays in the cache. Otherwise a tile has whole cache lines each way.
    const std::int64_t run = fast == FastAxis::slices ? capacity : min(capacity, 64);
    return capacity / min(slices, run);
  }

  std::int64_t slices_;
  std::int64_t elements_;
  /// Whether a tile's items go slice by slice, rather than element by element.
  bool is_by_slice_;
  int tile_slices_;
  int tile_elements_;
  int run_;
  int reciprocal_;
  std::int64_t count_;
  Divider tiles_in_run_{1};
};

template <class Team, class RouteOf, class Move>
struct MoveTileInTeam {
  /// Loads in flight in each thread.
  static constexpr int batch = 4;
  static constexpr int capacity = batch * Team::size;
  static constexpr int most_slices = capacity;
  static_assert(capacity <= SliceTiling::most_items);
  using Shared = RawArray<Route, most_slices>;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& routes) const {
    const SliceTile tile = tiling[team.number()];
    LACUNA_IMPL_NO_UNROLL
    for (int slice = team.rank(); slice < tile.slices; slice += Team::size) {
      routes[slice] = route_of(tile.first_slice + slice);
    }
    team.barrier();

    typename Move::Item items[batch] = {};
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < batch; ++k) {
      const auto place = tiling.place(team.rank() + k * Team::size);
      if (place.slice >= tile.slices || place.element >= tile.elements) continue;
      items[k] = move.load({routes[place.slice], routes.data(), place.slice, tile.slices},
                           walk(tile.first_element + place.element));
    }
    LACUNA_IMPL_UNROLL
    for (const auto& item : items) move.store(item);
  }

  SliceTiling tiling;
  RouteOf route_of;
  Walk<2> walk;
  Move move;
};

/// Where a tile would have one element of each slice, threads have nothing to share. Each takes
/// several slices, a block apart.
template <class RouteOf, class Move>
struct MoveColumns {
  static constexpr std::int64_t block = 256;
  /// Enough that starting threads is not the limit. With more, so many columns would be in work at
  /// once that they left the cache; a single column gets as many as `Move` can join.
  static constexpr int slices_per_thread = 4;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t number = thread / block;
    const std::int64_t element = blocks_in_column.quotient(number);
    const std::int64_t first = (number - element * blocks_in_column.divisor()) * span;
    const std::int64_t end = min(first + span, slices);
    const Offsets<2> offsets = walk(element);
    typename Move::Item pending{};
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t slice = first + (thread & (block - 1)); slice < end; slice += block) {
      const auto item = move.load({route_of(slice), nullptr, 0, 1}, offsets);
      if (move.absorb(pending, item)) continue;
      move.store(pending);
      pending = item;
    }
    move.store(pending);
  }

  std::int64_t slices;
  /// The slices of one block.
  std::int64_t span;
  Divider blocks_in_column;
  RouteOf route_of;
  Walk<2> walk;
  Move move;
};

inline namespace LACUNA_IMPL_HOST_ABI {

/// No processor can guess a route, so routes are found, and their memory asked for, ahead of the
/// moves.
template <class RouteOf, class Move>
struct MoveTileOnHost {
  static constexpr int capacity = 16384;
  static constexpr int most_slices = 1024;

  void operator()(std::int64_t number) const {
    const SliceTile tile = tiling[number];
    // A local copy cannot alias the output.
    const Move local = move;
    const Offsets<2> first = walk(tile.first_element);
    const Offsets<2> step = walk.step();
    const bool is_flat = walk.is_flat();
    const bool is_run = is_flat && step[0] == Move::unit && step[1] == Move::unit;
    // Further into a slice, the processor's own prefetching has begun.
    const auto head = [&](int side) {
      return is_flat ? min<std::int64_t>(1 + (tile.elements - 1) * step[side],
                                         8 * cache_line / sizeof(*local.from))
                     : 1;
    };
    const Offsets<2> heads{head(0), head(1)};

    Route routes[most_slices];
    const auto look_ahead = [&](int slice) {
      if (slice >= tile.slices) return;
      const Route route = routes[slice] = route_of(tile.first_slice + slice);
      if (route.from == nowhere || route.to == nowhere) return;
      prefetch_gathered(local.from + route.from + first[0], heads[0]);
      prefetch_gathered(local.to + route.to + first[1], heads[1]);
    };
    for (int slice = 0; slice < SliceInTile::reach; ++slice) look_ahead(slice);
    for (int slice = 0; slice < tile.slices; ++slice) {
      look_ahead(slice + SliceInTile::reach);
      const Route route = routes[slice];
      if (is_run) {
        if (local.move_run({route, routes, slice, tile.slices}, first, tile.elements)) continue;
      }
      const auto move_one = [&](Offsets<2> element) {
        local.store(local.load({route, routes, slice, tile.slices}, element));
      };
      move_one(first);
      if (is_flat) {
        for (int i = 1; i < tile.elements; ++i) {
          move_one({first[0] + i * step[0], first[1] + i * step[1]});
        }
      } else {
        for (int i = 1; i < tile.elements; ++i) move_one(walk(tile.first_element + i));
      }
    }
  }

  SliceTiling tiling;
  RouteOf route_of;
  Walk<2> walk;
  Move move;
};

}  // namespace LACUNA_IMPL_HOST_ABI

/// Calls `move.store(move.load(slice, walk(element)))` for every element of every slice.
///
/// `move` has the pointers `from` and `to` that the offsets count from, and stores nothing for
/// `Item{}`. `move.absorb(a, b)` may fold item `b` into `a`, and says whether it did. A CPU first
/// offers `move.move_run(slice, first, count)` any elements that are `Move::unit` apart at both
/// ends.
template <class Backend, class Exec, class RouteOf, class Move>
void move_slices(const Exec& exec, const char* label, std::int64_t slices, const RouteOf& route_of,
                 const Walk<2>& walk, FastAxis fast, const Move& move) {
  if (slices == 0 || walk.size() == 0) return;
  if constexpr (is_host<BackendFor<Exec, Backend>>) {
    using Kernel = MoveTileOnHost<RouteOf, Move>;
    const SliceTiling tiling(slices, walk.size(), fast, Kernel::capacity, Kernel::most_slices);
    for_each_index(exec, label, tiling.count(), Kernel{tiling, route_of, walk, move});
  } else if (walk.size() == 1 || (fast == FastAxis::slices && slices >= SliceTiling::most_items)) {
    using Kernel = MoveColumns<RouteOf, Move>;
    const std::int64_t span =
        Kernel::block * max(+Kernel::slices_per_thread, walk.size() == 1 ? +Move::longest_run : 1);
    const std::int64_t blocks = divide_up(slices, span);
    for_each_index(exec, label, walk.size() * blocks * Kernel::block,
                   Kernel{slices, span, Divider(blocks), route_of, walk, move});
  } else {
    using Team = std::conditional_t<std::is_void_v<Backend>, StreamingTeam<Exec>, Backend>;
    using Kernel = MoveTileInTeam<Team, RouteOf, Move>;
    const SliceTiling tiling(slices, walk.size(), fast, Kernel::capacity, Kernel::most_slices);
    // 2^31 tiles would be terabytes.
    Team::launch(exec, label, static_cast<int>(tiling.count()),
                 Kernel{tiling, route_of, walk, move});
  }
}

}  // namespace lacuna::detail
