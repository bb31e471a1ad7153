#pragma once

// From a tuple of coordinates to the offset of its slice, with the bounds check.

#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/index/detail/bad_index.hpp>
#include <lacuna/index/detail/indexing.hpp>
#include <lacuna/index/detail/move_slices.hpp>
#include <lacuna/settings.hpp>

#include <cstdint>
#include <string>

namespace lacuna::detail {

enum class Direction { gather, scatter };

/// Takes the tuples in the order that `listed` has in memory.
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

/// An IndexCheck that knows the tuples.
template <class Exec, class MemorySpace, class Index>
class TupleCheck {
 public:
  template <class Options>
  TupleCheck(const Exec& exec, const Indexing& indexing, const Index* indices,
             const Options& options, Scratch<Exec, MemorySpace>& scratch)
      : exec_(exec),
        indexing_(indexing),
        indices_(indices),
        check_(exec, options, scratch),
        throws_(throws_on_bad_index<MemorySpace>(options)) {}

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
    map_indices(exec_, concat("lacuna::", indexing_.op(), "::check").c_str(), indexing_.count(),
                RouteOfTuple(indexing_, indices_, indexing_.tuples(), indexing_.picking(),
                             Direction::gather, sink()),
                DropRoute{});
    throw_if_bad();
  }

 private:
  const Exec& exec_;
  const Indexing& indexing_;
  const Index* indices_;
  IndexCheck<Exec, MemorySpace> check_;
  bool throws_;
};

}  // namespace lacuna::detail
