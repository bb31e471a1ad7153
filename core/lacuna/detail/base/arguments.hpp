#pragma once

// Checks on arguments, and the plain forms that Views are reduced to before a kernel sees them.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/error.hpp>
#include <lacuna/shape.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// A macro, because only a literal can put the operator's name in a static_assert.
#define LACUNA_IMPL_REQUIRE_ACCESS(op, Exec, MemorySpace)        \
  static_assert(::lacuna::detail::can_access<Exec, MemorySpace>, \
                "lacuna::" op ": the execution space cannot access an argument's memory")

namespace lacuna::detail {

template <class T>
inline constexpr bool is_view = Kokkos::is_view<T>::value;

template <class View>
inline constexpr int rank_of = static_cast<int>(View::rank);

template <class View>
std::int64_t extent_of(const View& view, int axis = 0) {
  return static_cast<std::int64_t>(view.extent(axis));
}

template <class View>
std::int64_t stride_of(const View& view, int axis = 0) {
  return static_cast<std::int64_t>(view.stride(axis));
}

/// A View of any layout, without its extents.
template <class T, int Rank = 1>
struct Strided {
  /// Indices that are left out at the end are 0.
  template <class... Indices>
  KOKKOS_FUNCTION T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) <= Rank);
    return at(std::index_sequence_for<Indices...>(), static_cast<std::int64_t>(indices)...);
  }

  /// Of the last two axes.
  KOKKOS_FUNCTION bool is_row_major() const { return strides[Rank - 1] < strides[Rank - 2]; }

  T* data;
  std::int64_t strides[Rank];

 private:
  template <std::size_t... Numbers, class... Indices>
  KOKKOS_FUNCTION T& at(std::index_sequence<Numbers...> /*axes*/, Indices... indices) const {
    return data[(... + (indices * strides[Numbers]))];
  }
};

template <class T>
struct Strided<T, 1> {
  KOKKOS_FUNCTION T& operator[](std::int64_t i) const { return data[i * stride]; }
  KOKKOS_FUNCTION std::remove_const_t<T> operator()(std::int64_t i) const { return (*this)[i]; }

  T* data;
  std::int64_t stride;
};

template <class T>
struct WriteStrided {
  template <class Value>
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Value& value) const {
    to[i] = static_cast<T>(value);
  }
  Strided<T> to;
};

/// `view` as a `Target`, which has no stride. Kokkos' own conversion would abort on a gap.
template <class Target, class View>
Target contiguous(const char* op, const char* name, const View& view) {
  static_assert(rank_of<View> == 1, "lacuna: a sparse container's arrays are rank-1 Views");
  if constexpr (std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>) {
    if (view.extent(0) == 0) return {};
    if (view.stride(0) != 1) {
      throw ArgumentError(message(op, name, " has stride ", view.stride(0), " but must have 1"));
    }
  }
  return view;
}

inline void require_extent(const char* op, const char* name, std::int64_t extent,
                           std::int64_t expected, const char* reason) {
  if (extent != expected) {
    throw ShapeError(
        message(op, name, " has extent ", extent, " but must have ", expected, " (", reason, ")"));
  }
}

inline void require_shape(const char* op, const char* name, const Shape& shape,
                          const char* other_name, const Shape& other) {
  if (shape != other) {
    throw ShapeError(message(op, name, " is ", shape.to_string(), " but ", other_name, " is ",
                             other.to_string()));
  }
}

template <class Integer>
void require_fit(const char* op, const char* what, std::int64_t count, const char* type_name) {
  if (static_cast<std::uint64_t>(count) > static_cast<std::uint64_t>(max_value<Integer>)) {
    throw OverflowError(message(op, count, " ", what, " do not fit a ", 8 * sizeof(Integer),
                                "-bit ", type_name, "; choose a 64-bit one"));
  }
}

/// Stacked row and column numbers must be ordinals, as in a batch's block-diagonal form.
template <class Ordinal>
void require_ordinal_fit(const char* op, const Shape& shape) {
  require_fit<Ordinal>(op, "rows", max(shape.stacked_rows(), shape.rows()), "Ordinal");
  require_fit<Ordinal>(op, "columns", max(shape.batch() * shape.cols(), shape.cols()), "Ordinal");
}

/// Programs have a `solve` or a `gather` of their own, whose calls find Lacuna's through their
/// arguments.
template <class Exec, class Result = void>
using IfExec = std::enable_if_t<Kokkos::is_execution_space<Exec>::value, Result>;

}  // namespace lacuna::detail
