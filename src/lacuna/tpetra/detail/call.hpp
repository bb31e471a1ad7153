#pragma once

// The steps of a collective operator: agree on the arguments, import, compute, export.

#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/tpetra/detail/agreement.hpp>
#include <lacuna/tpetra/detail/checks.hpp>
#include <lacuna/tpetra/detail/set_up.hpp>
#include <lacuna/tpetra/settings.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>

namespace lacuna::detail::distributed {

/// No View of Tpetra's may live across an import or an export, which may work on the host.
template <class Exec, class Matrix>
class Call {
 public:
  using Vectors = VectorsOf<Matrix>;
  using Scalar = typename Matrix::scalar_type;

  template <class Settings>
  Call(const Exec& exec, const char* op, const GraphOf<Matrix>& graph, const Settings& options,
       tpetra::Traffic* traffic = nullptr)
      : exec_(exec),
        op_(op),
        graph_(graph),
        plan_(exec, options.template get<tpetra::Plan<Matrix>>()),
        workspace_(options.template get<Workspace<SpaceOf<Matrix>>>()),
        traffic_(traffic),
        keeps_plan_(options.template get<tpetra::Plan<Matrix>>() != nullptr) {
    LACUNA_IMPL_REQUIRE_ACCESS("tpetra", Exec, SpaceOf<Matrix>);
    if (graph_.is_null()) throw ArgumentError(message(op, "the graph is null"));
  }

  /// Fills the plan and runs `prepare(checks)`. Throws on all ranks or on none.
  template <class Prepare>
  void begin(const Terms& terms, const Prepare& prepare) {
    require_one_owner(op_, "row", *graph_->getRowMap());
    wait();
    const bool was_ready = (*plan_).is_ready();
    try {
      together(op_, *graph_->getComm(), terms, [&] {
        require_complete(op_, "the graph", *graph_);
        const GraphState<Matrix> state(graph_);
        const auto make = [&] { return std::make_unique<SetUp<Matrix>>(exec_, op_, state); };
        set_up_ = PlanAccess::prepare(op_, *plan_, state, make).get();
        Checks<Matrix> checks(op_, graph_);
        prepare(checks);
      });
      require_one_owner(op_, "domain", *graph_->getDomainMap());
    } catch (const Error&) {
      // Otherwise it would stay filled on just the ranks that found no fault.
      wait();
      if (!was_ready) (*plan_).reset();
      throw;
    }
  }

  /// Makes room for `vectors` on the column map. Within `begin`, where a failure is shared.
  void reserve(Halo halo, const Vectors& vectors) {
    if (!has_halo()) return;
    const auto map = graph_->getColMap();
    try {
      set_up_->halos.try_emplace({halo, width_of(vectors)}, map, vectors.getNumVectors());
    } catch (const std::exception&) {
      throw MemoryError(
          message(op_, "cannot allocate a halo of ", local_size(*map), " x ", width_of(vectors)));
    }
  }

  /// `owned`, with a row for each local column.
  const Vectors& imported(Halo halo, const Vectors& owned) {
    if (!has_halo()) return owned;
    Vectors& local = set_up_->halos.at({halo, width_of(owned)});
    if (width_of(owned) == 0) return local;
    const auto importer = graph_->getImporter();
    local.doImport(owned, *importer, Tpetra::INSERT);
    count(importer->getNumExportIDs(), importer->getNumRemoteIDs(), owned);
    return local;
  }

  /// Where this rank's share of `owned` goes, with a row for each local column.
  Vectors& share_of(Halo halo, Vectors& owned) {
    return has_halo() ? set_up_->halos.at({halo, width_of(owned)}) : owned;
  }

  /// `owned = beta * owned +` all ranks' shares, unless the share is `owned` itself.
  void export_sum(const Vectors& share, Vectors& owned, Scalar beta = {}) {
    if (!has_halo() || width_of(owned) == 0) return;
    if (beta == Scalar{}) {
      owned.putScalar(beta);
    } else {
      owned.scale(beta);
    }
    const auto importer = graph_->getImporter();
    owned.doExport(share, *importer, Tpetra::ADD_ASSIGN);
    count(importer->getNumRemoteIDs(), importer->getNumExportIDs(), owned);
    wait();
  }

  /// Runs Lacuna's kernels, between Tpetra's work before and after.
  template <class Kernels>
  void compute(const Kernels& kernels) const {
    wait();
    kernels();
    wait();
  }

  /// The same before an export, where the others would wait for a rank that ran out of memory.
  template <class Kernels>
  void compute_shares(const Kernels& kernels) const {
    if (!has_halo()) return compute(kernels);
    together(op_, *graph_->getComm(), {}, [&] { compute(kernels); });
  }

  /// False, on all ranks, if the column map is the domain map.
  bool has_halo() const { return !graph_->getImporter().is_null(); }

  SetUp<Matrix>& set_up() const { return *set_up_; }
  /// Null unless the caller has a plan: one call would not repay them.
  auto* attention_plan() const { return keeps_plan_ ? &set_up_->attention : nullptr; }
  auto* product_plan() const { return keeps_plan_ ? &set_up_->product : nullptr; }
  Workspace<SpaceOf<Matrix>>& workspace() const {
    return workspace_ ? *workspace_ : set_up_->workspace;
  }
  LocalMatrix<Matrix> local(const Matrix& matrix) const {
    return {set_up_->pattern, matrix.getLocalMatrixDevice().values};
  }

 private:
  /// Tpetra works on the default instance.
  void wait() const {
    fence(exec_, "lacuna::tpetra::wait");
    fence(typename Matrix::execution_space(), "lacuna::tpetra::wait");
  }

  void count(std::size_t rows_sent, std::size_t rows_received, const Vectors& vectors) const {
    if (!traffic_) return;
    const std::size_t row_bytes = vectors.getNumVectors() * sizeof(Scalar);
    traffic_->bytes_sent += static_cast<std::int64_t>(rows_sent * row_bytes);
    traffic_->bytes_received += static_cast<std::int64_t>(rows_received * row_bytes);
  }

  const Exec& exec_;
  const char* op_;
  GraphOf<Matrix> graph_;
  PlanForCall<Exec, tpetra::Plan<Matrix>> plan_;
  Workspace<SpaceOf<Matrix>>* workspace_;
  tpetra::Traffic* traffic_;
  bool keeps_plan_;
  SetUp<Matrix>* set_up_ = nullptr;
};

}  // namespace lacuna::detail::distributed
