#include <blas/lacuna_runs.hpp>
#include <blas/problems.hpp>
#include <harness/cases.hpp>

#include <lacuna/sparse/batch.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::bench {

std::vector<Peer> blas_peers() {
  return {
#ifdef LACUNA_ENABLE_CUSPARSE
      cusparse_peer(),
#endif
#ifdef LACUNA_BENCH_EIGEN
      eigen_peer(),
#endif
      kokkos_kernels_peer()};
}

namespace {

using Prepare = std::function<Job(const Matrix&)>;

/// An implementation of an operator.
struct Entrant {
  std::string name;
  Prepare prepare;
};

struct DenseForm {
  int width;
  bool transposed;
  bool column_major;
};

template <class Real>
using DenseJob = Job (*)(const RawMatrixOf<Real>&, const DenseOperands<Real>&, const Run&);

/// `make(matrix, its raw form, dense operands)` gives the run.
template <class Real, class Make>
Prepare on_dense(DenseForm form, DenseJob<Real> job, Make make) {
  return [=](const Matrix& matrix) {
    const auto a = with_integer_values<Real>(matrix.pattern(), 1);
    const auto raw = raw_form(a);
    const auto dense = dense_operands(raw, form.width, form.transposed, form.column_major);
    return job(raw, dense, make(a, raw, dense));
  };
}

/// Adds each peer that has the operator `which`.
template <class Real, class Operator>
void add_peers(std::vector<Entrant>& entrants, DenseForm form, DenseJob<Real> job,
               Operator DenseOperators<Real>::*which) {
  for (const Peer& peer : blas_peers()) {
    const Operator make = std::get<DenseOperators<Real>>(peer.dense).*which;
    if (!make) continue;
    entrants.push_back({peer.name, on_dense(form, job, [=](const auto& /*a*/, const auto&... raw) {
                          return make(raw...);
                        })});
  }
}

template <class Real = float>
Prepare own_product(DenseForm form, Kept kept, SumOrder order = SumOrder::usual) {
  return on_dense<Real>(form, product_job<Real>,
                        [=](const auto& a, const auto& /*raw*/, const auto& dense) {
                          return lacuna_product(a, dense, order, kept);
                        });
}

template <class Real = float>
std::vector<Entrant> product_entrants(DenseForm form) {
  std::vector<Entrant> entrants{{"lacuna", own_product<Real>(form, Kept::plan_and_workspace)}};
  if (on_gpu && form.transposed && form.width == 1)
    entrants.push_back(
        {"lacuna_any_order", own_product<Real>(form, Kept::workspace, SumOrder::any)});
  add_peers<Real>(entrants, form, product_job<Real>, &DenseOperators<Real>::product);
  return entrants;
}

/// Where Engine::automatic has a choice.
std::vector<Entrant> column_entrants(int width) {
  const DenseForm form{width, false, width > 1};
  auto entrants = product_entrants<double>(form);
  for (const bool own_kernels : {false, true}) {
    if (own_kernels && on_gpu) continue;
    entrants.push_back(
        {own_kernels ? "lacuna_ported_own_kernels" : "lacuna_ported",
         on_dense<double>(form, product_job<double>,
                          [=](const auto& /*a*/, const auto& raw, const auto& dense) {
                            return ported_product(raw, dense, own_kernels);
                          })});
  }
  return entrants;
}

template <class Real = float>
std::vector<Entrant> sddmm_entrants(DenseForm form) {
  std::vector<Entrant> entrants{
      {"lacuna", on_dense<Real>(form, sddmm_job<Real>,
                                [](const auto& a, const auto& /*raw*/, const auto& dense) {
                                  return lacuna_sddmm(a, dense, false);
                                })}};
  add_peers<Real>(entrants, form, sddmm_job<Real>, &DenseOperators<Real>::sddmm);
  return entrants;
}

/// `a + transpose(a)` and `a * a`; of a matrix that is not square, `a + a` and `a * transpose(a)`.
Matrix second_operand(SparseOperator op, const Matrix& a) {
  const bool square = a.shape().rows() == a.shape().cols();
  const bool transposes =
      op == SparseOperator::add ? square : op == SparseOperator::spgemm && !square;
  return transposes ? transpose_of(a) : a;
}

/// Lacuna's form if there is no peer.
Prepare on_sparse(SparseOperator op, const std::optional<Peer>& peer, bool planned = false,
                  SumOrder order = SumOrder::usual) {
  return [=](const Matrix& matrix) {
    const Matrix a = with_integer_values<float>(matrix.pattern(), 1);
    const Matrix b = second_operand(op, a);
    const RawMatrix left = raw_form(a);
    const RawMatrix right = raw_form(b);
    const RawMatrix like = lacuna_sparse(op, a, b, false, order)();
    if (!peer)
      return sparse_job(op, left, right, like, lacuna_sparse(op, a, b, planned, order), true,
                        a.shape().batch());
    const SparseRun run = op == SparseOperator::transpose ? peer->transpose(left)
                          : op == SparseOperator::add     ? peer->add(left, right)
                                                          : peer->spgemm(left, right);
    return sparse_job(op, left, right, like, run, peer->sorts, 1);
  };
}

std::vector<Entrant> sparse_entrants(SparseOperator op) {
  std::vector<Entrant> entrants{{"lacuna", on_sparse(op, {})},
                                {"lacuna_values", on_sparse(op, {}, true)}};
  if (on_gpu && op == SparseOperator::spgemm) {
    entrants.push_back({"lacuna_values_fixed_order", on_sparse(op, {}, true, SumOrder::fixed)});
  }
  auto rivals = blas_peers();
  if (op == SparseOperator::spgemm) rivals.push_back(sorting_kokkos_kernels_peer());
  entrants.reserve(entrants.size() + rivals.size());
  for (const Peer& peer : rivals) entrants.push_back({peer.name, on_sparse(op, peer)});
  return entrants;
}

/// A call for each member that has entries, as a library without batches needs.
Job looped(const Prepare& prepare, const Matrix& batch) {
  const auto jobs = std::make_shared<std::vector<Job>>();
  Job all{0, 0,
          [=] {
            for (const Job& job : *jobs) job.run();
          },
          [=] {
            return std::all_of(jobs->begin(), jobs->end(),
                               [](const Job& job) { return job.is_right(); });
          }};
  for (std::int64_t index = 0; index < batch.shape().batch(); ++index) {
    const Matrix member = batch_member(Exec(), batch, index);
    if (member.nnz() == 0) continue;
    const Job& job = jobs->emplace_back(prepare(member));
    all.bytes += job.bytes;
    all.entries += job.entries;
    all.result_bytes += job.result_bytes;
  }
  return all;
}

void add_rows(Rows& rows, const std::string& op, const Cases& cases,
              const std::vector<Entrant>& entrants, const std::optional<Case>& small_batch = {}) {
  const auto add = [&](const Case& input, const std::string& name, const Prepare& prepare) {
    rows.push_back(
        {detail::concat(op, "/", input.name, "/", name), [=] { return prepare(input.matrix()); }});
  };
  for (const Case& input : cases) {
    for (const Entrant& entrant : entrants) add(input, entrant.name, entrant.prepare);
  }
  if (!small_batch) return;
  add(*small_batch, "lacuna", entrants.front().prepare);
  for (const Entrant& entrant : entrants) {
    if (entrant.name != blas_peers().front().name) continue;
    add(*small_batch, entrant.name + "_loop",
        [=](const Matrix& batch) { return looped(entrant.prepare, batch); });
  }
}

}  // namespace

