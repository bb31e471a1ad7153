// Integrates Robertson's stiff reactions in many cells at once, by a Rosenbrock method of second
// order. Each step factors I - gamma h J for every cell, and solves twice with those factors.

#include <lacuna/linalg/lu.hpp>

#include <cmath>
#include <cstdio>
#include <exception>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;
/// `[species][cell]`, with each cell's species side by side.
using State = Kokkos::View<double**, Kokkos::LayoutLeft>;

constexpr int cells = 2000;
constexpr int species = 3;
constexpr int steps = 300;
constexpr double end_time = 40;
/// The method's gamma.
constexpr double implicitness = 1.7071067811865475;

/// The Jacobian's entries. The third species is made only from the second.
constexpr int entries = 7;
constexpr int offsets[] = {0, 3, 6, 7};
constexpr int columns[] = {0, 1, 2, 0, 1, 2, 1};

/// Warmer cells react faster, and take shorter steps. So all end in the same state.
KOKKOS_INLINE_FUNCTION double speed(int cell) { return 1 + 99.0 * cell / cells; }

struct Rates {
  KOKKOS_FUNCTION Rates(int cell, double a, double b, double c) {
    const double slow = speed(cell) * (1e4 * b * c - 0.04 * a);
    const double fast = speed(cell) * 3e7 * b * b;
    of[0] = slow;
    of[1] = -slow - fast;
    of[2] = fast;
  }
  double of[species];
};

template <int Count>
Kokkos::View<int*> to_device(const int (&values)[Count]) {
  Kokkos::View<int*> view("indices", Count);
  Kokkos::deep_copy(view, Kokkos::View<const int*, Kokkos::HostSpace>(values, Count));
  return view;
}

/// Sets the rates in `k1`, each cell's Jacobian, and its `-gamma h`.
void linearise(const State& y, double h, const State& k1, const Vector& jacobians,
               const Vector& beta) {
  Kokkos::parallel_for(
      "example::linearise", cells, KOKKOS_LAMBDA(int cell) {
        const double b = y(1, cell);
        const double c = y(2, cell);
        const Rates rates(cell, y(0, cell), b, c);
        for (int i = 0; i < species; ++i) k1(i, cell) = rates.of[i];
        const double own[entries] = {-0.04,    1e4 * c, 1e4 * b, 0.04, -1e4 * c - 6e7 * b,
                                     -1e4 * b, 6e7 * b};
        for (int k = 0; k < entries; ++k) jacobians(cell * entries + k) = speed(cell) * own[k];
        beta(cell) = -implicitness * h / speed(cell);
      });
}

void second_stage(const State& y, double h, const State& k1, const State& k2) {
  Kokkos::parallel_for(
      "example::second_stage", cells, KOKKOS_LAMBDA(int cell) {
        const auto at = [&](int i) { return y(i, cell) + h / speed(cell) * k1(i, cell); };
        const Rates rates(cell, at(0), at(1), at(2));
        for (int i = 0; i < species; ++i) k2(i, cell) = rates.of[i] - 2 * k1(i, cell);
      });
}

void advance(const State& y, double h, const State& k1, const State& k2) {
  Kokkos::parallel_for(
      "example::advance", cells, KOKKOS_LAMBDA(int cell) {
        for (int i = 0; i < species; ++i) {
          y(i, cell) += h / speed(cell) * (1.5 * k1(i, cell) + 0.5 * k2(i, cell));
        }
      });
}

/// Returns the largest relative error at the end.
double integrate() {
  const Exec exec;
  const State y("y", species, cells);
  const State k1("k1", species, cells);
  const State k2("k2", species, cells);
  const Vector beta("beta", cells);
  Kokkos::deep_copy(Kokkos::subview(y, 0, Kokkos::ALL), 1);

  // One pattern, and a value set for each cell.
  const lacuna::CsrPattern pattern(exec, {species, species}, to_device(offsets),
                                   to_device(columns));
  const lacuna::CsrMatrix<double> jacobians(exec, pattern, cells);
  lacuna::LuPlan plan;
  lacuna::LuFactors<double> factors;
  lacuna::Workspace workspace;

  // The steps grow geometrically, since the first reaction is over within a millisecond.
  const auto time = [](int step) {
    return step == 0 ? 0 : end_time * std::pow(1e-7, 1 - static_cast<double>(step) / steps);
  };
  for (int step = 0; step < steps; ++step) {
    const double h = time(step + 1) - time(step);
    linearise(y, h, k1, jacobians.values(), beta);
    lacuna::lu_factor(exec, lacuna::shifted(1, beta, jacobians), factors, {plan, workspace});
    lacuna::lu_solve(exec, factors, k1, k1, workspace);
    second_stage(y, h, k1, k2);
    lacuna::lu_solve(exec, factors, k2, k2, workspace);
    advance(y, h, k1, k2);
  }

  // As a high-order integration gives it.
  constexpr double expected[species] = {0.7158270687, 9.185534765e-6, 0.2841637457};
  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), y);
  double largest = 0;
  for (int cell = 0; cell < cells; ++cell) {
    for (int i = 0; i < species; ++i) {
      // A cell that could not be solved holds NaN.
      const double error = std::fabs(result(i, cell) / expected[i] - 1);
      largest = std::fmax(largest, std::isnan(error) ? 1 : error);
    }
  }
  std::printf("%d cells, %d steps: largest relative error %.1e\n", cells, steps, largest);
  return largest;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    if (integrate() < 1e-3) return 0;
    std::fprintf(stderr, "the result is far from the known solution\n");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 1;
}
