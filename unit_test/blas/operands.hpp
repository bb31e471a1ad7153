#pragma once

// Inputs for the sparse BLAS. All hold small integers, so every result is exact in any order.

#include "reference/blas.hpp"
#include "support/tensors.hpp"

#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

namespace lacuna::test {

using reference::DenseOperand;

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

inline constexpr Layout operand_layouts[] = {Layout::right, Layout::left, Layout::aligned_rows,
                                             Layout::scattered};

/// The samples whose columns are few enough for a dense operand or a transpose.
std::vector<Sample> narrow_samples(Order order = Order::canonical, int sets = 1);

/// Each position is stored with the given probability.
Csr random_sparse(const Shape& shape, double density, unsigned seed, int sets = 1);

/// A dense first row and column, and the diagonal.
Csr arrow(std::int64_t order);

/// The 27-point stencil on a cube.
Csr stencil(std::int64_t side);

/// Row `i` has the columns `j` for which `has(member, i, j)`, in order.
Csr pattern_where(const Shape& shape, const std::function<bool(int, int, int)>& has, int sets = 1);

/// Full blocks, ragged ones and empty ones, and an empty row.
Csr ragged_band(const Shape& shape, int sets = 1);

/// One with unsorted rows, and a duplicate near its end.
Csr disordered_band();

/// The points of a square grid within `reach` steps of each other, numbered at random.
Csr shuffled_grid(int side, int reach);

DenseOperand random_operand(std::int64_t members, std::int64_t rows, std::int64_t heads,
                            std::int64_t features, unsigned seed);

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
class DeviceOperand : public DeviceTensor<Scalar> {
 public:
  DeviceOperand(const DenseOperand& x, Layout layout)
      : DeviceTensor<Scalar>(Tensor{{x.members, x.rows, x.heads, x.features}, x.values}, layout) {}

  auto matrices() const { return this->template view<4>(); }
  /// Without the feature axis.
  auto vectors() const {
    const auto all = matrices();
    return Kokkos::View<Scalar***, Kokkos::LayoutStride, Memory>(
        all.data(), Kokkos::LayoutStride(all.extent(0), all.stride(0), all.extent(1), all.stride(1),
                                         all.extent(2), all.stride(2)));
  }

  void expect(const DenseOperand& expected) const {
    expect_values(this->elements(), expected.values);
  }
};

}  // namespace lacuna::test
