#pragma once

// Reduces a tensor along one axis by segments, on whichever core primitive suits its other axes.
//
// `Links` places the segments: `links.source(row)(entry)` is the offset of an entry in the source,
// and `links.target(row)` that of a result in the target, or nowhere.

#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/error.hpp>
#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/experimental/vector_primitives.hpp>
#include <lacuna/index/detail/common.hpp>

#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace lacuna::detail {

/// An array of positions that are 32 bits wide when they can be. The kernels that read it learn the
/// width as they run, so that they are not compiled twice for a case that few programs meet.
class IndexArray {
 public:
  IndexArray() = default;
  explicit IndexArray(const std::uint32_t* narrow) : narrow_(narrow) {}
  explicit IndexArray(const std::uint64_t* wide) : wide_(wide) {}

  KOKKOS_FUNCTION std::int64_t operator[](std::int64_t i) const {
    return static_cast<std::int64_t>(wide_ ? wide_[i] : narrow_[i]);
  }

 private:
  const std::uint32_t* narrow_ = nullptr;
  const std::uint64_t* wide_ = nullptr;
};

/// The offsets of listed positions along an axis.
struct ListedOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return positions[i] * stride; }
  IndexArray positions;
  std::int64_t stride;
};

/// Calls `use(Number{})` with the narrowest type that holds `largest`.
template <class Use>
auto with_number_for(std::int64_t largest, const Use& use) {
  return largest <= max_value<std::int32_t> ? use(std::uint32_t{}) : use(std::uint64_t{});
}

/// Pairs that are in order already need no spares.
template <class Number, class Exec, class MemorySpace>
SortBuffers<Number, Number> take_sort_buffers(Arena<Exec, MemorySpace>& arena, std::int64_t count,
                                              bool with_spares = true) {
  const auto take = [&](bool needed) {
    return arena.template temporary<Number>(needed ? count : 0);
  };
  return {take(true), take(with_spares), take(true), take(with_spares), count};
}

/// Rows given by their offsets, and the partitions of them that have been asked for so far.
template <class Offset, class MemorySpace>
class Segments {
 public:
  using Partition = experimental::RowPartition<Offset, MemorySpace>;

  /// `longest_row` is an upper bound.
  Segments(const Offset* offsets, std::int64_t rows, std::int64_t entries, std::int64_t longest_row)
      : offsets_(offsets), rows_(rows), entries_(entries), longest_row_(longest_row) {}

  const Offset* offsets() const { return offsets_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t entries() const { return entries_; }

  /// The tiles, once for each of `sets`. Throws OverflowError, MemoryError.
  template <class Exec>
  Partition partition(Arena<Exec, MemorySpace>& arena, const char* label, std::int64_t sets,
                      TileGeometry geometry = tiles_for<MemorySpace>) {
    const std::int64_t boundaries = Partition::boundary_count(rows_, entries_, geometry);
    if (boundaries - 1 > max_value<int> / sets) {
      throw OverflowError(
          concat(label, ": ", sets, " times ", entries_, " elements are too many for one launch"));
    }
    for (const auto& [capacity, known] : partitions_) {
      if (capacity == geometry.capacity) return known.repeated(static_cast<int>(sets));
    }
    const Partition made(arena.exec(), typename Partition::Offsets(offsets_, rows_ + 1), entries_,
                         longest_row_, geometry,
                         arena.template persistent<TileBoundary>(boundaries));
    partitions_.emplace_back(geometry.capacity, made);
    return made.repeated(static_cast<int>(sets));
  }

 private:
  const Offset* offsets_;
  std::int64_t rows_;
  std::int64_t entries_;
  std::int64_t longest_row_;
  std::vector<std::pair<int, Partition>> partitions_;
};

/// The axes that are not reduced, as the source and the target lay them out.
class OtherAxes {
 public:
  /// `entry_stride` is the source's step along the reduced axis, and `length` the rows plus
  /// entries.
  [[gnu::noinline]] OtherAxes(const Axes& source, const Axes& target, std::int64_t entry_stride,
                              std::int64_t length)
      : axes_(merged(in_memory_order(SharedAxes<2>{source, target}, 0))) {
    // With less work than this, a tile costs more to start than to run.
    constexpr std::int64_t least_tile = 512;
    const Axes& axes = axes_[0];
    is_scalar_ = axes.rank() == 1 &&
                 (axes.size() == 1 || (entry_stride < axes[0].stride && length >= least_tile));
    feature_axis_ = axes.rank() - 1;
    if (length >= divide_up(least_tile, max<std::int64_t>(width(), 1))) return;
    for (int axis = 0; axis < axes.rank(); ++axis) {
      if (axes[axis].extent > width()) feature_axis_ = axis;
    }
  }

