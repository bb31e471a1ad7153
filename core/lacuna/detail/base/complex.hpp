#pragma once

// The steps of a sum of products, for real and complex numbers.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <Kokkos_Core.hpp>

#include <cmath>

namespace lacuna::detail {

/// Fused wherever the machine can. Left to the compiler, two copies of a kernel might differ in
/// what they fuse, and so in their bits.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real multiply_add(Real a, Real b, Real c) {
#if defined(LACUNA_IMPL_DEVICE_PASS) || defined(FP_FAST_FMA)
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Kokkos::complex<Real> multiply_add(Kokkos::complex<Real> a,
                                                               Kokkos::complex<Real> b,
                                                               Kokkos::complex<Real> c) {
  return {multiply_add(-a.imag(), b.imag(), multiply_add(a.real(), b.real(), c.real())),
          multiply_add(a.imag(), b.real(), multiply_add(a.real(), b.imag(), c.imag()))};
}

/// multiply_add for a caller's coefficient. A real one scales each part alone, so that an infinite
/// part does not turn the other into NaN.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar scale_add(Scalar factor, Scalar b, Scalar c) {
  if constexpr (is_complex<Scalar>) {
    if (factor.imag() == 0) {
      return {multiply_add(factor.real(), b.real(), c.real()),
              multiply_add(factor.real(), b.imag(), c.imag())};
    }
  }
  return multiply_add(factor, b, c);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T conjugate_if(bool conjugate, const T& value) {
  return conjugate ? conjugate_of(value) : value;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_atomically(Real* sum, Real term) {
  Kokkos::atomic_add(sum, term);
}

/// Each part alone, which is native, where Kokkos would lock or retry.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_atomically(Kokkos::complex<Real>* sum,
                                                Kokkos::complex<Real> term) {
  Kokkos::atomic_add(&sum->real(), term.real());
  Kokkos::atomic_add(&sum->imag(), term.imag());
}

}  // namespace lacuna::detail
