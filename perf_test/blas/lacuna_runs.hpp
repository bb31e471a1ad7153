#pragma once

// Lacuna's operators as the benchmark calls them: on the batch itself, with a kept workspace.

#include <blas/implementation.hpp>
#include <blas/problems.hpp>
#include <harness/types.hpp>

#include <lacuna/settings.hpp>

namespace lacuna::bench {

/// What a run keeps from call to call.
enum class Kept { nothing, workspace, plan_and_workspace };

template <class Real>
Run lacuna_product(const CsrMatrix<Real>& a, const DenseOperands<Real>& dense, SumOrder order,
                   Kept kept);
/// As a program that had Kokkos Kernels would call it: on its CrsMatrix and column-major vectors,
/// with no plan or workspace.
Run ported_product(const RawMatrixOf<double>& a, const DenseOperands<double>& dense,
                   bool own_kernels);
template <class Real>
Run lacuna_sddmm(const CsrMatrix<Real>& a, const DenseOperands<Real>& dense, bool planned);

/// One shot, or after the first call only the values.
SparseRun lacuna_sparse(SparseOperator op, const Matrix& a, const Matrix& b, bool planned,
                        SumOrder order);

Matrix transpose_of(const Matrix& a);

}  // namespace lacuna::bench
