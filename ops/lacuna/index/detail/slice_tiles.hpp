#pragma once

// Moves many slices of one shape, each along a route of its own.
//
// A tile is some slices by some of their elements, so its work is the same whether slices are
// single numbers or whole images. It finds each route once, and then all its threads share the
// elements.

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/divider.hpp>
#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/portable/team.hpp>
#include <lacuna/detail/raw_array.hpp>
#include <lacuna/index/detail/walk.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// The end of a route that has a bad index.
inline constexpr std::int64_t nowhere = -1;

/// The offsets at which a slice begins.
struct alignas(16) Route {
  std::int64_t from;
  std::int64_t to;
};

/// One slice of a tile, with its neighbours in reach.
struct SliceInTile {
  KOKKOS_FUNCTION const Route& route(int distance = 0) const { return routes[number + distance]; }

  const Route* routes;
  int number;
  int count;
};

/// Which neighbours in a tile are neighbours in memory.
enum class Along { elements, slices };

struct SliceTile {
  std::int64_t first_slice;
  std::int64_t first_element;
  int slices;
  int elements;
};

class SliceTiling {
 public:
  /// A tile has at most `capacity` elements and `most_slices` slices.
  SliceTiling(std::int64_t slices, std::int64_t elements, Along along, int capacity,
              int most_slices)
      : slices_(slices), elements_(elements), along_(along) {
    // A run this long fills whole cache lines; the rest of the tile spreads a route's cost.
    constexpr int run_of_slices = 128;
    const std::int64_t widest = along == Along::elements
                                    ? capacity
                                    : capacity / smaller<std::int64_t>(slices, run_of_slices);
    const std::int64_t across = divide_up(elements, widest);
    tile_elements_ = static_cast<int>(divide_up(elements, across));
    tile_slices_ = static_cast<int>(
        smaller<std::int64_t>(smaller(capacity / tile_elements_, most_slices), slices));
    const std::int64_t down = divide_up(slices, std::int64_t{tile_slices_});
    count_ = across * down;
    tiles_along_ = Divider(along == Along::elements ? across : down);
    run_ = Divider(along == Along::elements ? tile_elements_ : tile_slices_);
  }

  std::int64_t count() const { return count_; }
  KOKKOS_FUNCTION Along along() const { return along_; }

  KOKKOS_FUNCTION SliceTile operator[](std::int64_t number) const {
    const Place place = split(number, tiles_along_);
    const std::int64_t slice = place.slice * tile_slices_;
    const std::int64_t element = place.element * tile_elements_;
    return {slice, element, static_cast<int>(smaller<std::int64_t>(slices_ - slice, tile_slices_)),
            static_cast<int>(smaller<std::int64_t>(elements_ - element, tile_elements_))};
  }

  struct Place {
    std::int64_t slice;
    std::int64_t element;
  };

  /// Item `item` of a tile, which may lie outside it.
  KOKKOS_FUNCTION Place place(std::uint16_t item) const { return split(item, run_); }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Place split(std::int64_t number, const Divider& run) const {
    const std::int64_t slow = run.quotient(number);
    const std::int64_t fast = number - slow * run.divisor();
    return along_ == Along::elements ? Place{slow, fast} : Place{fast, slow};
  }

  std::int64_t slices_;
  std::int64_t elements_;
  Along along_;
  int tile_slices_;
  int tile_elements_;
  std::int64_t count_;
  Divider tiles_along_{1};
  Divider run_{1};
};

template <class Team, class RouteOf, class Move>
struct MoveTileInTeam {
  /// Loads in flight in each thread.
  static constexpr int batch = 4;
  static constexpr int capacity = batch * Team::size;
  static constexpr int most_slices = capacity;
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
      const auto place = tiling.place(static_cast<std::uint16_t>(team.rank() + k * Team::size));
      const auto slice = static_cast<int>(place.slice);
      const auto element = static_cast<int>(place.element);
      if (slice >= tile.slices || element >= tile.elements) continue;
      items[k] = move.load({routes.data(), slice, tile.slices}, walk(tile.first_element + element));
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < batch; ++k) move.store(items[k]);
  }

  SliceTiling tiling;
  RouteOf route_of;
  Walk<2> walk;
  Move move;
};

template <class RouteOf, class Move>
struct MoveTileOnHost {
  static constexpr int capacity = 8192;
  static constexpr int most_slices = 512;

  void operator()(std::int64_t number) const {
    const SliceTile tile = tiling[number];
    RawArray<Route, most_slices> routes;
    for (int slice = 0; slice < tile.slices; ++slice) {
      routes[slice] = route_of(tile.first_slice + slice);
    }
    // A local copy cannot alias the output.
    const Move local = move;
    const auto move_one = [&](int slice, int ahead, Offsets<2> element) {
      if (slice + ahead < tile.slices) {
        const Route next = routes[slice + ahead];
        if (next.from != nowhere) prefetch(local.from + next.from + element[0]);
        if (next.to != nowhere) prefetch(local.to + next.to + element[1]);
      }
      local.store(local.load({routes.data(), slice, tile.slices}, element));
    };

    // No processor can guess a route, so lines are asked for this many ahead of their use.
    constexpr int lines_ahead = 32;
    if (tiling.along() == Along::slices || tile.elements == 1 || !walk.is_flat()) {
      for (int element = 0; element < tile.elements; ++element) {
        const Offsets<2> offsets = walk(tile.first_element + element);
        for (int slice = 0; slice < tile.slices; ++slice) move_one(slice, lines_ahead, offsets);
      }
      return;
    }
    const int ahead = 1 + lines_ahead / divide_up(tile.elements, 4);
    const Offsets<2> step = walk.step();
    for (int slice = 0; slice < tile.slices; ++slice) {
      for (std::int64_t i = tile.first_element; i < tile.first_element + tile.elements; ++i) {
        move_one(slice, ahead, {i * step[0], i * step[1]});
      }
    }
  }

  SliceTiling tiling;
  RouteOf route_of;
  Walk<2> walk;
  Move move;
};

/// Calls `move.store(move.load(slice, walk(element)))` for every element of every slice. `move` has
/// the pointers `from` and `to` that the offsets count from, and stores nothing for `Item{}`.
template <class Exec, class RouteOf, class Move>
void move_slices(const Exec& exec, const char* label, std::int64_t slices, const RouteOf& route_of,
                 const Walk<2>& walk, Along along, const Move& move) {
  if (slices == 0 || walk.size() == 0) return;
  using Team = StreamingTeam<Exec>;
  using Kernel = std::conditional_t<runs_on_host<Exec>, MoveTileOnHost<RouteOf, Move>,
                                    MoveTileInTeam<Team, RouteOf, Move>>;
  const SliceTiling tiling(slices, walk.size(), along, Kernel::capacity, Kernel::most_slices);
  const Kernel kernel{tiling, route_of, walk, move};
  if constexpr (runs_on_host<Exec>) {
    for_each_index(exec, label, tiling.count(), kernel);
  } else {
    // 2^31 tiles would be terabytes.
    Team::launch(exec, label, static_cast<int>(tiling.count()), kernel);
  }
}

}  // namespace lacuna::detail
