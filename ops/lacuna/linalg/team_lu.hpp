#pragma once

#include <lacuna/linalg/lu.hpp>

#include <cstddef>

namespace lacuna::experimental {

/// One team's factors, in its scratch. All the team's threads and vector lanes make each call, and
/// all get its result. Each call begins and ends with a barrier.
template <class Scalar, class Member>
class TeamFactors {
  using Group = detail::solvers::WholeTeam<Member>;
  using Schedule = detail::solvers::Schedule;

 public:
  KOKKOS_FUNCTION TeamFactors(const Member& team, const Schedule& schedule, Scalar* usual,
                              Scalar* careful)
      : group_{team}, schedule_(schedule), usual_(usual), careful_(careful) {}

  /// Factors `alpha I + beta A`, where `values` are those of `A` in the order of its pattern. They
  /// must stay as they are until the last solve.
  KOKKOS_FUNCTION Status factor(const Scalar* values, Scalar alpha = 0, Scalar beta = 1) {
    rows_ = {schedule_.plain.rows, values, alpha, beta};
    is_careful_ = false;
    group_.barrier();
    usual().load(alpha,
                 [&] { detail::solvers::place_values(group_, schedule_, values, beta, usual_); });
    usual().eliminate();
    return status_ = usual().is_in_doubt(true) ? factor_carefully() : Status::ok;
  }

  /// `b` and `x` have an element for each row, and may be one array. `x` is all NaN unless the
  /// result is `ok`.
  KOKKOS_FUNCTION Status solve(const Scalar* b, Scalar* x) {
    group_.barrier();
    const bool is_solved = status_ == Status::ok && !is_careful_ && solve_as_usual(b);
    if (status_ == Status::ok && !is_careful_ && !is_solved) status_ = factor_carefully();
    Status status = status_;
    if (status == Status::ok && !is_solved) {
      status = careful().solve([&](const auto& use) {
        group_.for_each(0, schedule_.rows, [&](int row) { use(row, b[row]); });
      });
    }
    group_.for_each(0, schedule_.rows, [&](int row) {
      x[row] = status != Status::ok ? detail::not_a_number<Scalar>()
               : is_solved          ? usual().x()[schedule_.position_of(row)]
                                    : careful().x()[row];
    });
    group_.barrier();
    return status;
  }

 private:
  KOKKOS_FUNCTION detail::solvers::Factors<Group, Scalar> usual() const {
    return {group_, schedule_, usual_, usual_ + schedule_.slots};
  }
  KOKKOS_FUNCTION detail::solvers::CarefulFactors<Group, Scalar> careful() const {
    return {group_, schedule_.rows, careful_};
  }

  KOKKOS_FUNCTION bool solve_as_usual(const Scalar* b) const {
    const auto lu = usual();
    const auto read = [&](const auto& use) {
      group_.for_each(0, schedule_.rows, [&](int row) { use(row, b[row]); });
    };
    lu.take_side(read, schedule_.leading > 0);
    lu.substitute(false, lu.x());
    return lu.accept(rows_, false, schedule_.leading > 0);
  }

  KOKKOS_FUNCTION Status factor_carefully() {
    is_careful_ = true;
    return careful().factor(
        detail::solvers::planned_matrix(schedule_, rows_.values, rows_.alpha, rows_.beta), false);
  }

  Group group_;
  Schedule schedule_;
  Scalar* usual_;
  Scalar* careful_;
  detail::solvers::SparseRows<Scalar> rows_{};
  /// Before the first `factor`, the matrix counts as zero.
  Status status_ = Status::singular;
  bool is_careful_ = false;
};

/// Lets the teams of your own kernel solve with matrices of one pattern, as accurately as `solve`.
/// Capture it by value. The plan must outlive that kernel.
template <class Scalar, class MemorySpace = detail::DefaultMemorySpace>
class TeamLu {
 public:
  /// Fills an empty plan, which waits. Throws ShapeError unless the pattern is one square matrix
  /// with rows, and OverflowError for over 2,048 of those.
  template <class Exec, class Ordinal, class Offset>
  TeamLu(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
         LuPlan<Ordinal, Offset, MemorySpace>& plan) {
    const Shape& shape = pattern.shape();
    if (shape.batch() != 1 || shape.rows() != shape.cols() || shape.rows() == 0) {
      throw ShapeError(detail::message("TeamLu", "the pattern is ", shape.to_string(),
                                       " but must be one square matrix with rows"));
    }
    schedule_ = detail::solvers::planned_analysis(exec, "TeamLu", pattern, true, plan)->schedule;
  }

  /// What to add to a TeamPolicy's `Kokkos::PerTeam` scratch at level 0, and at level 1.
  KOKKOS_FUNCTION std::size_t scratch_bytes(int level) const {
    return (level == usual_level() ? usual_bytes() + alignment : 0) +
           (level == 1 ? careful_bytes() + alignment : 0);
  }

  /// Takes that scratch. A team calls it once, and may then factor any number of matrices in turn.
  template <class Member>
  KOKKOS_FUNCTION TeamFactors<Scalar, Member> factors_of(const Member& team) const {
    const auto take = [&](int level, std::size_t bytes) {
      void* const memory = team.team_scratch(level).get_shmem_aligned(bytes, alignment);
      if (!memory) Kokkos::abort("lacuna::TeamLu: the policy lacks the scratch of scratch_bytes");
      return static_cast<Scalar*>(memory);
    };
    Scalar* const usual = take(usual_level(), usual_bytes());
    return {team, schedule_, usual, take(1, careful_bytes())};
  }

 private:
  static constexpr std::size_t alignment = 16;
  /// Leaves the caller a quarter of the 32 KB that every back end has at level 0.
  static constexpr std::size_t most_at_level_0 = 24 * 1024;

  KOKKOS_FUNCTION std::size_t usual_bytes() const {
    return sizeof(Scalar) * (schedule_.slots + schedule_.vector_numbers(schedule_.leading > 0));
  }
  KOKKOS_FUNCTION std::size_t careful_bytes() const {
    return sizeof(Scalar) * detail::solvers::careful_numbers(schedule_.rows);
  }
  KOKKOS_FUNCTION int usual_level() const { return usual_bytes() <= most_at_level_0 ? 0 : 1; }

  detail::solvers::Schedule schedule_;
};

}  // namespace lacuna::experimental
