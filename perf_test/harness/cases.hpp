#pragma once

#include <harness/rows.hpp>
#include <harness/types.hpp>

#include <lacuna/detail/base/backend.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::bench {

/// A matrix that is made when a row first needs it.
struct Case {
  std::string name;
  std::function<Matrix()> matrix;
};

template <class Make>
Case made_once(const std::string& name, const Make& make) {
  const auto kept = std::make_shared<std::optional<Matrix>>();
  return {name, [=] { return *kept ? **kept : kept->emplace(make()); }};
}

using Cases = std::vector<Case>;

/// Whether the portable schedule is not the default, and so has rows of its own.
inline constexpr bool has_portable_rows = detail::uses_cuda_schedule<Exec>;

/// Adds the row `op/case/implementation`, whose job is `prepare(matrix)`.
inline void add_row(Rows& rows, const std::string& op, const Case& matrix_case,
                    const std::string& implementation, Job (*prepare)(const Matrix&)) {
  rows.push_back({op + "/" + matrix_case.name + "/" + implementation,
                  [=] { return prepare(matrix_case.matrix()); }});
}

void add_softmax_rows(Rows& rows, const Cases& cases);
void add_attention_rows(Rows& rows, const Cases& cases);
/// On generated masks if there are no `graphs`. Their patterns are first written to the folder, if
/// any.
void add_mask_rows(Rows& rows, const Cases& graphs,
                   const std::optional<std::string>& export_folder);
/// The same for the graph operators.
void add_graph_rows(Rows& rows, const Cases& graphs,
                    const std::optional<std::string>& export_folder);
void add_conversion_rows(Rows& rows, const Cases& cases);
void add_primitive_rows(Rows& rows, const Cases& cases);
/// `to_square` are for spgemm. `small_batch` is also timed as a loop over its members.
void add_blas_rows(Rows& rows, const Cases& cases, const Cases& to_square,
                   const std::optional<Case>& small_batch);
/// On generated patterns if there are no `graphs`.
void add_planned_product_rows(Rows& rows, const Cases& graphs);
void add_entries_per_member_rows(Rows& rows);
void add_gather_scatter_rows(Rows& rows);
void add_reduce_slice_rows(Rows& rows, const Cases& cases);
void add_svd_rows(Rows& rows);
void add_triangle_rows(Rows& rows);
void add_tridiagonal_rows(Rows& rows);
void add_banded_rows(Rows& rows);
/// On generated Jacobians if there are no `files`.
void add_lu_rows(Rows& rows, const std::vector<std::string>& files);
void add_krylov_rows(Rows& rows);
void add_bias_rows(Rows& rows);
void add_depthwise_rows(Rows& rows);

}  // namespace lacuna::bench