  std::int64_t size() const { return axes_[0].size(); }

  /// Whether threads should run along the entries, with the one other axis as value sets.
  bool is_scalar() const { return is_scalar_; }

  /// Otherwise they run across one axis, the nearest in memory unless that is too little work.
  std::int64_t width() const { return axes_[0][feature_axis_].extent; }
  Offsets<2> step() const {
    return {axes_[0][feature_axis_].stride, axes_[1][feature_axis_].stride};
  }

  /// The remaining axes, and then one over `count` blocks of `block` features.
  [[gnu::noinline]] SharedAxes<2> sets(std::int64_t block, std::int64_t count) const {
    SharedAxes<2> sets{axes_[0].without(feature_axis_), axes_[1].without(feature_axis_)};
    for (int side = 0; side < 2; ++side) sets[side].push_back({count, block * step()[side]});
    return sets;
  }

 private:
  SharedAxes<2> axes_;
  bool is_scalar_;
  int feature_axis_;
};

template <class Element, class Links, class Rule>
struct LoadTerm {
  static constexpr bool gathers =
      std::is_same_v<decltype(std::declval<Links>().source(0)), ListedOffset>;

  template <class Self = Links, std::enable_if_t<Self::needs_row, int> = 0>
  KOKKOS_FUNCTION auto operator()(std::int64_t row, Entry entry) const {
    return rule.term(from[entry.set * set_stride + links.source(row)(entry.index)]);
  }
  template <class Self = Links, std::enable_if_t<!Self::needs_row, int> = 0>
  KOKKOS_FUNCTION auto operator()(Entry entry) const {
    return rule.term(from[entry.set * set_stride + links.source(0)(entry.index)]);
  }
  void expect(Entry entry) const {
    prefetch_gathered(from + entry.set * set_stride + links.source(0)(entry.index));
  }

  const Element* from;
  std::int64_t set_stride;
  Links links;
  Rule rule;
};

template <class Target, class Links, class Rule>
struct StoreResult {
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row,
                                  const typename Rule::value_type& total) const {
    const std::int64_t offset = links.target(row);
    if (offset == nowhere) return;
    Target& target = to[set * set_stride + offset];
    target = rule.result(total, rule.reads_target() ? target : Target{});
  }

  Target* to;
  std::int64_t set_stride;
  Links links;
  Rule rule;
};

/// For `others.is_scalar()`.
template <class Exec, class MemorySpace, class Offset, class Links, class Element, class Target,
          class Rule>
void reduce_scalars(const Exec& exec, const char* label,
                    const experimental::RowPartition<Offset, MemorySpace>& rows, const Links& links,
                    const OtherAxes& others, const Element* from, Target* to, const Rule& rule,
                    Workspace<MemorySpace>* workspace) {
  experimental::reduce_rows(
      exec, label, rows, LoadTerm<Element, Links, Rule>{from, others.step()[0], links, rule}, rule,
      StoreResult<Target, Links, Rule>{to, others.step()[1], links, rule}, workspace);
}

template <class Element, class Target, class Links, class Rule>
struct ReduceLinkedVectors : Rule {
  using value_type = typename Rule::value_type;
  static constexpr bool reads_target_early = detail::reads_target_early<Links>;

  struct Sources {
    KOKKOS_FUNCTION experimental::WeightedVector<Element, Nothing> operator()(
        std::int64_t entry) const {
      return {from + offset_of(entry), {}};
    }
    const Element* from;
    typename Links::Source offset_of;
  };

  KOKKOS_FUNCTION Sources sources(int set, std::int64_t row) const {
    return {from + sets(set)[0], links.source(row)};
  }
  KOKKOS_FUNCTION value_type add(const value_type& total, Nothing /*weight*/,
                                 const Element& element) const {
    return this->join(total, this->term(element));
  }
  KOKKOS_FUNCTION Target* target(int set, std::int64_t row) const {
    const std::int64_t offset = links.target(row);
    return offset == nowhere ? nullptr : to + sets(set)[1] + offset;
  }

