#pragma once

#include <lacuna/blas/detail/add_kernels.hpp>
#include <lacuna/blas/detail/kokkos_kernels/call.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/single_product.hpp>
#include <lacuna/blas/engine.hpp>

#include <KokkosSparse_spadd.hpp>

namespace lacuna::detail {

/// A batch is added as its stacked rows.
template <class Exec, class Matrix>
struct Adapter<EngineKind::kokkos_kernels, SparseSum<Exec, Matrix>> {
  static Matrix run(const SparseSum<Exec, Matrix>& sum) {
    using Scalar = typename Matrix::value_type;
    constexpr const char* op = "add";
    const Exec& exec = sum.exec;

    Scratch scratch(exec, sum.workspace);
    const auto input = [&](const auto& matrix, const auto& pattern) {
      const ValueSource<Scalar, typename Matrix::offset_type> source{matrix.values().data(),
                                                                     nullptr, false};
      return as_crs_input(exec, values_over(exec, source, matrix.nnz(), pattern, scratch));
    };
    const auto a = input(sum.a, sum.merge.a);
    const auto b = input(sum.b, sum.merge.b);
    std::remove_const_t<decltype(a)> c;
    on_default_instance(op, exec, [&] {
      KernelsHandle<Exec, Matrix> handle;
      handle.create_spadd_handle(/*input_sorted=*/true);
      KokkosSparse::spadd_symbolic(&handle, a, b, c);
      KokkosSparse::spadd_numeric(&handle, sum.alpha, a, sum.beta, b, c);
    });
    return {adopt_pattern(exec, op, sum.shape, c.graph.row_map, c.graph.entries, sum.workspace),
            c.values};
  }
};

}  // namespace lacuna::detail
