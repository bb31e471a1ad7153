#pragma once

// reduce_row_vectors on CPU threads. A row is summed in blocks of features that fit the vector
// registers.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/widen.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/experimental/vector_layout.hpp>

#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

/// Calls `visit(part, j)`, in the loops that GCC vectorises best.
template <int Parts, int Size, class Visit>
inline void for_each_feature(const Visit& visit) {
  if constexpr (Parts == 1) {
    for (int j = 0; j < Size; ++j) visit(0, j);
  } else {
    constexpr int lanes = std::gcd(Size, 8);
    for (int part = 0; part < Parts; ++part) {
      for (int start = 0; start < Size; start += lanes) {
        LACUNA_IMPL_SIMD
        for (int j = 0; j < lanes; ++j) visit(part, start + j);
      }
    }
  }
}

/// `op.add(total, weight, element, feature f of each other vector)`.
template <class Op, class Total, class Term, class Element, int... Numbers>
inline Total add_feature(const Op& op, const Total& total, const Term& term, const Element& element,
                         [[maybe_unused]] std::int64_t f,
                         std::integer_sequence<int, Numbers...> /*others*/) {
  return op.add(total, term.weight, element, term.others[Numbers][f]...);
}

/// Whether an operator's rows lie apart if it has `origins`. It then has `expect(set, row, first
/// entry, entries)`, and its sources have `vector(entry)`, which reads no weight of another row.
template <class Op, class = void>
inline constexpr bool has_rows_apart = false;
template <class Op>
inline constexpr bool has_rows_apart<Op, std::enable_if_t<Op::has_rows_apart>> = true;

template <class Offset, class Op>
struct HostVectorTile {
  using Total = typename Op::value_type;

  using Term = decltype(std::declval<const Op&>().sources(0, 0)(0));
  /// Whether it sums 16-bit vectors with `float` weights.
  static constexpr bool widens = is_float16<std::decay_t<decltype(*Term::vector)>> &&
                                 std::is_same_v<decltype(Term::weight), float> &&
                                 other_vectors<Term> == 0;
  using Others = std::make_integer_sequence<int, other_vectors<Term>>;
  /// Eight registers of AVX2, which leaves as many for the operands.
  static constexpr int widest_block = max<int>(256 / sizeof(Total), 1);

  void operator()(int number) const {
    const Tile<Offset> tile = tiles[number];
    const int count = span_count(tile);
    const bool contiguous = layout.source_stride == 1 && layout.target_stride == 1;
    if (contiguous && count > 0) expect_start(tile, count);
    for (int row = 0; row < count; ++row) {
      sum_row(tile, span_of(tile, row), pieces.piece(tile, number, row), count, contiguous);
    }
  }

  void sum_row(const Tile<Offset>& tile, Span span, Total* piece, [[maybe_unused]] int count,
               bool contiguous) const {
    std::int64_t first = 0;
    if constexpr (other_vectors<Term> != 0) {
      // Such terms take much arithmetic, so they gain little from a loop for each width.
      for (const int most = contiguous ? widest_block : 1; first < layout.width; first += most)
        sum_block<1, widest_block>(tile, span, piece, first, 0,
                                   static_cast<int>(min<std::int64_t>(most, layout.width - first)));
    } else {
      const int row = span.row;
      if (!contiguous) {
        for (; first < layout.width; ++first) sum_block<1, 1>(tile, span, piece, first, 0);
        return;
      }
      if (op.reads_target() && row + prefetch_distance < count) {
        expect_target(tile, row + prefetch_distance);
      }
      if constexpr (has_rows_apart<Op>) {
        if (op.origins && row + prefetch_distance < count) {
          const Span later = span_of(tile, row + prefetch_distance);
          op.expect(tile.first.set, tile.first_row + later.row, tile.first.index + later.begin,
                    later.size());
        }
      }
      for (; first + widest_block <= layout.width; first += widest_block) {
        sum_block<1, widest_block>(tile, span, piece, first, 0);
      }
      if (first < layout.width) sum_rest<widest_block / 2>(tile, span, piece, first);
    }
  }

  int look_ahead() const {
    if constexpr (has_rows_apart<Op>) {
      if (op.origins) return ordered_gather_distance;
    }
    return gather_distance;
  }

  template <class Source>
  static auto vector_of(const Source& source, std::int64_t entry) {
    if constexpr (has_rows_apart<Op>) {
      return source.vector(entry);
    } else {
      return source(entry).vector;
    }
  }

  /// No earlier step asks for these, and in a short tile they are a good part of the whole.
  void expect_start(const Tile<Offset>& tile, int rows) const {
    const auto source = op.sources(tile.first.set, tile.first_row);
    for (int i = 0; i < min(look_ahead(), tile.size); ++i) {
      prefetch_vector(vector_of(source, tile.first.index + i), layout.width);
    }
    const int targets = op.reads_target() ? min(prefetch_distance, rows) : 0;
    for (int row = 0; row < targets; ++row) expect_target(tile, row);
  }

