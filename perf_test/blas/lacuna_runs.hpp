#pragma once

// Lacuna's operators as the benchmark calls them: on the batch itself, with a kept workspace.

#include <blas/implementation.hpp>
#include <blas/problems.hpp>
#include <harness/types.hpp>

#include <lacuna/settings.hpp>

namespace lacuna::bench {

/// With a kept plan.
Run lacuna_product(const Matrix& a, const DenseOperands& dense, SumOrder order);
Run lacuna_sddmm(const Matrix& a, const DenseOperands& dense);

/// One shot, or after the first call only the values.
SparseRun lacuna_sparse(SparseOperator op, const Matrix& a, const Matrix& b, bool planned,
                        SumOrder order);

Matrix transpose_of(const Matrix& a);

}  // namespace lacuna::bench
