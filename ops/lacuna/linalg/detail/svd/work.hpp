#pragma once

// The state of a decomposition: its matrices, where they lie, and the operations on their columns.

#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/error.hpp>
#include <lacuna/linalg/detail/svd/common.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::svd_impl {

// Working matrices. A column is a run of strips, the few rows that one access moves, and is padded
// with zeros.

/// A strip is `Size` Elements. An Element is one row, or a SIMD register of rows.
template <class NumberType, int Size = 1, class ElementType = NumberType>
struct StripFormat {
  using Number = NumberType;
  using Element = ElementType;
  using Strip = Pack<Element, Size>;
  static constexpr int size = Size;
  static constexpr bool has_rows_in_lanes = !std::is_same_v<Number, Element>;
  static constexpr int height = Size * (has_rows_in_lanes ? lanes_of<RealOf<Element>> : 1);

  KOKKOS_FORCEINLINE_FUNCTION static int strip_of(int row) {
    return static_cast<int>(static_cast<unsigned>(row) / height);
  }
  KOKKOS_FORCEINLINE_FUNCTION static int place_in_strip(int row) {
    return static_cast<int>(static_cast<unsigned>(row) % height);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Number row_of(const Strip& strip, int place) {
    if constexpr (has_rows_in_lanes) {
      return lane_of(strip[0], place);
    } else {
      return strip[place];
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static void set_row(Strip& strip, int place, const Number& value) {
    if constexpr (has_rows_in_lanes) {
      set_lane(strip[0], place, value);
    } else {
      strip[place] = value;
    }
  }

  /// A coefficient, for every row of an Element.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static auto broadcast(const Value& value) {
    if constexpr (has_rows_in_lanes) {
      return by_parts([](auto part) { return splat<RealOf<Element>>(part); }, value);
    } else {
      return value;
    }
  }

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static auto sum_of_rows(const Value& value) {
    if constexpr (has_rows_in_lanes) {
      return by_parts(
          [](auto part) { return join_halves(part, [](auto a, auto b) { return a + b; }); }, value);
    } else {
      return value;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static RealOf<Number> max_of_rows(const RealOf<Element>& value) {
    if constexpr (has_rows_in_lanes) {
      return join_halves(value, [](auto a, auto b) { return max(a, b); });
    } else {
      return value;
    }
  }
};

/// Access to single entries, for a `Matrix` that has `strip(k, column)`.
template <class Matrix, class Format>
struct EntryAccess : Format {
  using Number = typename Format::Number;

  KOKKOS_FORCEINLINE_FUNCTION Number get(int row, int column) {
    return Format::row_of(strip_with(row, column), Format::place_in_strip(row));
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int row, int column, const Number& value) {
    Format::set_row(strip_with(row, column), Format::place_in_strip(row), value);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION typename Format::Strip& strip_with(int row, int column) {
    return static_cast<Matrix*>(this)->strip(Format::strip_of(row), column);
  }
};

template <class Format>
struct StoredMatrix : EntryAccess<StoredMatrix<Format>, Format> {
  static constexpr bool may_be_long = true;

  KOKKOS_FORCEINLINE_FUNCTION typename Format::Strip& strip(int k, int column) const {
    return data[k * strip_step + column * column_step];
  }

  typename Format::Strip* data;
  int strips;
  int strip_step;
  int column_step;
};

/// It stays in registers if every loop over it is an UnrolledLoop.
template <class Number, int Side>
struct RegisterMatrix : EntryAccess<RegisterMatrix<Number, Side>, StripFormat<Number>> {
  static constexpr bool may_be_long = false;

  KOKKOS_FORCEINLINE_FUNCTION Pack<Number, 1>& strip(int k, int column) { return data[column][k]; }

  Pack<Number, 1> data[Side][Side];
  int strips;
};

// What a thread group keeps while it decomposes a member.
//
//   q        the member, then its reflectors, then their product Q
//   x        the adjoint of the triangle R, whose columns are rotated until they are orthogonal
//   j        the product of the rotations, if the member is so tall that rotating Q would cost more
//   norms    of columns
//   weights  of the reflectors
//   origins  the member's column that each row of x stands for
//   places   where each column of x comes in descending order
//   heads, spare   one step's temporaries
//
// Indices are kept as Reals, so that they have lanes too.

template <class NumberType, int Side>
struct RegisterWork {
  using Number = NumberType;
  using Real = RealOf<Number>;
  using Matrix = RegisterMatrix<Number, Side>;
  static constexpr bool keeps_j = false;

  KOKKOS_FORCEINLINE_FUNCTION Matrix& rotated() { return q; }

  int rows, cols, left_cols;
  Matrix q, x;
  Real norms[Side], weights[Side], origins[Side], places[Side];
  Number heads[Side], spare[Side];
};

/// The parts of a StoredWork, from the most to the least deserving of fast memory.
enum Part { lists_part, x_part, j_part, q_part, part_count };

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
    keeps_j = extents.wants_vectors() && 2 * extents.rows > 3 * extents.cols;
  }

  /// A whole number of strips.
  std::int64_t bytes(int part) const {
    using Number = typename Format::Number;
    constexpr std::int64_t strip = sizeof(typename Format::Strip);
    constexpr std::int64_t listed = 4 * sizeof(RealOf<Number>) + 2 * sizeof(Number);
    if (part == lists_part) return divide_up(cols * listed, strip) * strip;
    if (part == q_part) return strip * q.span;
    return part == x_part || keeps_j ? strip * x.span : 0;
  }

  int rows, cols, left_cols, q_cols;
  StripGrid q, x;
  bool keeps_j;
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
      : rows(layout.rows), cols(layout.cols), left_cols(layout.left_cols), keeps_j(layout.keeps_j) {
    const auto matrix = [&](void* memory, const StripGrid& grid) {
      return Matrix{{},
                    static_cast<typename Format::Strip*>(memory) + member,
                    grid.strips,
                    grid.strip_step * members,
                    grid.column_step * members};
    };
    q = matrix(parts[q_part], layout.q);
    x = matrix(parts[x_part], layout.x);
    j = keeps_j ? matrix(parts[j_part], layout.x) : q;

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

  /// What the rotations are applied to: Q itself, unless `keeps_j`.
  KOKKOS_FORCEINLINE_FUNCTION Matrix& rotated() { return j; }

  int rows, cols, left_cols;
  bool keeps_j;
  Matrix q, x, j;
  List<Real> norms, weights, origins, places;
  List<Number> heads, spare;
};

// Operations on columns. Each works on the strips that the loop `share` gives this thread, from the
// strip that holds row `first` down.

/// `visit(x, y)` on the Elements of columns `p` and `q`, which may be the same.
template <class Loop, class Matrix, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void read_strips(const Loop& share, Matrix& matrix, int begin, int end,
                                             int p, int q, const Visit& visit) {
  share(begin, end, [&](int k) {
    const auto x = matrix.strip(k, p);
    const auto y = matrix.strip(k, q);
    LACUNA_IMPL_UNROLL
    for (int e = 0; e < Matrix::size; ++e) visit(x[e], y[e]);
  });
}

/// Column `p` becomes `map(x, y)`.
template <class Loop, class Matrix, class Map>
KOKKOS_FORCEINLINE_FUNCTION void update_column(const Loop& share, Matrix& matrix, int first, int p,
                                               int q, const Map& map) {
  share(Matrix::strip_of(first), matrix.strips, [&](int k) {
    auto x = matrix.strip(k, p);
    const auto y = matrix.strip(k, q);
    LACUNA_IMPL_UNROLL
    for (int e = 0; e < Matrix::size; ++e) x[e] = map(x[e], y[e]);
    matrix.strip(k, p) = x;
  });
}

/// `mix(x, y)` changes both columns.
template <class Loop, class Matrix, class Mix>
KOKKOS_FORCEINLINE_FUNCTION void mix_columns(const Loop& share, Matrix& matrix, int first, int p,
                                             int q, const Mix& mix) {
  share(Matrix::strip_of(first), matrix.strips, [&](int k) {
    auto x = matrix.strip(k, p);
    auto y = matrix.strip(k, q);
    LACUNA_IMPL_UNROLL
    for (int e = 0; e < Matrix::size; ++e) mix(x[e], y[e]);
    matrix.strip(k, p) = x;
    matrix.strip(k, q) = y;
  });
}

/// Folds `add(sum, x, y)` over columns `p` and `q`. One running sum would lose digits in proportion
/// to the length of a constant column, so long ones go in blocks, which Kahan's method adds.
template <class Sum, class Loop, class Matrix, class Add>
KOKKOS_FORCEINLINE_FUNCTION auto sum_columns(const Loop& share, Matrix& matrix, int first, int p,
                                             int q, const Add& add) {
  const auto sum_strips = [&](int begin, int end) {
    Sum sum{};
    read_strips(share, matrix, begin, end, p, q,
                [&](const auto& x, const auto& y) { sum = add(sum, x, y); });
    return sum;
  };
  if constexpr (Matrix::may_be_long) {
    constexpr int terms_in_block = 256 / Matrix::size;
    const int block = terms_in_block * share.step;
    Sum total{};
    Sum excess{};
    LACUNA_IMPL_NO_UNROLL
    for (int begin = Matrix::strip_of(first); begin < matrix.strips; begin += block) {
      const Sum part = sum_strips(begin, min(begin + block, matrix.strips)) + -excess;
      const Sum next = total + part;
      excess = (next + -total) + -part;
      total = next;
    }
    return Matrix::sum_of_rows(total);
  } else {
    return Matrix::sum_of_rows(sum_strips(Matrix::strip_of(first), matrix.strips));
  }
}

template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION auto squared_norm(const Loop& share, Matrix& matrix, int first, int p) {
  using Element = typename Matrix::Element;
  using Sum = RealOf<Element>;
  return sum_columns<Sum>(
      share, matrix, first, p, p,
      [](const Sum& sum, const Element& x, const Element& y) { return inner_add(x, y, sum); });
}

/// `p^H q`.
template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION auto inner_product(const Loop& share, Matrix& matrix, int first, int p,
                                               int q) {
  using Element = typename Matrix::Element;
  return sum_columns<Element>(share, matrix, first, p, q,
                              [](const Element& sum, const Element& x, const Element& y) {
                                return multiply_add(conjugate_of(x), y, sum);
                              });
}

/// `p += factor q`.
template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION void add_multiple(const Loop& share, Matrix& matrix, int first, int p,
                                              const typename Matrix::Number& factor, int q) {
  using Element = typename Matrix::Element;
  const Element factors = Matrix::broadcast(factor);
  update_column(share, matrix, first, p, q,
                [&](const Element& x, const Element& y) { return multiply_add(factors, y, x); });
}

template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION void scale_column(const Loop& share, Matrix& matrix, int first, int p,
                                              const RealOf<typename Matrix::Number>& factor) {
  using Element = typename Matrix::Element;
  const auto factors = Matrix::broadcast(factor);
  update_column(share, matrix, first, p, p,
                [&](const Element& x, const Element& /*x*/) { return x * factors; });
}

template <class Condition, class Number>
KOKKOS_FORCEINLINE_FUNCTION void swap_where(const Condition& mask, Number& a, Number& b) {
  const Number old_a = a;
  a = if_else(mask, b, a);
  b = if_else(mask, old_a, b);
}

/// Gives the columns from `first` up to `last` the identity's entries, times `diagonal`.
template <class Group, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION void set_diagonal(const Group& group, Matrix& matrix, int first,
                                              int last, const typename Matrix::Number& diagonal) {
  group.each_cell(matrix.strips, last, true, [&](int k, int column) {
    if (column < first) return;
    matrix.strip(k, column) = {};
    if (k == Matrix::strip_of(column)) matrix.set(column, column, diagonal);
  });
}

}  // namespace lacuna::detail::svd_impl