  /// A scatter's targets lie apart, so the hardware does not fetch them ahead.
  void expect_target(const Tile<Offset>& tile, int row) const {
    if (const auto* target = op.target(tile.first.set, tile.first_row + row)) {
      prefetch_vector(target, layout.width);
    }
  }

  /// Up to `2 * Size` features in one walk of the row, as two parts that may overlap.
  template <int Size>
  void sum_rest(const Tile<Offset>& tile, Span span, Total* piece, std::int64_t first) const {
    if constexpr (Size == 0) {
      sum_block<1, 1>(tile, span, piece, first, 0);
    } else if (const std::int64_t rest = layout.width - first; rest > Size - int{widens}) {
      sum_block<2, Size>(tile, span, piece, first, rest - Size);
    } else {
      sum_rest<Size / 2>(tile, span, piece, first);
    }
  }

  /// The parts begin `step` features apart. Only terms of several vectors may have a smaller
  /// `size`.
  template <int Parts, int Size>
  void sum_block(const Tile<Offset>& tile, Span span, Total* piece, std::int64_t first,
                 std::int64_t step, [[maybe_unused]] int size = Size) const {
    const auto each = [&](const auto& visit) {
      if constexpr (other_vectors<Term> == 0) {
        for_each_feature<Parts, Size>(visit);
      } else {
        for (int j = 0; j < size; ++j) visit(0, j);
      }
    };
    const auto source = op.sources(tile.first.set, tile.first_row + span.row);
    const std::int64_t offset = first * layout.source_stride;
    const int distance = look_ahead();
    Total totals[Parts][Size];
    each([&](int part, int j) { totals[part][j] = op.identity(); });
    for (int i = span.begin; i < span.end; ++i) {
      const int ahead = min(i + distance, tile.size - 1);
      const auto* const later = vector_of(source, tile.first.index + ahead) + offset;
      prefetch_gathered(later, Parts * Size);
      // Such a vector seldom starts a cache line, and so may reach into one more.
      if (Parts > 1) prefetch_gathered(later + step + Size - 1);
      if constexpr (other_vectors<Term> != 0) {
        const Term coming = source(tile.first.index + ahead);
        for (const auto* other : coming.others) prefetch_gathered(other + first, size);
      }
      const auto term = source(tile.first.index + i);
      const auto* elements = term.vector + offset;
      if constexpr (widens && Size % vector_lanes<float> == 0) {
        // A compiler does not find the instruction that widens them.
        unroll<Parts * Size / vector_lanes<float>>([&](int k) {
          const int part = k * vector_lanes<float> / Size;
          const int j = k * vector_lanes<float> % Size;
          const Vector<float> wide = load_widened(elements + part * step + j);
          store_vector(totals[part] + j, make_vector<float>([&](int lane) {
                         return op.add(totals[part][j + lane], term.weight, wide[lane]);
                       }));
        });
      } else {
        each([&](int part, int j) {
          totals[part][j] = add_feature(op, totals[part][j], term, elements[part * step + j],
                                        first + part * step + j, Others());
        });
      }
    }

    if (piece) {
      each([&](int part, int j) { piece[first + part * step + j] = totals[part][j]; });
    } else if (auto* target = op.target(tile.first.set, tile.first_row + span.row)) {
      target += first * layout.target_stride;
      const auto& results = results_of(op, tile.first.set, tile.first_row + span.row);
      if (op.reads_target() && Parts == 1) {
        each([&](int part, int j) { target[j] = results.result(totals[part][j], target[j]); });
      } else if (op.reads_target()) {
        // Where the parts overlap, both must see the old target.
        TargetOf<Op> old[Parts][Size];
        each([&](int part, int j) { old[part][j] = target[part * step + j]; });
        each([&](int part, int j) {
          target[part * step + j] = results.result(totals[part][j], old[part][j]);
        });
      } else {
        each([&](int part, int j) {
          target[part * step + j] = results.result(totals[part][j], TargetOf<Op>{});
        });
      }
    }
  }

  Tiles<Offset> tiles;
  Op op;
  CutTotals<Total> pieces;
  experimental::VectorLayout layout;
};

struct HostVectors {
  template <class Exec, class Offset, class Op>
  static void reduce(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                     std::int64_t /*longest_row*/, const experimental::VectorLayout& layout,
                     const Op& op, const CutTotals<typename Op::value_type>& pieces) {
    const HostVectorTile<Offset, Op> kernel{tiles, op, pieces, layout};
    for_each_index_dynamic(exec, label, tiles.count(), host_tiles_per_turn,
                           RunHostTile<decltype(kernel)>{kernel});
  }
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
