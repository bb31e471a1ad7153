#pragma once

// Tuples of coordinates, which gather_nd and scatter_nd share. Their tensors have these shapes:
//
//     indexed   [batch..., coordinates..., slice...]    params, or the target
//     indices   [batch..., tuples..., depth]
//     listed    [batch..., tuples..., slice...]         the result, or the updates

#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/error.hpp>
#include <lacuna/index/batch_dims.hpp>
#include <lacuna/index/detail/common.hpp>
#include <lacuna/index/detail/copy_slices.hpp>
#include <lacuna/index/detail/host_gather.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail {

class Indexing {
 public:
  /// Throws ShapeError, ArgumentError.
  Indexing(const char* op, const char* name, const Axes& indexed, const Axes& indices,
           BatchDims batch_dims)
      : op_(op),
        indexed_(indexed),
        tuples_(indices.first(indices.rank() - 1)),
        coordinates_(indices[indices.rank() - 1]),
        batch_(batch_dims.count()) {
    if (batch_ < 0 || batch_ > min(tuples_.rank(), indexed.rank())) {
      throw ArgumentError(message(op, "BatchDims is ", batch_, " but ", name, " is ",
                                  indexed.to_string(), " and indices is ", indices.to_string()));
    }
    require_extents(op, "the batch of indices", tuples_.first(batch_), indexed.first(batch_), name);
    if (coordinates_.extent > indexed.rank() - batch_) {
      throw ShapeError(message(op, "indices has tuples of depth ", coordinates_.extent, " but ",
                               name, " has ", indexed.rank() - batch_, " axes to index"));
    }
    if (count() > 0 && indexed.size() == 0) {
      throw ShapeError(message(op, name, " is ", indexed.to_string(),
                               ", which is empty, but indices is ", indices.to_string()));
    }
  }

  const char* op() const { return op_; }
  int batch() const { return batch_; }
  int depth() const { return static_cast<int>(coordinates_.extent); }
  std::int64_t count() const { return tuples_.size(); }

  /// The axes of the indices: all but the last, and the stride of that.
  const Axes& tuples() const { return tuples_; }
  std::int64_t coordinate_stride() const { return coordinates_.stride; }

  /// The axes of the indexed tensor that pick a slice, and those within one.
  Axes picking() const { return indexed_.first(batch_ + depth()); }
  Axes slice() const { return indexed_.from(batch_ + depth()); }

  Axes listed_shape() const { return tuples_ + slice(); }

  void require_listed(const char* name, const Axes& listed) const {
    require_extents(op_, name, listed, listed_shape(), "a slice for each tuple");
  }

 private:
  const char* op_;
  Axes indexed_;
  Axes tuples_;
  Axis coordinates_;
  int batch_;
};

enum class Direction { gather, scatter };

/// From a tuple of coordinates to the offset of its slice, with the bounds check. Takes the tuples
/// in the order that `listed` has in memory.
template <class Index>
class RouteOfTuple {
 public:
  /// `listed` has the axes of the tuples and `indexed` those that pick a slice, in any unit.
  RouteOfTuple(const Indexing& indexing, const Index* indices, const Axes& listed,
               const Axes& indexed, Direction direction, BadIndexSink report_bad)
      : tuples_(in_memory_order(
            SharedAxes<4>{listed, indexing.tuples(), members(indexing, indexed), listed.numbered()},
            in_listed)),
        indices_(indices),
        coordinate_stride_(indexing.coordinate_stride()),
        depth_(indexing.depth()),
        direction_(direction),
        report_bad_(report_bad) {
    for (int level = 0; level < depth_; ++level) axes_[level] = indexed[indexing.batch() + level];
  }

  KOKKOS_FORCEINLINE_FUNCTION Route operator()(std::int64_t number) const {
    const Offsets<4> tuple = tuples_(number);
    // Unsigned, so that a wild coordinate may wrap before it is discarded.
    auto offset = static_cast<std::uint64_t>(tuple[in_indexed]);
    bool is_good = true;
    std::int64_t at = tuple[in_indices];
    LACUNA_IMPL_NO_UNROLL
    for (int level = 0; level < depth_; ++level, at += coordinate_stride_) {
      const Index coordinate = indices_[at];
      is_good &= in_range(coordinate, axes_[level].extent);
      offset += static_cast<std::uint64_t>(coordinate) * axes_[level].stride;
    }
    if (!is_good) report_bad_(tuple[position]);
    const std::int64_t slice = is_good ? static_cast<std::int64_t>(offset) : +nowhere;
    return direction_ == Direction::gather ? Route{slice, tuple[in_listed]}
                                           : Route{tuple[in_listed], slice};
  }

