#pragma once

// Conjugate gradients and BiCGSTAB for one member, or for one in each lane.
//
// A member that has stopped keeps its `x`, while its other vectors may run on into anything. The
// residual of a recurrence drifts from the true one, so each run ends by computing that, and starts
// again from it if it is still too large. A breakdown is treated alike.

#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/linalg/detail/krylov/preconditioner.hpp>
#include <lacuna/linalg/detail/solvers/systems.hpp>

#include <cstdint>

namespace lacuna::detail::solvers {

enum class Method { cg, bicgstab };

constexpr const char* name_of(Method method) { return method == Method::cg ? "cg" : "bicgstab"; }

template <class Scalar>
struct KrylovProblem {
  /// With the preconditioner's diagonal.
  KOKKOS_FUNCTION std::int64_t vector_numbers() const {
    return std::int64_t{method == Method::cg ? 5 : 8} * sides.rows;
  }
  /// Those of ILU(0).
  KOKKOS_FUNCTION std::int64_t factor_numbers() const {
    return preconditioner == Preconditioner::ilu0 ? most_entries : 0;
  }

  Method method;
  std::int64_t members;
  Matrices<Scalar> a;
  bool is_shifted;
  /// An upper bound, for one member.
  std::int64_t most_entries;
  Sides<Scalar> sides;
  Preconditioner preconditioner;
  bool has_guess;
  bool keeps_unconverged;
  RealOf<Scalar> relative;
  RealOf<Scalar> absolute;
  int most_iterations;
  StatusWriter status;
  MemberWriter<int> iterations;
  MemberWriter<RealOf<Scalar>> residual;
};

template <class Group, class Number, class Rows>
class Iteration {
  using Scalar = ScalarIn<Number>;
  using Real = RealOf<Number>;
  using Count = Integer<Number>;

 public:
  KOKKOS_FORCEINLINE_FUNCTION Iteration(const Group& group, const KrylovProblem<Scalar>& problem,
                                        const Members& members, const Rows& a, Number* vectors,
                                        Number* factors,
                                        int* integers)  // NOLINT(readability-non-const-parameter)
      : group_(group),
        problem_(problem),
        members_(members),
        a_(a),
        vectors_(vectors),
        m_(group, a, problem.preconditioner, vectors, factors, integers) {}

  KOKKOS_FORCEINLINE_FUNCTION void run() {
    Count most_iterations{};
    Real worst{};
    Mask<Number> has_failed{};
    Mask<Number> has_bad_input{};
    for (int side = 0; side < problem_.sides.count; ++side) {
      const Outcome outcome = solve(side);
      most_iterations = max(most_iterations, iterations_);
      worst = size_of(outcome.residual) < worst || worst != worst ? worst : outcome.residual;
      has_failed = has_failed || !outcome.has_converged;
      has_bad_input = has_bad_input || !outcome.is_finite;
    }
    for (int lane = 0; lane < min(+members_in<Number>, members_.used); ++lane) {
      const std::int64_t member = members_[lane];
      Status status = lane_of(has_failed, lane) ? Status::not_converged : Status::ok;
      if (lane_of(has_bad_input, lane)) status = Status::not_finite;
      const bool is_kept = status == Status::not_converged && problem_.keeps_unconverged;
      if (status != Status::ok && !is_kept) problem_.sides.spoil(group_, member);
      group_.once([&] {
        problem_.status(member, status);
        problem_.iterations(member, static_cast<int>(lane_of(most_iterations, lane)));
        problem_.residual(member, math::sqrt(lane_of(worst, lane)));
      });
    }
  }

 private:
  enum Name { at_x = 1, at_r, at_p, at_q, at_shadow, at_t, at_z };

  struct Outcome {
    /// Squared, and relative.
    Real residual;
    Mask<Number> has_converged;
    Mask<Number> is_finite;
  };

  KOKKOS_FORCEINLINE_FUNCTION Number* vector(Name name) const {
    return vectors_ + name * std::int64_t{a_.rows};
  }

  template <int Size, class Add>
  KOKKOS_FORCEINLINE_FUNCTION Sums<Real, Size> sum(const Add& add) const {
    return group_.template sum<Real, Size>(a_.rows, add);
  }

