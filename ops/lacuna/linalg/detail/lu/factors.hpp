#pragma once

// One member's factors, or those of a member in each lane, and the tests of what they give.

#include <lacuna/linalg/detail/lu/schedule.hpp>
#include <lacuna/linalg/detail/solvers/systems.hpp>
#include <lacuna/status.hpp>

namespace lacuna::detail::solvers {

/// One row of a matrix, against vectors `b` and `x`.
template <class Number>
struct RowSums {
  KOKKOS_FORCEINLINE_FUNCTION void add(const Number& entry, const Number& x) {
    residual = less_product(residual, entry, x);
    norm += size_of(entry);
    bound += size_of(entry) * size_of(x);
  }

  int row;
  Number residual;
  RealOf<Number> norm{};
  /// `|A| |x|`, for dense rows.
  RealOf<Number> bound{};
};

/// The rows of `alpha I + beta A`, where `A` has the pattern of a Schedule.
template <class Number>
struct SparseRows {
  static constexpr bool has_parts = true;

  KOKKOS_FORCEINLINE_FUNCTION RowSums<Number> operator()(int number, const Number* b,
                                                         const Number* x,
                                                         const SumPart& part) const {
    const Sum sum = load_constant(program.sums + number);
    RowSums<Number> sums{sum.target, Number{}};
    const Number diagonal = sum.factor >= 0 ? multiply_add(beta, values[sum.factor], alpha) : alpha;
    program.each_term(sum, part, values, [&](const Number& value, int at) {
      sums.add(fused_product(beta, value), x[at]);
    });
    part.add_up(sums.residual);
    part.add_up(sums.norm);
    sums.residual = less_product(b[sum.target], diagonal, x[sum.target]) + sums.residual;
    sums.norm += size_of(diagonal);
    return sums;
  }

  Program program;
  const Number* values;
  Number alpha;
  Number beta;
};

template <class Number>
struct DenseRows {
  static constexpr bool has_parts = false;

  KOKKOS_FORCEINLINE_FUNCTION RowSums<Number> operator()(int row, const Number* b, const Number* x,
                                                         const SumPart& /*part*/ = {}) const {
    RowSums<Number> sums{row, b[row]};
    for (int column = 0; column < a.size; ++column) sums.add(a(row, column), x[column]);
    return sums;
  }

  DenseBlock<Number> a;
};

/// Every step begins and ends with all the group's writes seen.
template <class Group, class Number>
class Factors {
 public:
  using Real = RealOf<Number>;

  KOKKOS_FORCEINLINE_FUNCTION Factors(const Group& group, const Schedule& schedule, Number* slots,
                                      Number* vectors)
      : group_(group), schedule_(schedule), slots_(slots), spare_(vectors) {}

  KOKKOS_FORCEINLINE_FUNCTION Number* x() const {
    return spare_ + schedule_.rows + schedule_.block_size();
  }
  /// Only if it refines.
  KOKKOS_FORCEINLINE_FUNCTION Number* b() const { return x() + 2 * schedule_.rows; }