  // Loops for a CPU over the tuples `[first, end)`, if those lie at one stride.

  bool is_flat() const { return tuples_.is_flat(); }
  bool is_plain_gather() const {
    return is_flat() && tuples_.step()[in_indexed] == 0 && direction_ == Direction::gather &&
           (depth_ == 1 || depth_ == 2);
  }

  bool are_good(std::int64_t first, std::int64_t end) const {
    using Unsigned = std::make_unsigned_t<Index>;
    const std::int64_t step = tuples_.step()[in_indices];
    for (int level = 0; level < depth_; ++level) {
      const Index* const coordinates = indices_ + level * coordinate_stride_;
      Unsigned most = 0;
      const auto scan = [&](std::int64_t stride) {
        for (std::int64_t i = first; i < end; ++i) {
          most = max(most, static_cast<Unsigned>(coordinates[i * stride]));
        }
      };
      // A known stride lets it vectorise.
      step == 1 ? scan(1) : step == 2 ? scan(2) : scan(step);
      if (!in_range(static_cast<Index>(most), axes_[level].extent)) return false;
    }
    return true;
  }

  /// For a plain gather of good tuples. Calls `visit(to, from)` with the addresses of each route.
  template <class Visit>
  void for_each_good(std::int64_t first, std::int64_t end, const char* from, char* to,
                     const Visit& visit) const {
    const Offsets<4> step = tuples_.step();
    const auto run = [=, indices = indices_](const auto offset_of) {
      scatter_loop(
          first, end,
          [=](std::int64_t i) { return from + offset_of(indices + i * step[in_indices]); },
          [=](std::int64_t i, const char* source) { visit(to + i * step[in_listed], source); });
    };
    const std::int64_t outer = axes_[0].stride;
    if (depth_ == 1)
      return run([=](const Index* tuple) { return static_cast<std::int64_t>(*tuple) * outer; });
    run([=, inner = axes_[1].stride, next = coordinate_stride_](const Index* tuple) {
      return static_cast<std::int64_t>(tuple[0]) * outer +
             static_cast<std::int64_t>(tuple[next]) * inner;
    });
  }

 private:
  enum { in_listed, in_indices, in_indexed, position };

  /// Where each tuple's member of the batch begins.
  static Axes members(const Indexing& indexing, const Axes& indexed) {
    return indexed.first(indexing.batch()) + indexing.tuples().from(indexing.batch()).scaled(0);
  }

  Walk<4> tuples_;
  const Index* indices_;
  std::int64_t coordinate_stride_;
  Axis axes_[most_view_axes] = {};
  int depth_;
  Direction direction_;
  BadIndexSink report_bad_;
};

/// Throws IndexError about the tuple at `position` in row-major order.
template <class MemorySpace, class Exec, class Index>
[[noreturn]] void throw_bad_tuple(const Exec& exec, const Indexing& indexing, const Index* indices,
                                  std::int64_t position) {
  const Axes numbered = indexing.tuples().numbered();
  std::string place;
  for (int axis = 0; axis < numbered.rank(); ++axis) {
    const std::int64_t i = position / numbered[axis].stride % numbered[axis].extent;
    place += concat("[", i, "]");
    indices += i * indexing.tuples()[axis].stride;
  }
  std::string tuple;
  for (int level = 0; level < indexing.depth(); ++level) {
    tuple += concat(level ? ", " : "",
                    read_back<MemorySpace>(exec, indices + level * indexing.coordinate_stride()));
  }
  throw IndexError(message(indexing.op(), "indices", place, " is (", tuple, "), outside extents ",
                           indexing.picking().from(indexing.batch()).to_string()),
                   position);
}

struct DropRoute {
  KOKKOS_FUNCTION void operator()(std::int64_t /*number*/, const Route& /*route*/) const {}
};

