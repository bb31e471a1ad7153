#pragma once

// Operands, and jobs that check their results.
//
// Values are small integers, so every sum is exact in any order. A result is then checked whole,
// and exactly, by its product with random vectors in arithmetic modulo 2^64.

#include <blas/implementation.hpp>
#include <harness/rows.hpp>
#include <harness/types.hpp>

namespace lacuna::bench {

/// The same pattern, with values from -4 to 4, but never 0.
template <class Real>
CsrMatrix<Real> with_integer_values(const CsrPattern<>& pattern, int seed);

/// In block-diagonal form, sharing the values.
template <class Real>
RawMatrixOf<Real> raw_form(const CsrMatrix<Real>& a);

template <class Real>
DenseOperands<Real> dense_operands(const RawMatrixOf<Real>& a, int width, bool transposed,
                                   bool column_major);

template <class Real>
Job product_job(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense, const Run& run);
template <class Real>
Job sddmm_job(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense, const Run& run);

enum class SparseOperator { transpose, add, spgemm };

/// `batch` is more than 1 if the result's columns count from 0 in each member.
Job sparse_job(SparseOperator op, const RawMatrix& a, const RawMatrix& b, const RawMatrix& like,
               const SparseRun& run, bool sorts, std::int64_t batch);

}  // namespace lacuna::bench
