#pragma once

// What a crew keeps while it decomposes a member.
//
//   q        the member, then its reflectors, then their product Q
//   x        the adjoint of the triangle R, whose columns are rotated until they are orthogonal
//   turns    the product of the rotations, if the member is so tall that rotating Q would cost more
//   norms    of columns
//   weights  of the reflectors
//   origins  the member's column that each row of x stands for
//   places   where each column of x comes in descending order
//   heads, spare   one step's temporaries
//
// Indices are kept as Reals, so that they have lanes too.

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/linalg/detail/svd/strips.hpp>

#include <cstdint>

namespace lacuna::detail::singular {

template <class NumberType, int Side>
struct RegisterWork {
  using Number = NumberType;
  using Real = RealOf<Number>;
  using Matrix = RegisterMatrix<Number, Side>;
  static constexpr bool has_turns = false;

  KOKKOS_FORCEINLINE_FUNCTION Matrix& turns() { return q; }

  int rows, cols, left_cols;
  Matrix q, x;
  Real norms[Side], weights[Side], origins[Side], places[Side];
  Number heads[Side], spare[Side];
};

/// The parts of a StoredWork, from the most to the least deserving of fast memory.
enum Part { lists_part, x_part, turns_part, q_part, part_count };

/// A CPU thread runs down a column; a GPU's threads take one strip each from adjacent columns.
enum class StripOrder { by_columns, by_rows };

/// Where the strips of one matrix lie.
struct StripGrid {
  StripGrid() = default;
  StripGrid(StripOrder order, int strips_down, int columns) : strips(strips_down) {
    const bool by_rows = order == StripOrder::by_rows;
    const int lines = by_rows ? strips : columns;
    const int length = by_rows ? columns : strips;
    // Lines of odd length start in different banks of a GPU's scratch, and sets of a CPU's cache.
    // A GPU gains only on tall matrices; elsewhere the padding can cost it a resident team.
    const bool has_many = by_rows ? lines > length : lines >= many_lines;
    const int pitch = has_many && length >= long_line ? length | 1 : length;
    strip_step = by_rows ? pitch : 1;
    column_step = by_rows ? 1 : pitch;
    span = std::int64_t{lines} * pitch;
  }

  /// Below either, the padding costs more than it gains.
  static constexpr int many_lines = 16;
  static constexpr int long_line = 8;

  int strips = 0;
  int strip_step = 0;
  int column_step = 0;
  std::int64_t span = 0;
};

/// The sizes of one member's StoredWork.
template <class Format>
struct WorkLayout {
  /// Throws OverflowError.
  WorkLayout(const char* op, const Extents& extents, StripOrder order) {
    const std::int64_t widest = max(extents.cols, extents.left_cols);
    // Indices have 32 bits; padding and a loop's last step need some of their range.
    if (extents.rows > (std::int64_t{1} << 30) / widest) {
      throw OverflowError(message(op, "a matrix or factor of ", extents.rows, " x ", widest,
                                  " has over 2^30 entries"));
    }
    rows = static_cast<int>(extents.rows);
    cols = static_cast<int>(extents.cols);
    left_cols = static_cast<int>(extents.left_cols);
    q_cols = static_cast<int>(widest);
    q = StripGrid(order, divide_up(rows, Format::height), q_cols);
    x = StripGrid(order, divide_up(cols, Format::height), cols);
    has_turns = extents.wants_vectors() && 2 * extents.rows > 3 * extents.cols;
  }

  /// A whole number of strips.
  std::int64_t bytes(int part) const {
    using Number = typename Format::Number;
    constexpr std::int64_t strip = sizeof(typename Format::Strip);
    constexpr std::int64_t listed = 4 * sizeof(RealOf<Number>) + 2 * sizeof(Number);
    if (part == lists_part) return divide_up(cols * listed, strip) * strip;
    if (part == q_part) return strip * q.span;
    return part == x_part || has_turns ? strip * x.span : 0;
  }

  int rows, cols, left_cols, q_cols;
  StripGrid q, x;
  bool has_turns;
};

template <class T>
struct List {
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) const { return data[i * step]; }
  T* data;
  int step;
};

template <class Format>
struct StoredWork {
  using Number = typename Format::Number;
  using Real = RealOf<Number>;
  using Matrix = StoredMatrix<Format>;

  /// Each part is shared by `members` interleaved members, of which this is number `member`.
  KOKKOS_FORCEINLINE_FUNCTION StoredWork(const WorkLayout<Format>& layout,
                                         char* const (&parts)[part_count], int member, int members)
      : rows(layout.rows),
        cols(layout.cols),
        left_cols(layout.left_cols),
        has_turns(layout.has_turns) {
    const auto matrix = [&](void* memory, const StripGrid& grid) {
      return Matrix{{},
                    static_cast<typename Format::Strip*>(memory) + member,
                    grid.strips,
                    grid.strip_step * members,
                    grid.column_step * members};
    };
    q = matrix(parts[q_part], layout.q);
    x = matrix(parts[x_part], layout.x);
    rotated = has_turns ? matrix(parts[turns_part], layout.x) : q;

    const int length = cols * members;
    auto* const numbers = static_cast<Number*>(static_cast<void*>(parts[lists_part]));
    auto* const reals = static_cast<Real*>(static_cast<void*>(numbers + 2 * length)) + member;
    heads = {numbers + member, members};
    spare = {numbers + length + member, members};
    norms = {reals, members};
    weights = {reals + length, members};
    origins = {reals + 2 * length, members};
    places = {reals + 3 * length, members};
  }

  /// Q itself, unless `has_turns`.
  KOKKOS_FORCEINLINE_FUNCTION Matrix& turns() { return rotated; }

  int rows, cols, left_cols;
  bool has_turns;
  Matrix q, x, rotated;
  List<Real> norms, weights, origins, places;
  List<Number> heads, spare;
};

}  // namespace lacuna::detail::singular
