// cuBLAS' batched LU of the same systems as dense matrices, which are formed beforehand.

#include <harness/cublas.hpp>
#include <linalg/lu_problem.hpp>

#include <memory>
#include <vector>

namespace lacuna::bench::lu_rows {
namespace {

struct Batched {
  explicit Batched(const Case& systems) : p(systems) {}

  /// A View would take a star for one more axis.
  struct Pointer {
    double* to;
  };

  static Array<Pointer> pointers_into(double* first, std::int64_t stride) {
    std::vector<Pointer> pointers(members);
    for (int member = 0; member < members; ++member) pointers[member] = {first + member * stride};
    return test::to_device<Pointer>(pointers);
  }

  void restore_matrices() const {
    detail::copy(Exec(), "bench::restore", factors.data(), detail::extent_of(a), a.data());
  }
  void restore_sides() const {
    detail::copy(Exec(), "bench::restore", p.x.data(), p.rows * members, p.b.data());
  }
  void factor() const {
    by_cublas::check(cublasDgetrfBatched(by_cublas::handle(), p.rows, &matrices.data()->to, p.rows,
                                         pivots.data(), infos.data(), members));
  }
  void solve() const {
    int info = 0;
    by_cublas::check(cublasDgetrsBatched(by_cublas::handle(), CUBLAS_OP_N, p.rows, 1,
                                         &matrices.data()->to, p.rows, pivots.data(),
                                         &vectors.data()->to, p.rows, &info, members));
  }

  Problem p;
  Array<double> a = p.dense();
  Array<double> factors = uninitialised<double>(detail::extent_of(a));
  Array<int> pivots = uninitialised<int>(p.rows * members);
  Array<int> infos = uninitialised<int>(members);
  Array<Pointer> matrices = pointers_into(factors.data(), p.rows* p.rows);
  Array<Pointer> vectors = pointers_into(p.x.data(), p.rows);
};

/// Unless it `solves`, it only puts back what cuBLAS overwrites.
Job batched(const Case& systems, bool factors, bool solves) {
  const auto peer = std::make_shared<Batched>(systems);
  peer->restore_matrices();
  peer->factor();
  Job job = peer->p.job([=] {
    if (factors) peer->restore_matrices();
    peer->restore_sides();
    if (solves && factors) peer->factor();
    if (solves) peer->solve();
  });
  if (!solves) job.is_right = [=] { return to_host(peer->p.x) == to_host(peer->p.b); };
  return job;
}

}  // namespace

void add_cublas_rows(Rows& rows, const Case& systems) {
  for (const bool factors : {true, false}) {
    const std::string name = (factors ? "lu_solve/" : "lu_solve_kept/") + systems.name;
    rows.push_back({name + "/cublas_restoring", [=] { return batched(systems, factors, true); }});
    rows.push_back({name + "/restoring_alone", [=] { return batched(systems, factors, false); }});
  }
}

}  // namespace lacuna::bench::lu_rows