  /// Sets the slots to `alpha I`, plus what `add_entries()` puts there.
  template <class AddEntries>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Number& alpha, const AddEntries& add_entries) const {
    group_.for_each(0, schedule_.slots / 2, [&](int pair) {
      if constexpr (Group::is_single || is_complex<Number>) {
        slots_[2 * pair] = slots_[2 * pair + 1] = Number{};
      } else {
        reinterpret_cast<Pack<Number, 2>*>(slots_)[pair] = {};
      }
    });
    group_.barrier();
    add_entries();
    group_.barrier();
    group_.for_each(0, schedule_.rows, [&](int position) {
      Number& entry = slots_[schedule_.diagonal_slot(position)];
      entry = entry + alpha;
    });
    group_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void eliminate() const {
    schedule_.elimination.template run<1>(group_, slots_, slots_, 0, {});
    DenseElimination<Group, Number>(group_, schedule_.block(slots_)).run();
  }

  /// Multiplies `vector` by the inverse, and with a `Count` of two also the one after it.
  template <int Count = 1>
  KOKKOS_FORCEINLINE_FUNCTION void substitute(bool transposed, Number* vector) const {
    const int rows = schedule_.rows;
    Program(transposed ? schedule_.transposed.forward : schedule_.plain.forward)
        .template run<Count>(group_, slots_, vector, rows, part_in(group_));
    solve_dense<Count>(group_, schedule_.block(slots_), transposed, vector + schedule_.leading,
                       spare_, rows);
    Program(transposed ? schedule_.transposed.backward : schedule_.plain.backward)
        .template run<Count>(group_, slots_, vector, rows, part_in(group_));
  }

  /// Whether the matrix may be singular. Unless it `probes`, only a pivot that is zero or not
  /// finite raises a doubt. A term of the probe's equations is large if its solution is, however
  /// the columns are scaled. If `x()` `has_side`, the probe solves for that too.
  KOKKOS_FORCEINLINE_FUNCTION Mask<Number> is_in_doubt(bool probes, bool has_side = false) const {
    if (probes) {
      group_.for_each(0, schedule_.rows, [&](int i) {
        correction()[i] = everywhere<Number>(probe_value<Part<Number>>(i));
        if (!has_side) x()[i] = Number{};
      });
      group_.barrier();
      substitute<2>(false, x());
    }
    return group_.max(0, schedule_.rows, [&](int position) {
      const Real inverse = size_of(slots_[schedule_.diagonal_slot(position)]);
      const Real unknown = probes ? size_of(correction()[position]) : Real{};
      const auto is_clear = is_finite(inverse) && unknown < doubtful_growth<Part<Number>> * inverse;
      return is_clear ? Integer<Number>{} : Integer<Number>{} + 1;
    }) != 0;
  }

  /// For one member whose rows are scaled alike. It needs the vectors of refinement.
  KOKKOS_FUNCTION bool is_singular(const DenseRows<Number>& rows) const {
    group_.for_each(0, schedule_.rows, [&](int i) { x()[i] = probe_value<Real>(i); });
    group_.barrier();
    substitute(false, x());
    const Real scale = scale_near_one<Number>(norm_of(x()));
    group_.for_each(0, schedule_.rows, [&](int i) {
      x()[i] = times_real(x()[i], scale);
      b()[i] = conjugate_sign(x()[i]);
      correction()[i] = Number{};
    });
    group_.barrier();
    substitute(true, b());
    group_.for_each(0, schedule_.rows, [&](int row) {
      const RowSums<Number> sums = rows(row, correction(), x());
      correction()[row] = sums.bound * size_of(b()[row]);
      b()[row] = fused_product(b()[row], sums.residual);
    });
    group_.barrier();
    Sensitivity<Number> found;
    for (int i = 0; i < schedule_.rows; ++i) {
      found.size += size_of(x()[i]);
      found.change += real_part(correction()[i]);
      found.product -= b()[i];
    }
    group_.barrier();
    return found.is_singular();
  }

  /// Refines `x`, at least `least_steps` times, and returns whether its backward error is then
  /// within `roundings` times epsilon. The first solution must do better, since an error that the
  /// residual's own roundings hide is not known to be as small as it can be.
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION Mask<Number> refine(const Rows& rows, bool transposed,
                                                  int least_steps, Part<Number> roundings) const {
    constexpr int most_steps = 3;
    const Real b_norm = from_rough<Number>(norm_of(b()));
    const SumPart part = Rows::has_parts ? part_in(group_) : SumPart();
    Mask<Number> is_good{};
    for (int step = 0;; ++step) {
      const Real a_norm =
          from_rough<Number>(group_.max(0, schedule_.rows << part.bits, [&](int number) {
            const RowSums<Number> sums = rows(number >> part.bits, b(), x(), part);
            if (part.number == 0) correction()[sums.row] = sums.residual;
            return rough_size(sums.norm);
          }));
      const Part<Number> allowed = (step > 0 ? roundings : 1) * epsilon<Part<Number>>;
      const Real bound = allowed * a_norm * from_rough<Number>(norm_of(x())) + allowed * b_norm;
      const Real residual = from_rough<Number>(norm_of(correction()));
      if (step >= least_steps) is_good = is_good || (residual <= bound && is_finite(bound));
      if (step == most_steps || !group_.any(!is_good)) return is_good;
      substitute(transposed, correction());
      group_.for_each(0, schedule_.rows, [&](int i) {
        x()[i] = if_else(is_good, x()[i], Number(x()[i] + correction()[i]));
      });
      group_.barrier();
    }
  }

  /// Starts `x()` as a right-hand side. `read(use)` calls `use(row, b)`.
  template <class Read>
  KOKKOS_FORCEINLINE_FUNCTION void take_side(const Read& read, bool refines) const {
    read([&](int row, const Number& value) {
      const int position = schedule_.position_of(row);
      x()[position] = value;
      if (refines) b()[position] = value;
    });
    group_.barrier();
  }

  /// Whether the solution in `x()` is good, or can be made so.
  KOKKOS_FORCEINLINE_FUNCTION Mask<Number> accept(const SparseRows<Number>& rows, bool transposed,
                                                  bool refines) const {
    return refines ? refine(rows, transposed, 0, 2) : has_finite_x();
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask<Number> has_finite_x() const {
    return is_finite(from_rough<Number>(norm_of(x())));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Number* correction() const { return x() + schedule_.rows; }

  KOKKOS_FORCEINLINE_FUNCTION Integer<Number> norm_of(const Number* vector) const {
    return group_.max(0, schedule_.rows, [&](int i) { return rough_size(vector[i]); });
  }

  const Group& group_;
  const Schedule& schedule_;
  Number* slots_;
  Number* spare_;
};

/// The memory of CarefulFactors.
KOKKOS_INLINE_FUNCTION int careful_numbers(int rows) {
  const Schedule schedule = Schedule::dense(rows);
  return 2 * schedule.slots + even_up(rows) + schedule.vector_numbers(true);
}

/// For a member that the usual factors leave in doubt, or solve badly. It scales the rows alike,
/// pivots in the whole matrix, decides whether that is singular, and always refines.
template <class Group, class Scalar>
class CarefulFactors {
 public:
  KOKKOS_FUNCTION CarefulFactors(const Group& group, int rows, Scalar* memory)
      : group_(group), schedule_(Schedule::dense(rows)), memory_(memory) {}

  KOKKOS_FUNCTION Status factor(const Matrix<Scalar>& matrix, bool transposed) const {
    const DenseBlock<Scalar> a = scaled_matrix();
    Factors<Group, Scalar>(group_, schedule_, a.data, nullptr).load(matrix.alpha, [&] {
      matrix.each_entry(group_, [&](int row, int column, const Scalar& value) {
        Scalar& entry = a(transposed ? column : row, transposed ? row : column);
        entry = multiply_add(matrix.beta, value, entry);
      });
    });
    const DenseBlock<Scalar> lu = schedule_.block(memory_);
    const int largest = group_.max(0, a.size, [&](int row) {
      int size = 0;
      for (int column = 0; column < a.size; ++column) size = max(size, rough_size(a(row, column)));
      const auto scale = scale_near_one<Scalar>(size);
      scales()[row] = scale;
      for (int column = 0; column < a.size; ++column) {
        lu(row, column) = a(row, column) = times_real(a(row, column), scale);
      }
      return size;
    });
    if (!is_finite(from_rough<Scalar>(largest))) return Status::not_finite;
    factors().eliminate();
    return factors().is_singular(DenseRows<Scalar>{a}) ? Status::singular : Status::ok;
  }

  /// `read(use)` calls `use(row, b)`. The solution is left in `x()`.
  template <class Read>
  KOKKOS_FUNCTION Status solve(const Read& read) const {
    const auto lu = factors();
    read([&](int row, const Scalar& b) {
      lu.x()[row] = lu.b()[row] = times_real(b, real_part(scales()[row]));
    });
    group_.barrier();
    lu.substitute(false, lu.x());
    // A long row's residual has that many roundings of its own.
    const auto roundings = static_cast<RealOf<Scalar>>(schedule_.rows + 2);
    if (lu.refine(DenseRows<Scalar>{scaled_matrix()}, false, 2, roundings)) return Status::ok;
    return lu.has_finite_x() ? Status::not_converged : Status::not_finite;
  }

  /// Calls `store(slot, value)` with the factors of the matrix before its rows were scaled. Returns
  /// whether those are in range.
  template <class Store>
  KOKKOS_FUNCTION bool store_unscaled(const Store& store) const {
    const DenseBlock<Scalar> lu = schedule_.block(memory_);
    const auto scale_of = [&](int row) { return real_part(scales()[lu.origin(row, 0)]); };
    const int largest = group_.max(0, lu.size, [&](int row) {
      int size = 0;
      for (int column = 0; column <= lu.size; ++column) {
        Scalar entry = lu(row, column);
        if (column < row) entry = times_real(entry, scale_of(column));
        if (column < lu.size)
          entry = times_real(entry, column == row ? scale_of(row) : 1 / scale_of(row));
        store(row + column * lu.pitch, entry);
        size = max(size, rough_size(column == row ? entry + reciprocal(entry) : entry));
      }
      return size;
    });
    return is_finite(from_rough<Scalar>(largest));
  }

  KOKKOS_FUNCTION const Scalar* x() const { return factors().x(); }

 private:
  KOKKOS_FUNCTION DenseBlock<Scalar> scaled_matrix() const {
    return schedule_.block(memory_ + schedule_.slots);
  }
  KOKKOS_FUNCTION Scalar* scales() const { return memory_ + 2 * schedule_.slots; }
  KOKKOS_FUNCTION Factors<Group, Scalar> factors() const {
    return {group_, schedule_, memory_, scales() + schedule_.rows};
  }

  const Group& group_;
  Schedule schedule_;
  Scalar* memory_;
};

}  // namespace lacuna::detail::solvers
