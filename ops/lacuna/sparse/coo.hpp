#pragma once

// CooMatrix <-> CsrMatrix.

#include <lacuna/coo_matrix.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/sparse/detail/coo_assembly.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

/// Remembers how to_csr sorted and merged a CooMatrix, to do the same with new values.
///
/// The first call that is given it fills it. Later calls must pass the same index Views, unchanged.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class AssemblyPlan : public detail::Plan<detail::CooIndices<Ordinal, MemorySpace>,
                                         detail::Assembly<Ordinal, Offset, MemorySpace>> {};

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct AssemblyOptions : detail::Options<Assume, AssemblyPlan<Ordinal, Offset, MemorySpace>&,
                                         Workspace<MemorySpace>&> {
  using AssemblyOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct ReassemblyOptions : detail::Options<Workspace<MemorySpace>&> {
  using ReassemblyOptions::Options::Options;
};

namespace detail {

template <class Chosen, class Default>
using OrDefault = std::conditional_t<std::is_void_v<Chosen>, Default, Chosen>;

template <class Scalar, class Ordinal, class MemorySpace>
CooIndices<Ordinal, MemorySpace> indices_of(const CooMatrix<Scalar, Ordinal, MemorySpace>& coo) {
  return {coo.shape(), coo.rows(), coo.columns()};
}

}  // namespace detail

/// The canonical CSR form of `coo`: sorted, with duplicates summed. Stored zeros stay.
///
/// `Ordinal` must be that of `coo`, and `Offset` defaults to it. The result has storage of its own,
/// and the call waits for its size. With Assume::canonical it does not wait, and shares the columns
/// and (unless they are const) the values of `coo`. Throws IndexError, OverflowError,
/// ArgumentError.
template <class Ordinal = void, class Offset = Ordinal, class Exec, class Scalar, class CooOrdinal,
          class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, CooOrdinal, detail::OrDefault<Offset, CooOrdinal>,
                                   MemorySpace>
to_csr(const Exec& exec, const CooMatrix<Scalar, CooOrdinal, MemorySpace>& coo,
       const detail::NonDeduced<AssemblyOptions<CooOrdinal, detail::OrDefault<Offset, CooOrdinal>,
                                                MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_csr", Exec, MemorySpace);
  static_assert(std::is_same_v<detail::OrDefault<Ordinal, CooOrdinal>, CooOrdinal>,
                "lacuna::to_csr: Ordinal must be the type of the CooMatrix's indices");
  using CsrOffset = detail::OrDefault<Offset, CooOrdinal>;
  using Plan = AssemblyPlan<CooOrdinal, CsrOffset, MemorySpace>;
  const detail::Region region("lacuna::to_csr");
  const Assume assumed = options.template get<Assume>();
  auto* workspace = options.template get<Workspace<MemorySpace>>();

  Plan one_shot;
  Plan* kept = options.template get<Plan>();
  const auto indices = detail::indices_of(coo);
  const auto& assembly = detail::PlanAccess::prepare(
      "to_csr", kept ? *kept : one_shot, indices,
      [&] { return detail::assemble_coo<CsrOffset>(exec, "to_csr", indices, assumed, workspace); });
  const auto pattern = detail::PatternAccess::with_shape(assembly.pattern, coo.shape());

  if constexpr (!std::is_const_v<Scalar>) {
    const bool shares_columns = pattern.columns().data() == coo.columns().data();
    if (assumed == Assume::canonical && shares_columns) return {pattern, coo.values()};
  }
  detail::OutputMatrix<Scalar, CooOrdinal, CsrOffset, MemorySpace> csr(exec, pattern);
  detail::assemble_values(exec, assembly, coo.values().data(), csr, workspace);
  if (!kept && assumed != Assume::canonical) detail::fence(exec, "lacuna::to_csr::free");
  return csr;
}

/// Refills `csr`, which to_csr made with this plan, from the values of `coo`. It does not wait.
///
/// Throws ArgumentError if the plan is empty or belongs to other matrices.
template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void to_csr(const Exec& exec, const CooMatrix<Input, Ordinal, MemorySpace>& coo,
            const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& csr,
            const AssemblyPlan<Ordinal, Offset, MemorySpace>& plan,
            const detail::NonDeduced<ReassemblyOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_csr", Exec, MemorySpace);
  static_assert(std::is_same_v<std::remove_const_t<Input>, Scalar>,
                "lacuna::to_csr: coo and csr must have one scalar type, and csr be writable");
  constexpr const char* op = "to_csr";
  const detail::Region region("lacuna::to_csr");
  detail::require_shape(op, "csr", csr.shape(), "coo", coo.shape());
  detail::require_one_set(op, "csr", csr);
  const auto indices = detail::indices_of(coo);
  const auto& assembly = detail::PlanAccess::reuse(op, plan, indices);
  if (!csr.pattern().is_same_as(assembly.pattern)) {
    throw ArgumentError(detail::message(op, "csr must share the pattern that plan was made with"));
  }
  if (assembly.order.size() > 0 || assembly.runs.rows() > 0) {
    detail::require_apart(op, "csr", csr.values(), "coo", coo.values());
  }
  detail::require_same_or_apart(op, "csr", csr.values(), "coo", coo.values());
  detail::require_apart(op, "csr", csr.values(), "the rows of coo", coo.rows());
  detail::require_apart(op, "csr", csr.values(), "the columns of coo", coo.columns());
  detail::require_off_patterns(op, "csr", csr.values(), csr.pattern());
  detail::assemble_values(exec, assembly, coo.values().data(), csr,
                          options.template get<Workspace<MemorySpace>>());
}

/// The entries of `csr` in storage order. The result shares its columns and values.
///
/// Throws ShapeError for several value sets.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] CooMatrix<Scalar, Ordinal, MemorySpace> to_coo(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& csr) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_coo", Exec, MemorySpace);
  const detail::Region region("lacuna::to_coo");
  detail::require_one_set("to_coo", "csr", csr);
  const auto rows = detail::allocate<Ordinal, MemorySpace>(exec, "lacuna::to_coo::rows", csr.nnz());
  detail::write_row_indices(exec, csr.pattern(), rows.data());
  return {csr.shape(), rows, csr.pattern().columns(), csr.values()};
}

}  // namespace lacuna
