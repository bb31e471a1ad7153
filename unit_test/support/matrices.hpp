#pragma once

// Moving matrices between their reference form and the default execution space.

#include "support/comparisons.hpp"
#include "support/samples.hpp"
#include "support/views.hpp"

#include <lacuna/coo_matrix.hpp>
#include <lacuna/csr_matrix.hpp>

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

namespace lacuna::test {

using FloatMatrix = CsrMatrix<float>;
using DoubleMatrix = CsrMatrix<double>;
using ComplexMatrix = CsrMatrix<Kokkos::complex<double>, std::int64_t>;
/// Compiled ahead for the sparse BLAS alone.
using SizeTMatrix = CsrMatrix<double, int, std::size_t>;
using HalfMatrix = CsrMatrix<Kokkos::Experimental::half_t>;

template <class Matrix>
using ReadOnly = CsrMatrix<const typename Matrix::value_type, typename Matrix::ordinal_type,
                           typename Matrix::offset_type>;

#ifdef LACUNA_FULL_TESTS
template <class... Scalars>
using WithEveryIndex =
    testing::Types<CsrMatrix<Scalars>..., CsrMatrix<Scalars, int, std::int64_t>...,
                   CsrMatrix<Scalars, int, std::size_t>..., CsrMatrix<Scalars, std::int64_t>...,
                   CsrMatrix<float, std::int64_t, int>, CsrMatrix<float, unsigned>,
                   CsrMatrix<float, std::size_t>>;
using Matrices = WithEveryIndex<float, double, Kokkos::complex<float>, Kokkos::complex<double>>;
#else
using Matrices = testing::Types<FloatMatrix, DoubleMatrix, ComplexMatrix>;
#endif

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf = std::numeric_limits<double>::infinity();

/// Fills outputs beforehand. Not NaN, which some results should be; exact in half precision.
inline constexpr std::int64_t poison = 1777;

/// A real `Scalar` drops the imaginary parts.
template <class Scalar>
Array<Scalar> device_values(const Values& values) {
  std::vector<Scalar> converted(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if constexpr (detail::is_complex<Scalar>) {
      using Real = typename Scalar::value_type;
      converted[i] =
          Scalar(static_cast<Real>(values[i].real()), static_cast<Real>(values[i].imag()));
    } else {
      converted[i] = static_cast<Scalar>(values[i].real());
    }
  }
  return to_device<Scalar>(converted);
}

template <class View>
Values host_values(const View& view) {
  const auto host = to_host(view);
  Values values(host.size());
  for (std::size_t i = 0; i < host.size(); ++i) {
    if constexpr (detail::is_complex<typename View::non_const_value_type>) {
      values[i] = Value(host[i].real(), host[i].imag());
    } else {
      values[i] = static_cast<double>(host[i]);
    }
  }
  return values;
}

template <class View>
Indices host_indices(const View& view) {
  const auto host = to_host(view);
  return {host.begin(), host.end()};
}

template <class Matrix = FloatMatrix>
Matrix device_csr(const Csr& a, Assume assumed = Assume::nothing) {
  return {{Exec(), a.shape, to_device<typename Matrix::offset_type>(a.offsets),
           to_device<typename Matrix::ordinal_type>(a.columns), assumed},
          device_values<typename Matrix::value_type>(a.values),
          a.sets};
}

/// Also checks what the pattern says of itself.
template <class Matrix>
Csr host_csr(const Matrix& a) {
  const auto& pattern = a.pattern();
  Csr csr{a.shape(), host_indices(pattern.offsets()), host_indices(pattern.columns()),
          host_values(a.values()), a.sets()};
  if (csr.offsets.empty()) csr.offsets.push_back(0);
  expect_true_of(csr, {pattern.is_sorted(), pattern.is_canonical(),
                       experimental::rows_of(pattern).longest_row()});
  return csr;
}

/// With the scalar and ordinal types of `Matrix`.
template <class Matrix = FloatMatrix>
CooMatrix<typename Matrix::value_type, typename Matrix::ordinal_type> device_coo(const Coo& a) {
  using Ordinal = typename Matrix::ordinal_type;
  return {a.shape, to_device<Ordinal>(a.rows), to_device<Ordinal>(a.columns),
          device_values<typename Matrix::value_type>(a.values)};
}

template <class Matrix>
Coo host_coo(const Matrix& a) {
  return {a.shape(), host_indices(a.rows()), host_indices(a.columns()), host_values(a.values())};
}

/// Without a copy on the host, for long arrays.
template <class T>
Array<T> filled(std::int64_t count, T value) {
  auto array = detail::allocate<T, Memory>(Exec(), "test::array", count);
  detail::fill(Exec(), "test::array", array.data(), count, value);
  return array;
}

template <class T>
Array<T> poisoned(std::int64_t count) {
  return device_values<T>(Values(count, double{poison}));
}

template <class Matrix>
Matrix poisoned_like(const Matrix& a) {
  return {a.pattern(), poisoned<typename Matrix::value_type>(a.sets() * a.nnz()), a.sets()};
}

template <class View>
void expect_untouched(const View& output) {
  expect_values(host_values(output), Values(output.span(), double{poison}));
}

template <class View>
View slice(const View& view, std::int64_t first, std::int64_t count) {
  return Kokkos::subview(view, std::pair(first, first + count));
}

/// A copy that begins one element after an aligned address.
template <class View>
auto misaligned(const View& view) {
  auto host = to_host(view);
  host.emplace(host.begin());
  return slice(to_device<typename View::non_const_value_type>(host), 1, size_of(host) - 1);
}

template <class Matrix>
Matrix misaligned_csr(const Matrix& a) {
  return {{Exec(), a.shape(), misaligned(a.pattern().offsets()), misaligned(a.pattern().columns())},
          misaligned(a.values()),
          a.sets()};
}

/// Every `stride`th element of `array`, which must outlive the result.
template <class T>
Kokkos::View<T*, Kokkos::LayoutStride, Memory> strided(const Array<T>& array, std::size_t stride) {
  return Kokkos::View<T*, Kokkos::LayoutStride, Memory>(
      array.data(), Kokkos::LayoutStride(array.extent(0) / stride, stride));
}

/// A View over `data`. `layout` alternates extents and strides.
template <class Data, class T>
Kokkos::View<Data, Kokkos::LayoutStride, Memory> with_strides(T* data, const Indices& layout) {
  Kokkos::LayoutStride strides;
  for (std::size_t axis = 0; axis < layout.size() / 2; ++axis) {
    strides.dimension[axis] = layout[2 * axis];
    strides.stride[axis] = layout[2 * axis + 1];
  }
  return Kokkos::View<Data, Kokkos::LayoutStride, Memory>(data, strides);
}

/// `count` floats in the memory of another View, for calls that must be refused.
template <class View>
Array<float> floats_over(const View& view, std::int64_t count) {
  return Array<float>(static_cast<float*>(const_cast<void*>(static_cast<const void*>(view.data()))),
                      count);
}

/// Likewise, a matrix whose values lie over its own columns.
inline FloatMatrix over_its_columns(const CsrPattern<>& pattern) {
  return {pattern, floats_over(pattern.columns(), pattern.nnz())};
}

/// Likewise, a RecordBadIndex at the start of another View.
template <class View>
RecordBadIndex<> record_over(const View& view) {
  return RecordBadIndex(Kokkos::View<std::int64_t, Memory>(
      reinterpret_cast<std::int64_t*>(floats_over(view, 0).data())));
}

template <class View>
std::string bytes_of(const View& view) {
  const auto host = to_host(view);
  const auto* first = reinterpret_cast<const char*>(host.data());
  return {first, first + host.size() * sizeof(host[0])};
}

template <class A, class B>
void expect_same_bits(const A& a, const B& b) {
  EXPECT_TRUE(bytes_of(a) == bytes_of(b)) << "the bits differ";
}

}  // namespace lacuna::test
