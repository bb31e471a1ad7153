#pragma once

// Gaussian elimination of a band, with partial pivoting, by one thread or one SIMD lane.
//
// A periodic band is taken in the order 0, n - 1, 1, n - 2, and so on. That makes it an ordinary
// band of twice the width, which needs no other method and has the same stability.

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/linalg/detail/solvers/numbers.hpp>
#include <lacuna/status.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::solvers::banded {

/// The rows and columns of `op(A)`, in the order of elimination, are its positions.
struct Band {
  KOKKOS_FORCEINLINE_FUNCTION int index_of(int position) const {
    if (!periodic) return position;
    return position % 2 == 0 ? position / 2 : rows - 1 - position / 2;
  }
  /// How many positions a row reaches to its left, and to its right.
  KOKKOS_FORCEINLINE_FUNCTION int left() const {
    return min(periodic ? 2 * max(lower, upper) : transposed ? upper : lower, rows - 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION int right() const {
    return Band{rows, upper, lower, periodic, transposed}.left();
  }

  int rows;
  int lower;
  int upper;
  bool periodic;
  bool transposed;
};

/// The lowest three diagonals may lie anywhere. The others follow the third.
template <class Number>
struct BandMatrix {
  /// Zero outside the matrix.
  KOKKOS_FORCEINLINE_FUNCTION Number operator()(int row, int column) const {
    if (row >= band.rows || !in_range(column, band.rows)) return Number{};
    const int i = band.index_of(band.transposed ? column : row);
    int d = band.index_of(band.transposed ? row : column) - i + band.lower;
    const int count = band.lower + band.upper + 1;
    if (band.periodic && count > band.rows) {
      // Several diagonals wrap to one entry.
      Number sum{};
      for (d = (d + band.rows) % band.rows; d < count; d += band.rows) sum = sum + stored(d, i);
      return sum;
    }
    if (band.periodic) d += d < 0 ? band.rows : d >= band.rows ? -band.rows : 0;
    return in_range(d, count) ? stored(d, i) : Number{};
  }

  KOKKOS_FORCEINLINE_FUNCTION const Number& stored(int d, int i) const {
    return *(d == 0 ? &lowest[0][i] : d == 1 ? &lowest[1][i] : &lowest[2][i] + (d - 2) * step);
  }

  Band band;
  Strided<const Number> lowest[3];
  std::int64_t step;
};

/// The rows that reach neither end of a matrix, which need none of its tests.
template <class Number, int Reach>
class InnerRows {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit InnerRows(const BandMatrix<Number>& a) : band_(a.band) {
    unrolled<2 * Reach + 1>([&](int k) {
      const int shift = band_.transposed ? k - Reach : 0;
      const int d = band_.lower + k - Reach - 2 * shift;
      const std::int64_t stride = d == 0   ? a.lowest[0].stride
                                  : d == 1 ? a.lowest[1].stride
                                           : a.lowest[2].stride;
      by_distance_[k] = {
          in_range(d, band_.lower + band_.upper + 1) ? &a.stored(d, 0) + shift * stride : nullptr,
          stride};
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has(int row) const {
    return Reach > 0 && row >= Reach && row < band_.rows - Reach;
  }

  /// Calls `use(k, the entry k - Reach positions from the diagonal)`.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void load(int row, const Use& use) const {
    const auto at = [&](int k, int i) {
      return by_distance_[k].data ? by_distance_[k][i] : Number{};
    };
    if (!band_.periodic) return unrolled<2 * Reach + 1>([&](int k) { use(k, at(k, row)); });
    // Every other position is a neighbour, and the odd ones run backwards.
    const int i = band_.index_of(row);
    const auto each_entry = [&](int direction) {
      unrolled<2 * Reach + 1>([&](int k) {
        use(k, k % 2 == 0 ? at(Reach + direction * (k - Reach) / 2, i) : Number{});
      });
    };
    row % 2 == 0 ? each_entry(1) : each_entry(-1);
  }

 private:
  const Band& band_;
  Strided<const Number> by_distance_[2 * Reach + 1];
};

/// The rows that are being eliminated. With a reach that is known, they are registers.
template <class Number, int Reach>
struct Window {
  static constexpr int fixed_width = 2 * Reach + 1;

  KOKKOS_FORCEINLINE_FUNCTION Window(const Band& /*band*/, Strided<Number> /*memory*/) {}

  KOKKOS_FORCEINLINE_FUNCTION int left() const { return Reach; }
  KOKKOS_FORCEINLINE_FUNCTION int width() const { return fixed_width; }
  KOKKOS_FORCEINLINE_FUNCTION Number& operator()(int row, int column) { return cells[row][column]; }

  Number cells[Reach + 3][fixed_width + 2];
};

inline constexpr int any_reach = 0;

template <class Number>
struct Window<Number, any_reach> {
  /// For the band or its transpose.
  KOKKOS_FUNCTION static std::int64_t numbers(const Band& band) {
    return std::int64_t{max(band.left(), band.right()) + 3} * (band.left() + band.right() + 3);
  }

  KOKKOS_FORCEINLINE_FUNCTION Window(const Band& band, Strided<Number> memory)
      : left_(band.left()), width_(left_ + band.right() + 1), cells_(memory) {}

  KOKKOS_FORCEINLINE_FUNCTION int left() const { return left_; }
  KOKKOS_FORCEINLINE_FUNCTION int width() const { return width_; }
  KOKKOS_FORCEINLINE_FUNCTION Number& operator()(int row, int column) {
    return cells_[row * (width_ + 2) + column];
  }

 private:
  int left_;
  int width_;
  Strided<Number> cells_;
};

/// Calls `visit(k)` for `0 <= k < w.left() + More`.
template <int More, class Number, int Reach, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void each_row(const Window<Number, Reach>& w, const Visit& visit) {
  if constexpr (Reach != any_reach) unrolled<Reach + More>(visit);
  for (int k = 0; Reach == any_reach && k < w.left() + More; ++k) visit(k);
}

/// The same up to `w.width() + More`.
template <int More, class Number, int Reach, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void each_column(const Window<Number, Reach>& w, const Visit& visit) {
  if constexpr (Reach != any_reach) unrolled<2 * Reach + 1 + More>(visit);
  for (int k = 0; Reach == any_reach && k < w.width() + More; ++k) visit(k);
}

/// A record for each position: the pivot row over its pivot, and then its right-hand side. Or, in
/// place of that, the steps that find it: the pivot's inverse, then each later row's entry below
/// the pivot, then whether each was exchanged with the pivot row.
template <class Number>
struct Records {
  KOKKOS_FUNCTION static int fields_with_steps(int left, int width) { return width + 2 * left; }
  KOKKOS_FORCEINLINE_FUNCTION Number& operator()(int position, int field) const {
    return memory[std::int64_t{position} * fields + field];
  }

  Strided<Number> memory;
  int fields;
  bool has_steps = false;
  /// Only exchanges make a pivot row wider than the band. Before this position, its last fields
  /// are neither written nor read.
  int first_wide = 0;
};

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION void exchange_if(const Mask<Number>& condition, Number& a, Number& b) {
  const Number first = a;
  a = if_else(condition, b, first);
  b = if_else(condition, first, b);
}

/// Fills the records, and returns whether the matrix may be singular.
///
/// For that, one probe of the rows' own sizes passes through `L` as a second right-hand side, and
/// another through the transpose of `U`. Their product at a pivot estimates how far it cancels.
template <class Number, int Reach, class SideAt>
KOKKOS_FORCEINLINE_FUNCTION Mask<Number> eliminate(Window<Number, Reach>& w,
                                                   const BandMatrix<Number>& a,
                                                   const SideAt& side_at,
                                                   Records<Number>& records) {
  const int left = w.left();
  const int width = w.width();
  // After the rows in play come one that is being loaded, and the second probe.
  const int next = left + 1;
  const int across = left + 2;
  const InnerRows<Number, Reach> inner(a);
  const auto load = [&](int row) {
    if (inner.has(row)) {
      inner.load(row, [&](int k, const Number& entry) { w(next, k) = entry; });
    } else {
      each_column<0>(w, [&](int k) { w(next, k) = a(row, row - left + k); });
    }
    w(next, width) = row < a.band.rows ? side_at(row) : Number{};
  };
  // Rows of the identity come before the first.
  each_row<3>(w, [&](int row) {
    each_column<2>(
        w, [&](int k) { w(row, k) = row == k && row < left ? everywhere<Number>(1) : Number{}; });
  });
  load(0);
  Mask<Number> is_in_doubt{};
  Integer<Number> least_row = Integer<Number>{} + max_value<int>;
  records.first_wide = members_in<Number> > 1 || records.has_steps ? 0 : a.band.rows;
  LACUNA_IMPL_NO_UNROLL
  for (int position = -left; position < a.band.rows; ++position) {
    Integer<Number> row_size{};
    each_column<1>(w, [&](int k) {
      w(left, k) = w(next, k);
      if (k < width) row_size = max(row_size, rough_size(w(left, k)));
    });
    if (position + left < a.band.rows) least_row = min(least_row, row_size);
    w(left, width + 1) = from_real<Number>(from_rough<Number>(row_size) *
                                           probe_value<Part<Number>>(position + left));
    load(position + next);

    const bool has_steps = records.has_steps && position >= 0;
    each_row<0>(w, [&](int row) {
      const Mask<Number> is_larger = size_of(w(row + 1, 0)) > size_of(w(0, 0));
      if (has_steps) {
        records(position, width + left + row) = if_else(is_larger, everywhere<Number>(1), Number{});
      }
      if (!any_lane(is_larger)) return;
      records.first_wide = min(records.first_wide, position);
      each_column<2>(w, [&](int k) { exchange_if(is_larger, w(0, k), w(row + 1, k)); });
    });
    const Number inverse = reciprocal(w(0, 0));
    each_column<1>(w, [&](int k) { w(0, k) = fused_product(w(0, k + 1), inverse); });
    if (position >= 0) {
      each_column<0>(w, [&](int k) {
        if (k < width - 1 - left || k == width - 1 || position >= records.first_wide)
          records(position, k) = w(0, k);
      });
      if (has_steps) {
        records(position, width - 1) = inverse;
        each_row<0>(w, [&](int row) { records(position, width + row) = w(row + 1, 0); });
      }
      const Number probe = w(across, 0) + everywhere<Number>(probe_value<Part<Number>>(~position));
      each_column<-1>(
          w, [&](int k) { w(across, k) = less_product(w(across, k + 1), probe, w(0, k)); });
      constexpr Part<Number> least = least_probe<Part<Number>>;
      const auto growth =
          (size_of(probe) + least) *
          (size_of(w(0, width)) + least * from_rough<Number>(least_row) * size_of(inverse));
      is_in_doubt = is_in_doubt || !(growth < doubtful_growth<Part<Number>>);
    }
    // The entries of the other rows move left, and then those rows move up.
    each_row<0>(w, [&](int row) {
      const Number multiplier = w(row + 1, 0);
      each_column<1>(w, [&](int k) {
        w(row + 1, k < width - 1 ? k : k + 1) =
            less_product(w(row + 1, k + 1), multiplier, w(0, k));
      });
      w(row + 1, width - 1) = Number{};
    });
    each_row<0>(w, [&](int row) { each_column<2>(w, [&](int k) { w(row, k) = w(row + 1, k); }); });
  }
  return is_in_doubt;
}

/// Rows whose loads a thread has in flight together.
inline constexpr int rows_in_flight = 8;

/// Calls `store(position, step(position, load(position)))` from `first` on, `count` times.
template <int Direction, class Load, class Step, class Store>
KOKKOS_FORCEINLINE_FUNCTION void stream(int first, int count, const Load& load, const Step& step,
                                        const Store& store) {
#ifdef LACUNA_IMPL_DEVICE_PASS
  LACUNA_IMPL_NO_UNROLL
  for (; count >= rows_in_flight; count -= rows_in_flight, first += Direction * rows_in_flight) {
    decltype(load(0)) values[rows_in_flight];
    unrolled<rows_in_flight>([&](int k) { values[k] = load(first + Direction * k); });
    unrolled<rows_in_flight>([&](int k) { values[k] = step(first + Direction * k, values[k]); });
    unrolled<rows_in_flight>([&](int k) { store(first + Direction * k, values[k]); });
  }
#endif
  LACUNA_IMPL_NO_UNROLL
  for (; count > 0; --count, first += Direction) store(first, step(first, load(first)));
}

template <class Number, class Stored>
KOKKOS_FORCEINLINE_FUNCTION Number as_number(const Stored& value) {
  if constexpr (std::is_same_v<Number, Stored>) {
    return value;
  } else {
    return everywhere<Number>(value);
  }
}

/// Repeats recorded steps on a right-hand side.
template <class Number, int Reach, class SideAt, class Store>
KOKKOS_FORCEINLINE_FUNCTION void replay(Window<Number, Reach>& w, int rows,
                                        const Records<ScalarIn<Number>>& records,
                                        const SideAt& side_at, const Store& store) {
  const int left = w.left();
  const auto load = [&](int position) { return position < rows ? side_at(position) : Number{}; };
  each_row<0>(w, [&](int row) { w(row, 0) = load(row); });
  const auto step = [&](int position, const Number& side) {
    const auto field = [&](int k) { return records(position, w.width() + k); };
    w(left, 0) = side;
    each_row<0>(w, [&](int row) {
      if (real_part(field(left + row)) == 0) return;
      const Number first = w(0, 0);
      w(0, 0) = w(row + 1, 0);
      w(row + 1, 0) = first;
    });
    const Number own = fused_product(w(0, 0), as_number<Number>(field(-1)));
    each_row<0>(w, [&](int row) {
      w(row, 0) = less_product(w(row + 1, 0), as_number<Number>(field(row)), own);
    });
    return own;
  };
  stream<1>(
      0, rows, [&](int position) { return load(position + left); }, step, store);
}

/// Returns whether the unknowns are finite.
template <class Number, int Reach, class Stored, class SideAt, class Store>
KOKKOS_FORCEINLINE_FUNCTION Mask<Number> substitute_back(Window<Number, Reach>& w, int rows,
                                                         const Records<Stored>& records,
                                                         const SideAt& side_at,
                                                         const Store& store) {
  const int known = w.width() - 1;
  each_column<0>(w, [&](int k) { w(0, k) = Number{}; });
  Mask<Number> has_failed{};
  const auto step = [&](int position, Number x) {
    // The nearest unknown is the last to be found, so it comes last.
    each_column<-1>(w, [&](int turn) {
      const int k = known - 1 - turn;
      const bool is_stored = k < known - w.left() || position >= records.first_wide;
      x = less_product(x, is_stored ? as_number<Number>(records(position, k)) : Number{}, w(0, k));
      w(0, k + 1) = w(0, k);
    });
    has_failed = has_failed || !is_finite(x);
    return w(0, 0) = x;
  };
  stream<-1>(rows - 1, rows, side_at, step, store);
  return !has_failed;
}

/// The numbers of scratch that `judge` needs.
KOKKOS_INLINE_FUNCTION std::int64_t numbers_to_judge(const Band& band) {
  return Window<float, any_reach>::numbers(band) +
         std::int64_t{band.rows} * (band.left() + band.right() + 2);
}

/// Whether a matrix that is in doubt is finite and regular.
template <class Scalar>
KOKKOS_FUNCTION Status judge(const BandMatrix<Scalar>& a, const Strided<Scalar>& memory) {
  using Real = RealOf<Scalar>;
  const Band& band = a.band;
  const int width = band.left() + band.right() + 1;
  const Strided<Scalar> v{&memory[Window<Scalar, any_reach>::numbers(band)], memory.stride};
  Records<Scalar> records{{&v[band.rows], v.stride}, width};
  const auto each_entry = [&](int row, const auto& visit) {
    const int end = min(row + band.right() + 1, band.rows);
    for (int column = max(row - band.left(), 0); column < end; ++column) {
      visit(column, a(row, column));
    }
  };
  for (int row = 0; row < band.rows; ++row) {
    int largest = 0;
    each_entry(row, [&](int /*column*/, const Scalar& entry) {
      largest = max(largest, rough_size(entry));
    });
    if (!is_finite(from_rough<Real>(largest))) return Status::not_finite;
    v[row] = from_rough<Real>(largest) * probe_value<Real>(row);
  }
  Sensitivity<Scalar> found;
  for (int turn = 0; turn < 2; ++turn) {
    BandMatrix<Scalar> own = a;
    own.band.transposed ^= turn == 1;
    Window<Scalar, any_reach> w(own.band, memory);
    eliminate(
        w, own, [&](int row) { return turn == 0 ? v[row] : conjugate_sign(v[row]); }, records);
    substitute_back(
        w, band.rows, records, [&](int row) { return records(row, width - 1); },
        [&](int row, const Scalar& x) {
          if (turn == 0) found.size += size_of(v[row] = x);
          if (turn == 0) return;
          Scalar sum{};
          each_entry(row, [&](int column, const Scalar& entry) {
            found.change += size_of(x) * size_of(entry) * size_of(v[column]);
            sum = multiply_add(entry, v[column], sum);
          });
          found.product = multiply_add(x, sum, found.product);
        });
  }
  return found.is_singular() ? Status::singular : Status::ok;
}

}  // namespace lacuna::detail::solvers::banded
