// Pentadiagonal systems, beside cuSPARSE's interleaved solver or LAPACK's.

#include <harness/cases.hpp>
#include <linalg/tridiagonal_problem.hpp>

#include <lacuna/linalg/banded_solve.hpp>
#ifdef LACUNA_ENABLE_CUSPARSE
#include <lacuna/blas/detail/cusparse/objects.hpp>
#endif

#include <algorithm>
#include <memory>
#include <vector>

#ifdef LACUNA_BENCH_LAPACK
// NOLINTNEXTLINE(readability-identifier-naming): Fortran's name
extern "C" void dgbsv_(const int* n, const int* lower, const int* upper, const int* sides,
                       double* band, const int* pitch, int* pivots, double* b, const int* ldb,
                       int* info);
#endif

namespace lacuna::bench {
namespace banded_rows {
namespace {

using tridiagonal::Grid;
using Bands = Kokkos::View<double****, Kokkos::LayoutRight, Memory>;

/// Random entries, with a main one that is larger, but does not dominate.
struct Fill {
  KOKKOS_FUNCTION double operator()(std::int64_t i) const {
    const auto d = static_cast<int>(i / size);
    const bool is_inside = periodic || detail::in_range(i / inner % rows + d - 2, rows);
    return (d == 2 ? 3 * value_bound : 0) + (is_inside ? RandomValue{2}(i) : 0);
  }
  std::int64_t size;
  std::int64_t rows;
  std::int64_t inner;
  bool periodic;
};

struct Check {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto inner = static_cast<std::int64_t>(x.extent(2));
    const auto rows = static_cast<std::int64_t>(x.extent(1));
    const std::int64_t row = i / inner % rows;
    const auto size = static_cast<std::int64_t>(bands.size() / 5);
    double residual = b.data()[i];
    for (int d = 0; d < 5; ++d) {
      residual -= bands.data()[d * size + (size == rows ? row : i)] *
                  x.data()[i + ((row + d - 2 + rows) % rows - row) * inner];
    }
    if (!(detail::math::fabs(residual) < 1e-13)) *wrong = 1;
  }
  Bands bands;
  Grid<double> b;
  Grid<double> x;
  int* wrong;
};

struct Problem {
  Problem(const tridiagonal::Case& shape, bool periodic)
      : bands("bench::bands", 5, shape.one_matrix ? 1 : shape.outer, shape.rows,
              shape.one_matrix ? 1 : shape.inner),
        b("bench::b", shape.outer, shape.rows, shape.inner),
        x("bench::x", shape.outer, shape.rows, shape.inner) {
    const auto size = static_cast<std::int64_t>(bands.size());
    detail::generate(Exec(), "bench::fill", bands.data(), size,
                     Fill{size / 5, shape.rows, detail::extent_of(bands, 3), periodic});
    detail::generate(Exec(), "bench::fill", b.data(), unknowns(), RandomValue{1});
  }

  std::int64_t unknowns() const { return static_cast<std::int64_t>(x.size()); }

  Job job(const std::function<void()>& run) const {
    return {bytes_of(bands, b, x), static_cast<double>(unknowns()), run, [p = *this] {
              const auto wrong = test::to_device<int>(std::vector{0});
              detail::for_each_index(Exec(), "bench::check", p.unknowns(),
                                     Check{p.bands, p.b, p.x, wrong.data()});
              return to_host(wrong)[0] == 0;
            }};
  }