  const Element* from;
  Target* to;
  Links links;
  Walk<2> sets;
};

/// Wide vectors get short tiles, or a few thousand of them would be the work of a few threads.
template <class MemorySpace>
TileGeometry tiles_for_width(std::int64_t width) {
  constexpr std::int64_t elements = 16384;
  // The pieces of cut rows then stay under 2% of the input.
  constexpr std::int64_t shortest = 128;
  const auto capacity = static_cast<int>(max(elements >> bits_for(width), shortest));
  if (capacity >= tiles_for<MemorySpace>.capacity) return tiles_for<MemorySpace>;
  return {capacity, capacity / 8};
}

/// `from` and `to` have the axes that `links` moves along. It allocates all that it needs, then
/// calls any `prepare_target`, and then writes.
template <class Exec, class MemorySpace, class Links, class Element, class Target, class Rule>
void reduce_segments(Arena<Exec, MemorySpace>& arena, const char* label,
                     Segments<std::int64_t, MemorySpace>& segments, const Links& links,
                     const OtherAxes& others, const Tensor<const Element>& from,
                     const Tensor<Target>& to, const Rule& rule,
                     const std::function<void()>& prepare_target = {}) {
  using Total = typename Rule::value_type;
  using Rows = experimental::RowPartition<std::int64_t, MemorySpace>;
  const auto piece_bytes = [](const Rows& rows, std::int64_t pitch) {
    return scratch_bytes<Total>(CutTotals<Total>::count(rows, pitch));
  };
  if (others.is_scalar()) {
    const Rows rows = segments.partition(arena, label, others.size());
    auto pieces = arena.scratch().set_aside(piece_bytes(rows, 1));
    if (prepare_target) prepare_target();
    return reduce_scalars(arena.exec(), label, rows, links, others, from.data, to.data, rule,
                          &pieces);
  }
  // A CPU thread takes a tile at its whole width, so a few very wide rows would leave the rest
  // idle. They go in blocks, each as a set of its own, and then the rest of them.
  constexpr std::int64_t widest_on_host = 4096;
  const std::int64_t block =
      runs_on_host<Exec> ? min(others.width(), widest_on_host) : others.width();
  const std::int64_t blocks = others.width() / block;
  const std::int64_t rest = others.width() % block;
  const auto rows_for = [&](std::int64_t width, std::int64_t count) {
    return segments.partition(arena, label, others.size() / others.width() * count,
                              tiles_for_width<MemorySpace>(width));
  };
  const Rows block_rows = rows_for(block, blocks);
  const Rows rest_rows = rest > 0 ? rows_for(rest, 1) : Rows();
  auto pieces = arena.scratch().set_aside(max(piece_bytes(block_rows, piece_pitch<Total>(block)),
                                              piece_bytes(rest_rows, piece_pitch<Total>(rest))));
  if (prepare_target) prepare_target();

  const Offsets<2> step = others.step();
  for (std::int64_t first = 0; first < others.width(); first += block * blocks) {
    const std::int64_t width = first == 0 ? block : rest;
    const SharedAxes<2> sets = others.sets(width, first == 0 ? blocks : 1);
    const Element* source = from.data + first * step[0];
    Target* target = to.data + first * step[1];
    const bool aligned = is_pack_aligned(source, stride_bits(from.axes + sets[0])) &&
                         is_pack_aligned(target, stride_bits(to.axes + sets[1]));
    experimental::reduce_row_vectors(arena.exec(), label, first == 0 ? block_rows : rest_rows,
                                     {width, step[0], step[1], aligned},
                                     ReduceLinkedVectors<Element, Target, Links, Rule>{
                                         rule, source, target, links, Walk<2>(sets)},
                                     &pieces);
  }
}

/// Most of an operator's code is here, and depends on no index type. As an entry of its own, it
/// also serves the index types that are not compiled ahead.
#define LACUNA_IMPL_SEGMENTS(...) \
  LACUNA_IMPL_ENTRY(reduce_segments<DefaultExec, DefaultMemorySpace, __VA_ARGS__>)

}  // namespace lacuna::detail