  /// The parts of a Number that is being summed.
  static constexpr int parts = is_complex<Number> ? 2 : 1;
  /// Adds `conj(a) * b`.
  KOKKOS_FORCEINLINE_FUNCTION static void add_inner(Real* total, const Number& a, const Number& b) {
    total[0] = inner_add(a, b, total[0]);
    if constexpr (is_complex<Number>) {
      total[1] = multiply_add(a.real(), b.imag(), multiply_add(-a.imag(), b.real(), total[1]));
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static Number number_of(const Real* total) {
    if constexpr (is_complex<Number>) {
      return {total[0], total[1]};
    } else {
      return total[0];
    }
  }

  /// It works on `b` and `x` times a power of two, so that their squares stay in range.
  KOKKOS_FORCEINLINE_FUNCTION Outcome solve(int side) {
    Number* const x = vector(at_x);
    Number* const r = vector(at_r);
    const auto read = [&](bool reads_x, Number* to, const Real& scale) {
      problem_.sides.template read<Number>(
          group_, members_, side, reads_x,
          [&](int row, const Number& value) { to[row] = times_real(value, scale); });
      group_.barrier();
    };
    read(false, r, splat<Real>(1));
    const Real scale =
        scale_near_one<Number>(group_.max(0, a_.rows, [&](int i) { return rough_size(r[i]); }));
    const Real unscale = 1 / scale;
    if (problem_.has_guess) read(true, x, scale);
    const Real b_norm = sum<1>([&](int i, auto& total) {
      r[i] = times_real(r[i], scale);
      total[0] = inner_add(r[i], r[i], total[0]);
    })[0];
    group_.for_each(0, a_.rows, [&](int i) {
      x[i] = problem_.has_guess ? if_else(b_norm == 0, Number{}, x[i]) : Number{};
    });
    group_.barrier();
    const Real absolute = problem_.absolute * scale;
    goal_ = max(problem_.relative * problem_.relative * b_norm, absolute * absolute);

    iterations_ = Count{};
    Real residual = true_residual();
    if (problem_.has_guess && group_.any(!is_finite(residual))) {
      // Such a guess is out of all proportion to `b`.
      group_.for_each(0, a_.rows,
                      [&](int i) { x[i] = if_else(is_finite(residual), x[i], Number{}); });
      read(false, r, scale);
      residual = true_residual();
    }
    const Mask<Number> has_finite_input = is_finite(residual);
    Mask<Number> is_active = has_finite_input && residual > goal_;
    while (is_active = is_active && iterations_ < problem_.most_iterations, group_.any(is_active)) {
      const Count before = iterations_;
      is_running_ = is_active;
      has_arrived_ = Mask<Number>{};
      problem_.method == Method::cg ? conjugate_gradients() : stabilised_biconjugate_gradients();
      // What is tested must be what is stored, which may lose digits or overflow.
      group_.for_each(0, a_.rows,
                      [&](int i) { x[i] = times_real(times_real(x[i], unscale), scale); });
      read(false, r, scale);
      const Real next = true_residual();
      const auto has_stalled = iterations_ == before || (has_arrived_ && !(next < residual));
      residual = next;
      is_active = is_active && residual > goal_ && is_finite(residual) && !has_stalled;
    }

    for (int lane = 0; lane < min(+members_in<Number>, members_.used); ++lane) {
      problem_.sides.write(group_, members_[lane], side, [&](int row) {
        return times_real(get(x[row], lane), lane_of(unscale, lane));
      });
    }
    group_.barrier();
    return {b_norm == 0 ? residual : residual / b_norm, residual <= goal_ && is_finite(residual),
            has_finite_input};
  }

  /// Turns `b` in `r` into the residual, and returns its squared norm.
  KOKKOS_FORCEINLINE_FUNCTION Real true_residual() const {
    const Number* const x = vector(at_x);
    Number* const r = vector(at_r);
    return sum<1>([&](int i, auto& total) {
      r[i] = r[i] + -a_.times(i, x);
      total[0] = inner_add(r[i], r[i], total[0]);
    })[0];
  }

  /// Stops the members that have broken down, and counts an iteration for the others.
  KOKKOS_FORCEINLINE_FUNCTION void begin_step(const Number& length) {
    is_running_ = is_running_ && is_finite(length) && size_of(length) > 0;
    iterations_ += is_running_ ? Count{} + 1 : Count{};
  }

  /// Whether any member goes on, given the recurrence's squared residual.
  KOKKOS_FORCEINLINE_FUNCTION bool goes_on(const Real& residual) {
    has_arrived_ = has_arrived_ || (is_running_ && residual <= goal_);
    is_running_ = is_running_ && residual > goal_ && iterations_ < problem_.most_iterations;
    return group_.any(is_running_);
  }

  /// Moves `x` along `direction`, whose product with the matrix is `image`. Returns the new `r[i]`.
  KOKKOS_FORCEINLINE_FUNCTION Number advance(int i, const Number& length, const Number* direction,
                                             const Number* image) const {
    Number* const x = vector(at_x);
    Number* const r = vector(at_r);
    const Number next = less_product(r[i], length, image[i]);
    x[i] = if_else(is_running_, multiply_add(length, direction[i], x[i]), x[i]);
    return r[i] = next;
  }

  KOKKOS_FORCEINLINE_FUNCTION void conjugate_gradients() {
    const Number* const r = vector(at_r);
    Number* const p = vector(at_p);
    Number* const q = vector(at_q);
    // Leaves the preconditioned residual in `q`, and returns its product with `r`, and that of `r`.
    const auto precondition = [&](const auto& residual_at) {
      auto products = sum<2>([&](int i, auto& total) {
        const Number residual = residual_at(i);
        const Number z = q[i] = m_.scaled(i, residual);
        total[0] = inner_add(residual, z, total[0]);
        total[1] = inner_add(residual, residual, total[1]);
      });
      if (!m_.needs_finish()) return products;
      m_.finish(q);
      products[0] =
          sum<1>([&](int i, auto& total) { total[0] = inner_add(r[i], q[i], total[0]); })[0];
      return products;
    };
    Real rho = precondition([&](int i) { return r[i]; })[0];
    group_.for_each(0, a_.rows, [&](int i) { p[i] = q[i]; });
    for (;;) {
      group_.barrier();
      const Real curvature = sum<1>([&](int i, auto& total) {
        const Number image = q[i] = a_.times(i, p);
        total[0] = inner_add(p[i], image, total[0]);
      })[0];
      const auto length = from_real<Number>(rho / curvature);
      begin_step(length);
      const auto products = precondition([&](int i) { return advance(i, length, p, q); });
      if (!goes_on(products[1])) return;
      const auto beta = from_real<Number>(products[0] / rho);
      rho = products[0];
      group_.for_each(0, a_.rows, [&](int i) { p[i] = multiply_add(beta, p[i], q[i]); });
    }
  }

  /// Preconditioned from the right, so that `r` is the system's own residual.
  KOKKOS_FORCEINLINE_FUNCTION void stabilised_biconjugate_gradients() {
    const Number* const r = vector(at_r);
    Number* const p = vector(at_p);
    Number* const v = vector(at_q);
    Number* const shadow = vector(at_shadow);
    Number* const t = vector(at_t);
    Number* const z = vector(at_z);
    auto rho = from_real<Number>(sum<1>([&](int i, auto& total) {
      z[i] = m_.scaled(i, shadow[i] = p[i] = r[i]);
      total[0] = inner_add(r[i], r[i], total[0]);
    })[0]);
    for (;;) {
      m_.finish(z);
      const auto along = sum<parts>(
          [&](int i, auto& total) { add_inner(total.of, shadow[i], v[i] = a_.times(i, z)); });
      const Number alpha = fused_product(rho, reciprocal(number_of(along.of)));
      begin_step(alpha);
      group_.for_each(0, a_.rows, [&](int i) { z[i] = m_.scaled(i, advance(i, alpha, z, v)); });
      group_.barrier();
      m_.finish(z);
      const auto fit = sum<parts + 1>([&](int i, auto& total) {
        const Number image = t[i] = a_.times(i, z);
        add_inner(total.of, image, r[i]);
        total[parts] = inner_add(image, image, total[parts]);
      });
      // The first half of the step may have left no residual.
      Number omega = times_real(number_of(fit.of), 1 / fit[parts]);
      omega = if_else(is_finite(omega), omega, Number{});
      const auto products = sum<parts + 1>([&](int i, auto& total) {
        const Number residual = advance(i, omega, z, t);
        add_inner(total.of, shadow[i], residual);
        total[parts] = inner_add(residual, residual, total[parts]);
      });
      if (!goes_on(products[parts])) return;
      const Number beta = fused_product(fused_product(number_of(products.of), reciprocal(rho)),
                                        fused_product(alpha, reciprocal(omega)));
      rho = number_of(products.of);
      group_.for_each(0, a_.rows, [&](int i) {
        z[i] = m_.scaled(i, p[i] = multiply_add(beta, less_product(p[i], omega, v[i]), r[i]));
      });
      group_.barrier();
    }
  }

  const Group& group_;
  const KrylovProblem<Scalar>& problem_;
  Members members_;
  const Rows& a_;
  Number* vectors_;
  Preconditioning<Group, Number, Rows> m_;
  /// For the squared residual.
  Real goal_{};
  Count iterations_{};
  Mask<Number> is_running_{};
  /// Whether the recurrence has met the goal.
  Mask<Number> has_arrived_{};
};

/// A member's own arrays.
template <class Ordinal, class Offset, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION CsrRows<Scalar, Ordinal, Offset> csr_rows(
    const KrylovProblem<Scalar>& problem, std::int64_t member) {
  const Matrix<Scalar> a = problem.a[member];
  const Offset* const offsets = static_cast<const Offset*>(a.offsets.data) + a.first_row;
  const Offset first = offsets[0];
  return {a.rows,
          offsets,
          first,
          static_cast<const Ordinal*>(a.columns.data) + first,
          a.values + first,
          problem.is_shifted,
          a.alpha,
          a.beta};
}

}  // namespace lacuna::detail::solvers
