#pragma once

#include <lacuna/blas/detail/kokkos_kernels/call.hpp>
#include <lacuna/blas/detail/kokkos_kernels/versions.hpp>
#include <lacuna/blas/detail/single_product.hpp>
#include <lacuna/blas/detail/spgemm/sparse_product.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/sparse/sort_rows.hpp>

#include <KokkosSparse_spgemm.hpp>

#include <optional>

namespace lacuna::detail {

template <class Exec, class Matrix>
struct Adapter<EngineKind::kokkos_kernels, SparseProduct<Exec, Matrix>> {
  static std::optional<Matrix> run(const SparseProduct<Exec, Matrix>& product) {
    constexpr const char* op = "spgemm";
    const Exec& exec = product.exec;
    if (!kernels_spgemm_is_sound(compute_capability(exec), kernels_expect_independent_threads)) {
      throw ArgumentError(
          message(op, "the SpGEMM of Kokkos Kernels ", kokkos_version(),
                  " drops entries on this GPU; use another Engine or a later version"));
    }
    const auto left = stacked_left_factor(product);
    const auto a = as_crs_input(exec, left);
    const auto b = as_crs_input(exec, product.b);
    std::remove_const_t<decltype(a)> c;
    on_default_instance(op, exec, [&] {
      KernelsHandle<Exec, Matrix> handle;
      // Its default on CPU threads is sequential.
      handle.create_spgemm_handle(KokkosSparse::SPGEMM_KK);
      KokkosSparse::spgemm_symbolic(handle, a, false, b, false, c);
      KokkosSparse::spgemm_numeric(handle, a, false, b, false, c);
    });
    // Not every version sorts. If this one has, the call only checks.
    sort_rows(exec, product.shape, c.graph.row_map, c.graph.entries, c.values, product.workspace);
    return Matrix(
        adopt_pattern(exec, op, product.shape, c.graph.row_map, c.graph.entries, product.workspace),
        c.values);
  }
};

}  // namespace lacuna::detail
