#include <harness/cases.hpp>
#include <harness/inputs.hpp>

#include <lacuna/version.hpp>

#include <exception>
#include <iostream>
#include <string>
#include <vector>

namespace lacuna::bench {
namespace {

std::string describe_build() {
  std::string text = build_description();
#ifdef __clang__
  text += detail::concat(", Clang ", __clang_major__);
#elif defined(__GNUC__)
  text += detail::concat(", GCC ", __GNUC__);
#endif
#ifdef CUDART_VERSION
  text += detail::concat(", CUDA ", CUDART_VERSION / 1000, ".", CUDART_VERSION % 1000 / 10);
#endif
  return text;
}

int run(std::vector<char*> arguments) {
  const Inputs inputs = take_inputs(arguments);
  const Cases& cases = inputs.matrices;
  Rows rows;
  add_softmax_rows(rows, cases);
  add_attention_rows(rows, cases);
  add_mask_rows(rows, inputs.are_usual ? Cases() : cases, inputs.export_folder);
  add_graph_rows(rows, inputs.are_usual ? Cases() : cases, inputs.export_folder);
  add_conversion_rows(rows, cases);
  add_primitive_rows(rows, cases);
  add_blas_rows(rows, cases, inputs.to_square, inputs.small_batch);
  add_planned_product_rows(rows, inputs.are_usual ? Cases() : cases);
  add_reduce_slice_rows(rows, cases);
  if (inputs.are_usual || !inputs.jacobians.empty()) add_lu_rows(rows, inputs.jacobians);
  if (inputs.are_usual) {
    add_entries_per_member_rows(rows);
    add_gather_scatter_rows(rows);
    add_triangle_rows(rows);
    add_svd_rows(rows);
    add_tridiagonal_rows(rows);
    add_banded_rows(rows);
    add_krylov_rows(rows);
    add_bias_rows(rows);
    add_depthwise_rows(rows);
  }
  return run_rows(rows, describe_build(), static_cast<int>(arguments.size()), arguments.data());
}

}  // namespace
}  // namespace lacuna::bench

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    return lacuna::bench::run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "lacuna_bench: " << error.what() << '\n';
    return 1;
  }
}
