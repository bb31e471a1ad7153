#pragma once

// The operands of the tridiagonal benchmarks, and the rows of the peers.

#include <harness/random.hpp>
#include <harness/rows.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lacuna::bench::tridiagonal {

/// Right-hand sides `[outer][rows][inner]`: contiguous if `inner` is 1, interleaved if `outer` is.
struct Case {
  std::int64_t count() const { return outer * inner; }
  std::string row(const char* implementation) const {
    return "tridiagonal_solve/" + name + "/" + implementation;
  }

  std::string name;
  std::int64_t outer;
  std::int64_t rows;
  std::int64_t inner;
  bool one_matrix;
};

template <class T>
using Grid = Kokkos::View<T***, Kokkos::LayoutRight, Memory>;

template <class T>
struct Operands {
  Grid<T> lower;
  Grid<T> main;
  Grid<T> upper;
  Grid<T> b;
};

enum class Kind {
  /// Nearly the identity plus a small skew-symmetric matrix. That needs no pivoting, and a peer
  /// that solves in place can do so thousands of times before its numbers leave the normal range.
  dominant,
  /// The same, with corners.
  periodic,
  /// (-1, 2, -1).
  poisson,
  /// (-1, 0.9, -1), which only a second elimination can show to be regular.
  indefinite
};

template <class T>
struct Fill {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto step = static_cast<std::int64_t>(to.b.extent(2));
    const auto rows = static_cast<std::int64_t>(to.b.extent(1));
    const std::int64_t row = i / step % rows;
    const double main = kind == Kind::poisson ? 2 : 0.9;
    const RandomValue x{1};
    // A solution of ordinary size, however ill-conditioned the matrix.
    const double product =
        main * x(i) - (row > 0 ? x(i - step) : 0) - (row + 1 < rows ? x(i + step) : 0);
    const bool is_open = kind != Kind::periodic;
    const bool is_dominant = kind == Kind::dominant || !is_open;
    to.b.data()[i] = static_cast<T>(is_dominant ? x(i) : product);
    if (i >= static_cast<std::int64_t>(to.main.size())) return;
    const auto own_step = static_cast<std::int64_t>(to.main.extent(2));
    const std::int64_t own_row = i / own_step % rows;
    const auto choose = [&](double dominant, double other) {
      return static_cast<T>(is_dominant ? dominant : other);
    };
    to.lower.data()[i] = is_open && own_row == 0 ? 0 : choose(RandomValue{2}(i) / 20, -1);
    to.main.data()[i] = choose(1 + RandomValue{3}(i) / 4000, main);
    to.upper.data()[i] =
        is_open && own_row + 1 == rows ? 0 : choose(RandomValue{2}(i + own_step) / -20, -1);
  }
  Operands<T> to;
  Kind kind;
};

/// Flags a row of `A x` that is not `b`.
template <class T>
struct Check {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto inner = static_cast<std::int64_t>(x.extent(2));
    const auto rows = static_cast<std::int64_t>(x.extent(1));
    const std::int64_t row = i / inner % rows;
    const std::int64_t own = of.main.size() < x.size() ? row : i;
    double residual = double{of.main.data()[own]} * x.data()[i] - of.b.data()[i];
    residual += double{of.lower.data()[own]} * x.data()[i + (row > 0 ? -1 : rows - 1) * inner];
    residual += double{of.upper.data()[own]} * x.data()[i + (row + 1 < rows ? 1 : -row) * inner];
    if (!(detail::math::fabs(residual) < (sizeof(T) == 4 ? 1e-5 : 1e-13))) *wrong = 1;
  }
  Operands<T> of;
  Grid<T> x;
  int* wrong;
};

template <class T>
struct Problem : Operands<T> {
  explicit Problem(const Case& shape, Kind kind = Kind::dominant) : x(grid(shape, false)) {
    for (Grid<T>* diagonal : {&this->lower, &this->main, &this->upper}) {
      *diagonal = grid(shape, shape.one_matrix);
    }
    this->b = grid(shape, false);
    detail::for_each_index(Exec(), "bench::fill", size(), Fill<T>{*this, kind});
    detail::fill(Exec(), "bench::fill", x.data(), size(), T(value_bound));
  }

  std::int64_t size() const { return static_cast<std::int64_t>(x.size()); }

  bool is_solved() const {
    const auto wrong = test::to_device<int>(std::vector{0});
    detail::for_each_index(Exec(), "bench::check", size(), Check<T>{*this, x, wrong.data()});
    return to_host(wrong)[0] == 0;
  }

  Job job(const std::function<void()>& run) const {
    return {bytes_of(this->lower, this->main, this->upper, this->b, x), static_cast<double>(size()),
            run, [problem = *this] { return problem.is_solved(); }};
  }

  Grid<T> x;

 private:
  static Grid<T> grid(const Case& shape, bool one) {
    return detail::allocate_view<Grid<T>>(Exec(), "bench::grid", one ? 1 : shape.outer, shape.rows,
                                          one ? 1 : shape.inner);
  }
};

/// For peers that overwrite their arguments: they work on `spare`, whose `b` is the problem's `x`.
struct Overwritten {
  explicit Overwritten(const Case& shape) : problem(shape), spare(shape) { spare.b = problem.x; }

  void restore() const {
    for (const auto array : {&Operands<double>::lower, &Operands<double>::main,
                             &Operands<double>::upper, &Operands<double>::b}) {
      detail::copy(Exec(), "bench::restore", (spare.*array).data(),
                   static_cast<std::int64_t>((spare.*array).size()), (problem.*array).data());
    }
  }

  Problem<double> problem;
  Problem<double> spare;
};

void add_cusparse_rows(Rows& rows, const Case& shape);
void add_lapack_rows(Rows& rows, const Case& shape);

}  // namespace lacuna::bench::tridiagonal