  Bands bands;
  Grid<double> b;
  Grid<double> x;
};

Job solve(const tridiagonal::Case& shape, Boundary boundary) {
  const Problem p(shape, boundary == Boundary::periodic);
  return p.job([=, workspace = std::make_shared<Workspace<>>()] {
    banded_solve(Exec(), p.bands, p.b, p.x, {Along(1), boundary, *workspace});
  });
}

#ifdef LACUNA_ENABLE_CUSPARSE
/// Unless it `solves`, it only puts back what cuSPARSE overwrites.
Job gpsv(const tridiagonal::Case& shape, bool solves) {
  const Problem p(shape, false);
  const auto copy = uninitialised<double>(5 * p.unknowns());
  const auto call = [=, handle = detail::cusparse::make_handle()](auto function, auto last) {
    const auto diagonal = [&](int d) { return copy.data() + d * p.unknowns(); };
    detail::cusparse::check(function(handle.get(), 0, static_cast<int>(shape.rows), diagonal(0),
                                     diagonal(1), diagonal(2), diagonal(3), diagonal(4), p.x.data(),
                                     static_cast<int>(shape.count()), last),
                            "the pentadiagonal solver");
  };
  std::size_t bytes = 0;
  call(cusparseDgpsvInterleavedBatch_bufferSizeExt, &bytes);
  Job job = p.job([=, scratch = uninitialised<char>(static_cast<std::int64_t>(bytes) + 1)] {
    detail::copy(Exec(), "bench::restore", copy.data(), 5 * p.unknowns(), p.bands.data());
    detail::copy(Exec(), "bench::restore", p.x.data(), p.unknowns(), p.b.data());
    if (solves) call(cusparseDgpsvInterleavedBatch, scratch.data());
  });
  if (!solves) job.is_right = [=] { return to_host(p.x) == to_host(p.b); };
  return job;
}
#endif

#ifdef LACUNA_BENCH_LAPACK
/// The bands are in LAPACK's layout beforehand. A thread copies each to its own buffer.
Job gbsv(const tridiagonal::Case& shape) {
  static constexpr int reach = 2;
  static constexpr int pitch = 3 * reach + 1;
  static constexpr int one = 1;
  const Problem p(shape, false);
  const auto n = static_cast<int>(shape.rows);
  const Array<double> packed("bench::bands", pitch * p.unknowns());
  for (std::int64_t i = 0; i < p.unknowns(); ++i) {
    for (int d = -reach; d <= reach; ++d) {
      if (!detail::in_range(i % n + d, n)) continue;
      packed[(i + d) * pitch + 2 * reach - d] = p.bands.data()[(d + reach) * p.unknowns() + i];
    }
  }
  return p.job([=] {
    detail::for_each_share(Exec(), "bench::lapack", shape.count(),
                           [&](std::int64_t /*worker*/, std::int64_t begin, std::int64_t end) {
                             std::vector<double> band(pitch * n);
                             std::vector<int> pivots(n);
                             for (auto at = begin * n; at < end * n; at += n) {
                               int info = 0;
                               std::copy_n(packed.data() + at * pitch, pitch * n, band.data());
                               std::copy_n(p.b.data() + at, n, p.x.data() + at);
                               dgbsv_(&n, &reach, &reach, &one, band.data(), &pitch, pivots.data(),
                                      p.x.data() + at, &n, &info);
                             }
                           });
  });
}
#endif

}  // namespace
}  // namespace banded_rows

void add_banded_rows(Rows& rows) {
  constexpr std::int64_t unknowns = std::int64_t{1} << (on_gpu ? 25 : 22);
  constexpr std::int64_t side = on_gpu ? 320 : 200;
  std::vector<tridiagonal::Case> cases;
  for (const std::int64_t length : {32, 512}) {
    cases.push_back({detail::concat("contiguous_", length), unknowns / length, length, 1, false});
    cases.push_back({detail::concat("interleaved_", length), 1, length, unknowns / length, false});
  }
  cases.push_back({"sweep_axis_0", 1, side, side * side, true});
  cases.push_back({"sweep_axis_2", side * side, side, 1, true});
  for (const auto& shape : cases) {
    using namespace banded_rows;
    const std::string name = "banded_solve/" + shape.name + "/";
    rows.push_back({name + "lacuna", [=] { return solve(shape, Boundary::open); }});
    rows.push_back({name + "lacuna_periodic", [=] { return solve(shape, Boundary::periodic); }});
    if (shape.one_matrix) continue;
#ifdef LACUNA_ENABLE_CUSPARSE
    if (shape.inner == 1) continue;
    rows.push_back({name + "cusparse_gpsv_restoring", [=] { return gpsv(shape, true); }});
    rows.push_back({name + "restoring_alone", [=] { return gpsv(shape, false); }});
#endif
#ifdef LACUNA_BENCH_LAPACK
    if (shape.inner == 1) rows.push_back({name + "lapack_threads", [=] { return gbsv(shape); }});
#endif
  }
}

}  // namespace lacuna::bench
