#include <blas/lacuna_runs.hpp>

#include <lacuna/blas/add.hpp>
#include <lacuna/blas/spgemm.hpp>
#include <lacuna/blas/transpose.hpp>

#include <memory>

namespace lacuna::bench {
namespace {

RawMatrix stacked(const Matrix& c) {
  const Shape& shape = c.shape();
  return {static_cast<int>(shape.stacked_rows()), static_cast<int>(shape.batch() * shape.cols()),
          c.pattern().offsets(), c.pattern().columns(), c.values()};
}

/// `make(plan or null, workspace)` returns the result, and `redo(c, plan, workspace)` refills it.
template <class Plan, class Make, class Redo>
SparseRun one_shot_or_planned(bool planned, const Make& make, const Redo& redo) {
  struct Kept {
    Workspace<> workspace;
    Plan plan;
    Matrix c;
  };
  return [=, kept = std::make_shared<Kept>()] {
    if (!planned) return stacked(make(nullptr, kept->workspace));
    if (!kept->plan.is_ready()) {
      kept->c = make(&kept->plan, kept->workspace);
      // So that the check sees what the plan writes.
      detail::fill(Exec(), "bench::poison", kept->c.values().data(), kept->c.nnz(), 0.5F);
    }
    redo(kept->c, kept->plan, kept->workspace);
    return stacked(kept->c);
  };
}

}  // namespace

SparseRun lacuna_sparse(SparseOperator op, const Matrix& a, const Matrix& b, bool planned,
                        SumOrder order) {
  if (op == SparseOperator::transpose) {
    return one_shot_or_planned<TransposePlan<>>(
        planned,
        [=](TransposePlan<>* plan, Workspace<>& room) {
          return transpose(Exec(), a, {plan, room});
        },
        [=](const Matrix& c, const TransposePlan<>& plan, Workspace<>& /*room*/) {
          transpose(Exec(), a, c, plan);
        });
  }
  if (op == SparseOperator::add) {
    return one_shot_or_planned<AddPlan<>>(
        planned,
        [=](AddPlan<>* plan, Workspace<>& room) {
          return add(Exec(), 1, a, 1, b, {plan, room});
        },
        [=](const Matrix& c, const AddPlan<>& plan, Workspace<>& /*room*/) {
          add(Exec(), 1, a, 1, b, c, plan);
        });
  }
  return one_shot_or_planned<SpgemmPlan<>>(
      planned,
      [=](SpgemmPlan<>* plan, Workspace<>& room) {
        return spgemm(Exec(), a, b, {plan, room, order});
      },
      [=](const Matrix& c, const SpgemmPlan<>& plan, Workspace<>& room) {
        spgemm(Exec(), a, b, c, {plan, room, order});
      });
}

Matrix transpose_of(const Matrix& a) { return transpose(Exec(), a); }

}  // namespace lacuna::bench
