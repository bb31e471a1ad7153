// The commands `solve` and `solve-tridiagonal`.

#include "commands.hpp"
#include "matrix_file.hpp"
#include "operand_files.hpp"

#include <lacuna/blas/transpose.hpp>
#include <lacuna/linalg/banded_solve.hpp>
#include <lacuna/linalg/krylov.hpp>
#include <lacuna/linalg/lu.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

namespace lacuna::cli {
namespace {

using Memory = Exec::memory_space;

const char* check_system(const FileInfo& a, const FileInfo& b) {
  if (a.rows != a.cols) return "a system's matrix is square";
  return a.rows == b.rows ? nullptr : "a solve needs as many rows in both";
}

/// `A X = B`, where `X` starts as `B`. Its steps throw FileError.
template <class Scalar>
class System {
 public:
  /// It looks for NaN itself, since a solver's status would not tell which file is at fault.
  explicit System(const OperandFiles& files)
      : files_(files), a_(load<Scalar>(*files.a)), x_(load_dense<Scalar>(*files.b)) {
    each_entry([&](std::int64_t row, std::int64_t column, const Scalar& value) {
      if (!is_finite(value)) fail("the matrix holds a NaN or an infinity in row ", row + 1);
      lower_ = std::max(lower_, row - column);
      upper_ = std::max(upper_, column - row);
    });
    const auto b = on_host(x_);
    const auto bad = std::find_if_not(b.begin(), b.end(), is_finite) - b.begin();
    if (bad < static_cast<std::int64_t>(b.size())) {
      bad_column_ = bad / detail::stride_of(x_, 1) % detail::extent_of(x_, 1);
    }
  }

  void solve_tridiagonal() {
    each_entry([&](std::int64_t row, std::int64_t column, const Scalar& /*value*/) {
      if (detail::in_range(column - row + 1, 3)) return;
      fail("the matrix is not tridiagonal: row ", row + 1, " has an entry in column ", column + 1);
    });
    lower_ = upper_ = 1;
    const auto band = diagonals();
    const auto diagonal = [&](int d) { return Kokkos::subview(band, d, Kokkos::ALL); };
    require_ok(detail::extent_of(x_, 1), [&](const auto& record) {
      tridiagonal_solve(Exec(), diagonal(0), diagonal(1), diagonal(2), x_, x_, record);
    });
  }

  void solve_by_size(double tolerance) {
    // One thread eliminates a band in about ten seconds, and in under a gigabyte.
    constexpr double most_updates = detail::runs_on_host<Exec> ? 1e10 : 5e7;
    constexpr double most_band_entries = 3e7;
    const double band_entries =
        static_cast<double>(rows()) * static_cast<double>(lower_ + upper_ + 1);
    if (rows() <= detail::solvers::most_lu_rows) {
      require_ok(1, [&](const auto& record) { solve(Exec(), a_, x_, x_, record); });
    } else if (lower_ <= 1 && upper_ <= 1) {
      solve_tridiagonal();
    } else if (lower_ + upper_ < detail::solvers::banded::most_diagonals &&
               band_entries <= most_band_entries &&
               band_entries * static_cast<double>(lower_ + 1) <= most_updates) {
      require_ok(detail::extent_of(x_, 1), [&](const auto& record) {
        banded_solve(Exec(), diagonals(), x_, x_,
                     {LowerDiagonals(static_cast<int>(lower_)), record});
      });
    } else {
      iterate(tolerance);
    }
  }

  void save_to(const std::string& path) const { save_like(files_.b->header(), path, x_); }

 private:
  static bool is_finite(const Scalar& value) { return value * 0.0 == Scalar(0); }
  std::int64_t rows() const { return a_.shape().rows(); }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FileError(files_.a->header().path, 0, detail::concat(parts...));
  }

  /// But for zeros, which may be stored anywhere.
  template <class Visit>
  void each_entry(const Visit& visit) const {
    const auto offsets = on_host(a_.pattern().offsets());
    const auto columns = on_host(a_.pattern().columns());
    const auto values = on_host(a_.values());
    for (std::int64_t row = 0; row < rows(); ++row) {
      for (auto k = offsets[row]; k < offsets[row + 1]; ++k) {
        if (values[k] != Scalar(0)) visit(row, columns[k], values[k]);
      }
    }
  }

  auto diagonals() const {
    std::vector<Scalar> host((lower_ + upper_ + 1) * rows());
    each_entry([&](std::int64_t row, std::int64_t column, const Scalar& value) {
      host[(column - row + lower_) * rows() + row] += value;
    });
    auto band = detail::allocate_view<Kokkos::View<Scalar**, Kokkos::LayoutRight, Memory>>(
        Exec(), "lacuna::solve::band", lower_ + upper_ + 1, rows());
    detail::transfer<Memory, Kokkos::HostSpace>(Exec(), band.data(), host.data(),
                                                host.size() * sizeof(Scalar));
    return band;
  }

