#pragma once

// Inputs for the sparse BLAS. All hold small integers, so every result is exact in any order.

#include "reference/blas.hpp"
#include "support/matrices.hpp"

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace lacuna::test {

using reference::Tensor;

#ifdef LACUNA_FULL_TESTS
template <class... Scalars>
using AtBothWidths =
    testing::Types<CsrMatrix<Scalars>..., CsrMatrix<Scalars, std::int64_t>..., SizeTMatrix,
                   CsrMatrix<float, std::int64_t, int>, CsrMatrix<float, unsigned>>;
using BlasMatrices = AtBothWidths<float, double, Kokkos::complex<float>, Kokkos::complex<double>>;
#else
using BlasMatrices = testing::Types<FloatMatrix, SizeTMatrix, ComplexMatrix>;
#endif

/// A back end for the GPU's kernels: a team of so many CPU threads, or a GPU's own.
template <int HostThreads>
using SmallTeam =
    std::conditional_t<detail::runs_on_host<Exec>, detail::PortableTeam<Exec, HostThreads>,
                       detail::DeviceTeam<Exec>>;

inline constexpr Op every_op[] = {Op::none, Op::transpose, Op::conjugate, Op::adjoint};

/// How a dense operand lies in memory. `strided` is also misaligned.
enum class Layout { row_major, column_major, padded, strided };

inline constexpr Layout every_layout[] = {Layout::row_major, Layout::column_major, Layout::padded,
                                          Layout::strided};

/// The samples whose columns are few enough for a dense operand or a transpose.
std::vector<Sample> narrow_samples(Order order = Order::canonical, int sets = 1);

/// Each position is stored with the given probability.
Csr random_sparse(const Shape& shape, double density, unsigned seed, int sets = 1);

/// A dense first row and column, and the diagonal.
Csr arrow(std::int64_t order);

/// The 27-point stencil on a cube.
Csr stencil(std::int64_t side);

Tensor random_tensor(std::int64_t members, std::int64_t rows, std::int64_t heads,
                     std::int64_t features, unsigned seed);

/// Where a layout puts a tensor's elements.
struct Placement {
  Placement(const Tensor& tensor, Layout layout);

  /// The whole memory, with poison in the gaps.
  Values image_of(const Tensor& tensor) const;

  std::int64_t first = 0;
  std::int64_t size = 0;
  std::array<std::int64_t, 4> strides{};
};

/// What `Scalar` keeps of a value.
template <class Scalar>
Value kept(Value value) {
  return detail::is_complex<Scalar> ? value : value.real();
}

template <class Scalar, class HostOperand>
HostOperand kept(HostOperand operand) {
  for (Value& value : operand.values) value = kept<Scalar>(value);
  return operand;
}

template <class Scalar>
Scalar scalar(Value value) {
  if constexpr (detail::is_complex<Scalar>) {
    using Real = typename Scalar::value_type;
    return {static_cast<Real>(value.real()), static_cast<Real>(value.imag())};
  } else {
    return static_cast<Scalar>(value.real());
  }
}

template <class Scalar>
class DeviceTensor {
 public:
  DeviceTensor(const Tensor& tensor, Layout layout)
      : extents_{tensor.members, tensor.rows, tensor.heads, tensor.features},
        placement_(tensor, layout),
        memory_(device_values<Scalar>(placement_.image_of(tensor))) {}

  Kokkos::View<Scalar****, Kokkos::LayoutStride, Memory> matrices() const {
    return Kokkos::View<Scalar****, Kokkos::LayoutStride, Memory>(data(), layout(4));
  }
  /// Without the feature axis.
  Kokkos::View<Scalar***, Kokkos::LayoutStride, Memory> vectors() const {
    return Kokkos::View<Scalar***, Kokkos::LayoutStride, Memory>(data(), layout(3));
  }
  const Array<Scalar>& memory() const { return memory_; }

  /// Also that the gaps are untouched.
  void expect(const Tensor& expected) const {
    expect_values(host_values(memory_), placement_.image_of(expected));
  }

 private:
  Scalar* data() const { return memory_.data() + placement_.first; }
  Kokkos::LayoutStride layout(int rank) const {
    Kokkos::LayoutStride result;
    for (int axis = 0; axis < rank; ++axis) {
      result.dimension[axis] = extents_[axis];
      result.stride[axis] = placement_.strides[axis];
    }
    return result;
  }

  std::array<std::int64_t, 4> extents_;
  Placement placement_;
  Array<Scalar> memory_;
};

}  // namespace lacuna::test
