// LAPACK on each member as a dense matrix, which is formed beforehand. The threads share the batch.

#include <linalg/lu_problem.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): Fortran's names
extern "C" {
void dgesv_(const int* n, const int* sides, double* a, const int* lda, int* pivots, double* b,
            const int* ldb, int* info);
void dgetrf_(const int* m, const int* n, double* a, const int* lda, int* pivots, int* info);
void dgetrs_(const char* op, const int* n, const int* sides, const double* a, const int* lda,
             const int* pivots, double* b, const int* ldb, int* info, std::size_t op_length);
}
// NOLINTEND(readability-identifier-naming)

namespace lacuna::bench::lu_rows {
namespace {

constexpr int one = 1;

/// A thread copies each matrix to its own buffer, where LAPACK then finds it in the cache.
Job gesv(const Case& systems) {
  const Problem p(systems);
  return p.job([=, a = p.dense(), n = p.rows] {
    detail::for_each_share(Exec(), "bench::lapack", members,
                           [&](std::int64_t /*worker*/, std::int64_t begin, std::int64_t end) {
                             std::vector<double> copy(n * n);
                             std::vector<int> pivots(n);
                             for (auto member = begin; member < end; ++member) {
                               int info = 0;
                               std::copy_n(a.data() + member * n * n, n * n, copy.data());
                               std::copy_n(p.b.data() + member * n, n, p.x.data() + member * n);
                               dgesv_(&n, &one, copy.data(), &n, pivots.data(),
                                      p.x.data() + member * n, &n, &info);
                             }
                           });
  });
}

Job getrs(const Case& systems) {
  const Problem p(systems);
  const int n = p.rows;
  const auto factors = p.dense();
  const auto pivots = uninitialised<int>(n * members);
  for (std::int64_t member = 0; member < members; ++member) {
    int info = 0;
    dgetrf_(&n, &n, factors.data() + member * n * n, &n, pivots.data() + member * n, &info);
  }
  return p.job([=] {
    detail::for_each_index(Exec(), "bench::lapack", members, [&](std::int64_t member) {
      int info = 0;
      std::copy_n(p.b.data() + member * n, n, p.x.data() + member * n);
      dgetrs_("N", &n, &one, factors.data() + member * n * n, &n, pivots.data() + member * n,
              p.x.data() + member * n, &n, &info, 1);
    });
  });
}

}  // namespace

void add_lapack_rows(Rows& rows, const Case& systems) {
  rows.push_back({"lu_solve/" + systems.name + "/lapack_threads", [=] { return gesv(systems); }});
  rows.push_back(
      {"lu_solve_kept/" + systems.name + "/lapack_threads", [=] { return getrs(systems); }});
}

}  // namespace lacuna::bench::lu_rows
