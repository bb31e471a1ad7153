#pragma once

// Working matrices. A column is a run of strips, the few rows that one access moves, and is padded
// with zeros.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/linalg/detail/svd/numbers.hpp>

#include <type_traits>

namespace lacuna::detail::singular {

/// A strip is `Size` Elements. An Element is one row, or a SIMD register of rows.
template <class NumberType, int Size = 1, class ElementType = NumberType>
struct StripFormat {
  using Number = NumberType;
  using Element = ElementType;
  using Strip = Pack<Element, Size>;
  static constexpr int size = Size;
  static constexpr bool has_rows_in_lanes = !std::is_same_v<Number, Element>;
  static constexpr int height = Size * (has_rows_in_lanes ? lane_count<RealOf<Element>> : 1);

  KOKKOS_FORCEINLINE_FUNCTION static int strip_of(int row) {
    return static_cast<int>(static_cast<unsigned>(row) / height);
  }
  KOKKOS_FORCEINLINE_FUNCTION static int place_in_strip(int row) {
    return static_cast<int>(static_cast<unsigned>(row) % height);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Number row_of(const Strip& strip, int place) {
    if constexpr (has_rows_in_lanes) {
      return number_in_lane(strip[0], place);
    } else {
      return strip[place];
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static void set_row(Strip& strip, int place, const Number& value) {
    if constexpr (has_rows_in_lanes) {
      set_number_in_lane(strip[0], place, value);
    } else {
      strip[place] = value;
    }
  }

  /// A coefficient, for every row of an Element.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static auto spread(const Value& value) {
    if constexpr (has_rows_in_lanes) {
      return by_parts([](auto part) { return in_every_lane<RealOf<Element>>(part); }, value);
    } else {
      return value;
    }
  }

  /// The sum of an Element's rows.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static auto fold(const Value& value) {
    if constexpr (has_rows_in_lanes) {
      return by_parts(
          [](auto part) { return join_halves(part, [](auto a, auto b) { return a + b; }); }, value);
    } else {
      return value;
    }
  }

  /// The greatest of an Element's rows.
  KOKKOS_FORCEINLINE_FUNCTION static RealOf<Number> greatest(const RealOf<Element>& value) {
    if constexpr (has_rows_in_lanes) {
      return join_halves(value, [](auto a, auto b) { return greater_of(a, b); });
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

}  // namespace lacuna::detail::singular