void add_blas_rows(Rows& rows, const Cases& cases, const Cases& to_square,
                   const std::optional<Case>& small_batch) {
  constexpr int width = 64;
  add_rows(rows, "spmv", cases, product_entrants({1, false, false}), small_batch);
  add_rows(rows, "spmv_transposed", cases, product_entrants({1, true, false}));
  add_rows(rows, "spmm", cases, product_entrants({width, false, false}), small_batch);
  if (on_gpu) {
    add_rows(rows, "spmm", cases,
             {{"lacuna_unplanned", own_product({width, false, false}, Kept::workspace)},
              {"lacuna_no_workspace", own_product({width, false, false}, Kept::nothing)}});
  }
  add_rows(rows, "spmm_column_major", cases, product_entrants({width, false, true}));
  add_rows(rows, "spmm_transposed", cases, product_entrants({width, true, false}));
  add_rows(rows, "spmm_7_columns", cases, product_entrants({7, false, false}));
  add_rows(rows, "sddmm", cases, sddmm_entrants({width, false, false}), small_batch);
  add_rows(rows, "spmv_double", cases, column_entrants(1));
  add_rows(rows, "spmm_3_columns_column_major", cases, column_entrants(3));
  add_rows(rows, "spmm_double", cases, product_entrants<double>({width, false, false}));
  add_rows(rows, "sddmm_double", cases, sddmm_entrants<double>({width, false, false}));
  add_rows(rows, "transpose", cases, sparse_entrants(SparseOperator::transpose), small_batch);
  add_rows(rows, "add", cases, sparse_entrants(SparseOperator::add), small_batch);
  add_rows(rows, "spgemm", to_square, sparse_entrants(SparseOperator::spgemm), small_batch);
}

}  // namespace lacuna::bench
