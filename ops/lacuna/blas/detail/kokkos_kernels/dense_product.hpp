#pragma once

#include <lacuna/blas/detail/kokkos_kernels/call.hpp>
#include <lacuna/blas/detail/kokkos_kernels/versions.hpp>
#include <lacuna/blas/detail/single_product.hpp>
#include <lacuna/blas/engine.hpp>

#include <type_traits>

namespace lacuna::detail {

/// spmv and spmm. Kokkos Kernels gets the layout that it is fastest with, and never its transposed
/// mode, which adds with atomics.
template <class Exec, class Matrix, int Rank>
struct Adapter<EngineKind::kokkos_kernels, DenseProduct<Exec, Matrix, Rank>> {
  using Product = DenseProduct<Exec, Matrix, Rank>;
  using Layout = std::conditional_t<runs_on_host<Exec>, Kokkos::LayoutRight, Kokkos::LayoutLeft>;

  template <class T>
  static auto view_of(T* data, std::int64_t rows, [[maybe_unused]] std::int64_t width) {
    using Device = Kokkos::Device<Exec, MemoryOf<Matrix>>;
    if constexpr (Rank == 1) {
      return Kokkos::View<T*, Layout, Device>(data, rows);
    } else {
      return Kokkos::View<T**, Layout, Device>(data, rows, width);
    }
  }

  static bool run(const Product& product) {
    const Major major = runs_on_host<Exec> && Rank == 2 ? Major::row : Major::column;
    return as_single_product(product, major, [&](const SingleProduct<Matrix>& single) {
      const Shape& shape = single.a.shape();
      // Its sequential kernel counts in an int, whatever the matrix's types.
      if (runs_on_host<Exec> &&
          max(single.a.nnz(), max(shape.rows(), shape.cols())) > max_value<int>)
        return false;
      // Its multivector kernels are slow to compile, so spmv hands over one vector after another.
      const auto a = as_crs_input(product.exec, single.a);
      for (std::int64_t call = 0; call < (Rank == 1 ? single.width : 1); ++call) {
        kernels_spmv(Product::op, product.exec, single.alpha, a,
                     view_of(single.x + call * shape.cols(), shape.cols(), single.width),
                     single.beta,
                     view_of(single.y + call * shape.rows(), shape.rows(), single.width));
      }
      return true;
    });
  }
};

}  // namespace lacuna::detail