  void require_finite_sides() const {
    if (bad_column_ < 0) return;
    throw FileError(files_.b->header().path, 0,
                    detail::concat("column ", bad_column_ + 1, " holds a NaN or an infinity"));
  }

  /// Throws for the first of `count` statuses that `call(record)` leaves, unless all are `ok`.
  template <class Call>
  void require_ok(std::int64_t count, const Call& call) const {
    const auto statuses = detail::allocate<Status, Memory>(Exec(), "lacuna::solve::status", count);
    call(RecordStatus(statuses));
    Status status = Status::ok;
    for (const Status next : on_host(statuses)) {
      if (status == Status::ok) status = next;
    }
    if (status == Status::singular) fail("the matrix is singular to working precision");
    require_finite_sides();
    if (status == Status::not_finite) fail("the solution overflows");
    if (status != Status::ok) fail("elimination is unstable for this matrix");
  }

  bool is_hermitian() const {
    const auto adjoint = transpose(Exec(), a_, Conjugate::yes);
    return on_host(adjoint.pattern().offsets()) == on_host(a_.pattern().offsets()) &&
           on_host(adjoint.pattern().columns()) == on_host(a_.pattern().columns()) &&
           on_host(adjoint.values()) == on_host(a_.values());
  }

  /// Incomplete factors may be unstable, and a Hermitian matrix indefinite, so it has two tries.
  /// They run on the CPU: a GPU takes a hundred times as long over the factors of one system.
  void iterate(double tolerance) {
    require_finite_sides();
    using Host = Kokkos::HostSpace;
    const Kokkos::DefaultHostExecutionSpace exec;
    const auto view = [](auto& array) {
      return Kokkos::View<std::decay_t<decltype(array[0])>*, Host>(array.data(), array.size());
    };
    auto offsets = on_host(a_.pattern().offsets());
    auto columns = on_host(a_.pattern().columns());
    auto values = on_host(a_.values());
    const CsrMatrix a(CsrPattern(exec, a_.shape(), view(offsets), view(columns)), view(values));

    using Sides = Kokkos::View<Scalar**, typename DenseMatrix<Scalar>::array_layout, Host>;
    auto sides = on_host(x_);
    std::vector<Scalar> solution(sides.size());
    const Sides b(sides.data(), rows(), x_.extent(1));
    const Sides x(solution.data(), rows(), x_.extent(1));

    std::vector<Status> status(1);
    std::vector<double> residual(1);
    const bool suits_cg = is_hermitian();
    double least = detail::infinity<double>;
    for (const Preconditioner kind : {Preconditioner::ilu0, Preconditioner::jacobi}) {
      const KrylovOptions<double, Host> options{
          kind, Tolerance(tolerance), RecordResidual(view(residual)), RecordStatus(view(status))};
      suits_cg&& kind == Preconditioner::ilu0 ? cg(exec, a, b, x, options)
                                              : bicgstab(exec, a, b, x, options);
      if (status[0] == Status::ok) {
        return detail::transfer<Memory, Host>(Exec(), x_.data(), x.data(),
                                              x.size() * sizeof(Scalar));
      }
      least = std::min(least, residual[0]);
    }
    std::ostringstream text;
    text.precision(2);
    text << "the iteration did not converge: its relative residual is " << least
         << ", and the tolerance " << tolerance;
    fail(text.str(), ". The matrix may be singular, or need a sparse direct solver");
  }

  const OperandFiles& files_;
  Matrix<Scalar> a_;
  DenseMatrix<Scalar> x_;
  /// How far the entries reach from the diagonal.
  std::int64_t lower_ = 0;
  std::int64_t upper_ = 0;
  /// Of `B`, if one is not finite.
  std::int64_t bad_column_ = -1;
};

template <class Solve>
void solve_files(const TwoInputs& arguments, const Solve& solve) {
  const OperandFiles files(arguments, Storage::sparse, check_system);
  files.with_scalar([&](auto scalar) {
    System<decltype(scalar)> system(files);
    solve(system);
    system.save_to(arguments.output);
  });
}

}  // namespace

void run(const SolveArguments& arguments) {
  const double tolerance = arguments.tolerance.value_or(1e-10);
  if (!(tolerance > 0 && tolerance < 1)) throw ArgumentError("--tolerance must be between 0 and 1");
  solve_files(arguments, [&](auto& system) { system.solve_by_size(tolerance); });
}

void run(const SolveTridiagonalArguments& arguments) {
  solve_files(arguments, [](auto& system) { system.solve_tridiagonal(); });
}

}  // namespace lacuna::cli
