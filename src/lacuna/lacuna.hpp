#pragma once

// All of Lacuna but the headers that include Kokkos Kernels or cuSPARSE. Single headers compile
// faster.

#include <lacuna/column_plan.hpp>
#include <lacuna/coo_matrix.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/csr_report.hpp>
#include <lacuna/error.hpp>
#include <lacuna/half.hpp>
#include <lacuna/inspect_csr.hpp>
#include <lacuna/op.hpp>
#include <lacuna/reduction.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/shape.hpp>
#include <lacuna/sparse_tensor.hpp>
#include <lacuna/version.hpp>
#include <lacuna/workspace.hpp>

#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/experimental/vector_primitives.hpp>

#include <lacuna/sparse/attention.hpp>
#include <lacuna/sparse/batch.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/dense.hpp>
#include <lacuna/sparse/diagonal.hpp>
#include <lacuna/sparse/entries_per_member.hpp>
#include <lacuna/sparse/keep_entries.hpp>
#include <lacuna/sparse/locality_order.hpp>
#include <lacuna/sparse/map_values.hpp>
#include <lacuna/sparse/multiply.hpp>
#include <lacuna/sparse/permute.hpp>
#include <lacuna/sparse/reduce_values.hpp>
#include <lacuna/sparse/row_indices.hpp>
#include <lacuna/sparse/scale.hpp>
#include <lacuna/sparse/scale_lines.hpp>
#include <lacuna/sparse/softmax.hpp>
#include <lacuna/sparse/sort_rows.hpp>
#include <lacuna/sparse/submatrix.hpp>
#include <lacuna/sparse/symmetrize.hpp>
#include <lacuna/sparse/tensor.hpp>
#include <lacuna/sparse/tensorflow_layout.hpp>

#include <lacuna/blas/add.hpp>
#include <lacuna/blas/restrict_to.hpp>
#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spgemm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/blas/spmv.hpp>
#include <lacuna/blas/transpose.hpp>

#include <lacuna/graph/aggregate.hpp>
#include <lacuna/graph/pairwise.hpp>

#include <lacuna/index/band_pattern.hpp>
#include <lacuna/index/gather.hpp>
#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/reduce_slice.hpp>
#include <lacuna/index/scatter_nd.hpp>
#include <lacuna/index/triangle_indices.hpp>

#include <lacuna/linalg/banded_solve.hpp>
#include <lacuna/linalg/krylov.hpp>
#include <lacuna/linalg/lu.hpp>
#include <lacuna/linalg/svd.hpp>
#include <lacuna/linalg/team_lu.hpp>
#include <lacuna/linalg/tridiagonal_matmul.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <lacuna/nn/bias.hpp>
#include <lacuna/nn/depthwise_conv2d.hpp>

#include <lacuna/io/read.hpp>
#include <lacuna/io/write.hpp>