template <class Exec, class Index>
void find_bad_tuples(const Exec& exec, const Indexing& indexing, const Index* indices,
                     BadIndexSink report_bad) {
  const std::string label = concat("lacuna::", indexing.op(), "::check");
  const RouteOfTuple route_of(indexing, indices, indexing.tuples(), indexing.picking(),
                              Direction::gather, report_bad);
  if constexpr (runs_on_host<Exec>) {
    constexpr std::int64_t block = tuples_per_block;
    const auto check_block = [&](std::int64_t number) {
      const std::int64_t end = min((number + 1) * block, indexing.count());
      if (route_of.is_flat() && route_of.are_good(number * block, end)) return;
      for (std::int64_t i = number * block; i < end; ++i) route_of(i);
    };
    for_each_index(exec, label.c_str(), divide_up(indexing.count(), block), check_block,
                   short_loop / block);
  } else {
    map_indices(exec, label.c_str(), indexing.count(), route_of, DropRoute{});
  }
}

/// An IndexCheck that knows the tuples.
template <class Exec, class MemorySpace, class Index>
class TupleCheck {
 public:
  TupleCheck(const Exec& exec, const Indexing& indexing, const Index* indices,
             const IndexOptions<MemorySpace>& options, Scratch<Exec, MemorySpace>& scratch)
      : exec_(exec),
        indexing_(indexing),
        indices_(indices),
        check_(exec, options, scratch),
        throws_(throws_on_bad_index(options)) {}

  BadIndexSink sink() const { return check_.sink(); }

  /// After a kernel that had the sink. Waits if there could be an error.
  void throw_if_bad() const {
    if (const auto position = check_.error_position()) {
      throw_bad_tuple<MemorySpace>(exec_, indexing_, indices_, *position);
    }
  }

  /// Before a kernel that writes as it reads the tuples: a pass of its own, if they must throw.
  void throw_ahead() const {
    if (!throws_ || indexing_.count() == 0 || indexing_.depth() == 0) return;
    find_bad_tuples(exec_, indexing_, indices_, sink());
    throw_if_bad();
  }

 private:
  const Exec& exec_;
  const Indexing& indexing_;
  const Index* indices_;
  IndexCheck<Exec, MemorySpace> check_;
  bool throws_;
};

/// Copies a slice for each tuple: out of the indexed tensor, or into it.
template <class Backend, class Exec, class Index>
void copy_by_tuples(const Exec& exec, const char* label, const Indexing& indexing,
                    const Index* indices, BadIndexSink report_bad, Direction direction,
                    const UntypedTensor<const char>& source, const UntypedTensor<char>& target) {
  const bool gathers = direction == Direction::gather;
  const int listing = indexing.tuples().rank();
  const int picking = indexing.picking().rank();
  const SlicedAxes from = source.sliced(gathers ? picking : listing);
  const SlicedAxes to = target.sliced(gathers ? listing : picking);
  const SlicedAxes& listed = gathers ? to : from;
  const SlicedAxes& indexed = gathers ? from : to;
  const RouteOfTuple route_of(indexing, indices, listed.picking, indexed.picking, direction,
                              report_bad);
  const WordWalk words =
      find_words(source.data, from, target.data, to, source.element_bytes, gathers ? 1 : 0);
  const auto copy_with = [&](const auto& copy) {
    return copy(exec, label, indexing.count(), route_of, words, listed.fast_axis(indexed),
                source.data, target.data);
  };
  if constexpr (is_host<BackendFor<Exec, Backend>>) {
    const bool is_cached = source.axes.size() * source.element_bytes <= largest_cached_table;
    if (is_cached && copy_with(host_gather_words<Exec, RouteOfTuple<Index>>)) return;
  }
  copy_with(copy_slices<Backend, Exec, RouteOfTuple<Index>>);
}

#define LACUNA_IMPL_TUPLES_OF(Index)                     \
  LACUNA_IMPL_ENTRY(find_bad_tuples<DefaultExec, Index>) \
  LACUNA_IMPL_ENTRY(copy_by_tuples<void, DefaultExec, Index>)
#define LACUNA_IMPL_TUPLES() LACUNA_IMPL_TUPLES_OF(int) LACUNA_IMPL_TUPLES_OF(std::int64_t)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_TUPLES)

}  // namespace lacuna::detail
