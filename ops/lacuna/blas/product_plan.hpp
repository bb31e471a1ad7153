#pragma once

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/plan.hpp>

#include <memory>

namespace lacuna {

/// Keeps, for spmv and spmm on one pattern, the order of its columns, an outside engine's handles,
/// and the scratch of calls that have no workspace. It serves any values, Op and width, on one
/// execution-space instance at a time.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class ProductPlan
    : public detail::Plan<CsrPattern<Ordinal, Offset, MemorySpace>,
                          std::unique_ptr<detail::ProductSetUp<Ordinal, Offset, MemorySpace>>> {};

}  // namespace lacuna
