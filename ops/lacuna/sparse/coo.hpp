#pragma once

// CooMatrix <-> CsrMatrix.

#include <lacuna/coo_matrix.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/sparse/detail/coo.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

/// Remembers how to_csr sorted and merged a CooMatrix, to do the same with new values.
///
/// The first call that is given it fills it. Later calls must pass the same index Views, unchanged.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class AssemblyPlan : public detail::CooPlan<Ordinal, Offset, MemorySpace> {};

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct AssemblyOptions : detail::Options<Assume, AssemblyPlan<Ordinal, Offset, MemorySpace>&,
                                         Workspace<MemorySpace>&> {
  using AssemblyOptions::Options::Options;
};

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct ReassemblyOptions
    : detail::Options<const AssemblyPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using ReassemblyOptions::Options::Options;
};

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
  using Plan = AssemblyPlan<CooOrdinal, detail::OrDefault<Offset, CooOrdinal>, MemorySpace>;
  const Kokkos::View<std::remove_const_t<Scalar>*, MemorySpace>* writable = nullptr;
  if constexpr (!std::is_const_v<Scalar>) writable = &coo.values();
  return detail::coo_to_csr(exec, detail::indices_of(coo), coo.values().data(), writable,
                            options.template get<Assume>(), options.template get<Plan>(),
                            options.template get<Workspace<MemorySpace>>());
}

/// Refills `csr` from the values of `coo`, without waiting. The options must have the plan that
/// made it.
///
/// Throws ArgumentError if the plan is missing, is empty or belongs to other matrices.
template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void to_csr(const Exec& exec, const CooMatrix<Input, Ordinal, MemorySpace>& coo,
            const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& csr,
            const detail::NonDeduced<ReassemblyOptions<Ordinal, Offset, MemorySpace>>& options) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_csr", Exec, MemorySpace);
  static_assert(std::is_same_v<std::remove_const_t<Input>, Scalar>,
                "lacuna::to_csr: coo and csr must have one scalar type, and csr be writable");
  const auto* plan = options.template get<const AssemblyPlan<Ordinal, Offset, MemorySpace>>();
  detail::refill_csr(exec, detail::indices_of(coo), coo.values(), csr,
                     detail::required_plan("to_csr", "csr", plan),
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
