#pragma once

// Members of one column: S is its norm, U starts with the column over its norm, and V is 1. No
// product of two entries decides a sign, so none is lost to underflow.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/linalg/detail/svd/common.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::svd_impl {

/// The indices `first`, `first + step`, ... below `end`.
struct IndexRange {
  std::int64_t first;
  std::int64_t step;
  std::int64_t end;
};

/// Loads that a GPU thread keeps in flight, and sums that a CPU thread runs side by side.
inline constexpr int load_batch = 8;

/// `visit(k, index, load(index))` over a range, where `k` counts modulo `load_batch`.
template <class Load, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void walk(const IndexRange& range, const Load& load,
                                      const Visit& visit) {
  std::int64_t i = range.first;
  LACUNA_IMPL_NO_UNROLL
  for (; i + (load_batch - 1) * range.step < range.end; i += load_batch * range.step) {
    decltype(load(i)) items[load_batch];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < load_batch; ++k) items[k] = load(i + k * range.step);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < load_batch; ++k) visit(k, i + k * range.step, items[k]);
  }
  LACUNA_IMPL_NO_UNROLL
  for (; i < range.end; i += range.step) visit(0, i, load(i));
}

/// Cuts each of `lines` lines of `length` items into ranges, one for each thread. A GPU's ranges
/// are interleaved, and its neighbouring threads go wherever memory is closest.
class LinePartition {
 public:
  enum class Purpose { sum, write };

  LinePartition(bool on_host, Purpose purpose, std::int64_t lines, std::int64_t length,
                bool lines_are_adjacent)
      : length_(length),
        items_(on_host ? host_items : gpu_items(purpose, length, lines_are_adjacent)),
        count_(divide_up(length, items_)),
        interleaved_(!on_host),
        lines_fastest_(lines_are_adjacent),
        fastest_(lines_are_adjacent ? lines : count_),
        threads_(lines * count_) {}

  std::int64_t threads() const { return threads_; }
  /// In each line.
  KOKKOS_FUNCTION std::int64_t count() const { return count_; }

  struct Task {
    std::int64_t line;
    std::int64_t number;
    IndexRange range;
  };

  KOKKOS_FORCEINLINE_FUNCTION Task task(std::int64_t thread) const {
    const std::int64_t slow = fastest_.quotient(thread);
    const std::int64_t fast = thread - slow * fastest_.divisor();
    const std::int64_t number = lines_fastest_ ? slow : fast;
    const std::int64_t line = lines_fastest_ ? fast : slow;
    if (interleaved_) return {line, number, {number, count_, length_}};
    return {line, number, {number * items_, 1, min((number + 1) * items_, length_)}};
  }

 private:
  /// Long enough to pay for finding a range, and short enough to keep its sum accurate.
  static constexpr std::int64_t host_items = 512;
  /// A short line needs several threads for their accesses to coalesce; a long one gains more from
  /// fewer partial sums.
  static constexpr std::int64_t few_items = 16;
  static constexpr std::int64_t many_items = 64;
  static constexpr std::int64_t long_line = 2048;
  /// Stores have no cache to gather them, so this many threads write side by side if they can.
  static constexpr std::int64_t writers = 16;

  static std::int64_t gpu_items(Purpose purpose, std::int64_t length, bool lines_are_adjacent) {
    if (purpose == Purpose::sum) return length < long_line ? few_items : many_items;
    return lines_are_adjacent ? few_items : min(divide_up(length, writers), few_items);
  }

  std::int64_t length_;
  std::int64_t items_;
  std::int64_t count_;
  bool interleaved_;
  bool lines_fastest_;
  Divider fastest_;
  std::int64_t threads_;
};

// The norm of a column of any length, in one pass, without overflow or underflow.

template <class Load>
KOKKOS_FORCEINLINE_FUNCTION double sum_of_squares(const IndexRange& range, const Load& load) {
  double sums[load_batch] = {};
  walk(range, load,
       [&](int k, std::int64_t /*i*/, const auto& x) { sums[k] = inner_add(x, x, sums[k]); });
  static_assert(load_batch == 8);
  return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

/// The sum of the squares of some entries, each multiplied by `scale`. It is a double, which no
/// floats can overflow or underflow.
template <class Real>
struct SquareSum {
  static constexpr double scale = 1;

  template <class Load>
  KOKKOS_FORCEINLINE_FUNCTION static SquareSum of(const IndexRange& range, const Load& load) {
    return {sum_of_squares(range, load)};
  }
  KOKKOS_FUNCTION SquareSum operator+(const SquareSum& other) const { return {sum + other.sum}; }

  double sum;
};

/// A range of doubles whose plain sum is extreme is summed again, scaled up or down.
template <>
struct alignas(16) SquareSum<double> {
  static constexpr double least_plain = 0x1p-900;
  static constexpr double greatest_plain = 0x1p900;
  static constexpr double up = 0x1p600;

  template <class Load>
  KOKKOS_FORCEINLINE_FUNCTION static SquareSum of(const IndexRange& range, const Load& load) {
    const double plain = sum_of_squares(range, load);
    if (plain >= least_plain && plain <= greatest_plain) return {plain, 1};
    const double factor = plain < least_plain ? up : 1 / up;
    return {sum_of_squares(range, [&](std::int64_t i) { return load(i) * factor; }), factor};
  }

  KOKKOS_FUNCTION SquareSum operator+(const SquareSum& other) const {
    if (scale == other.scale) return {sum + other.sum, scale};
    const SquareSum great = scale < other.scale ? *this : other;
    const SquareSum small = scale < other.scale ? other : *this;
    const double ratio = great.scale * (small.scale > 1 ? 1 / up : 1);
    return {multiply_add(small.sum * ratio, ratio, great.sum), great.scale};
  }

  double sum;
  double scale;
};

/// A column's norm, and what makes a unit vector of it.
template <class Real>
class ColumnNorm {
 public:
  KOKKOS_FUNCTION explicit ColumnNorm(const SquareSum<Real>& squares)
      : scale_(squares.scale), scaled_(sqrt(squares.sum)) {
    const bool finite = static_cast<Real>(scaled_ / scale_) <= max_value<Real>;
    if (!finite) scaled_ = nan_value<double>;
    reciprocal_ = is_zero() ? 0 : 1 / scaled_;
  }

  KOKKOS_FUNCTION bool is_zero() const { return scaled_ == 0; }
  KOKKOS_FUNCTION bool is_finite() const { return scaled_ >= 0; }
  /// NaN if it is not finite.
  KOKKOS_FUNCTION Real value() const { return static_cast<Real>(scaled_ / scale_); }

  /// `entry / norm`, and zero for a zero column.
  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION Number divide(const Number& entry) const {
    // One correction gives what a division would, such as exactly 1 for a lone entry.
    const Number x = entry * scale_;
    const Number rough = x * reciprocal_;
    if constexpr (std::is_same_v<Real, float>) {
      return rough;
    } else {
      return by_parts(
          [&](double part, double q) {
            return multiply_add(multiply_add(-q, scaled_, part), reciprocal_, q);
          },
          x, rough);
    }
  }

 private:
  double scale_;
  double scaled_;
  double reciprocal_;
};

template <class Scalar>
struct Columns {
  using Real = RealOf<Scalar>;
  using Number = NumberFor<Scalar, double>;

  KOKKOS_FORCEINLINE_FUNCTION Number entry(std::int64_t member, std::int64_t i) const {
    return from_scalar<double>(problem.a(member, i), problem.conjugate);
  }

  /// An entry of U's first column. That of a zero column is the first unit vector.
  KOKKOS_FORCEINLINE_FUNCTION static Number unit(const ColumnNorm<Real>& norm, std::int64_t i,
                                                 const Number& x) {
    return norm.is_zero() && i == 0 ? one<Number>() : norm.divide(x);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_first_column(std::int64_t member, const IndexRange& range,
                                                      const ColumnNorm<Real> norm) const {
    walk(
        range, [&](std::int64_t i) { return entry(member, i); },
        [&](int /*k*/, std::int64_t i, const Number& x) {
          problem.u(member, i) = to_scalar<Scalar>(norm.divide(x));
        });
    if (norm.is_zero() && range.first == 0) problem.u(member, 0) = Scalar(1);
  }

  Problem<Scalar> problem;
};

/// One level of a tree of sums. The first reads the column, and the last writes the results.
template <class Scalar>
struct SumColumns : Columns<Scalar> {
  using Real = RealOf<Scalar>;
  using Number = NumberFor<Scalar, double>;
  using Sum = SquareSum<Real>;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const LinePartition::Task task = partition.task(thread);
    const std::int64_t member = task.line;
    const Sum sum =
        from.data ? join(member, task.range)
                  : Sum::of(task.range, [&](std::int64_t i) { return this->entry(member, i); });
    if (partition.count() > 1) {
      to(member, task.number) = sum;
      return;
    }
    const Problem<Scalar>& result = this->problem;
    const ColumnNorm<Real> norm(sum);
    result.s(member, 0) = norm.value();
    result.status(member, norm.is_finite() ? Status::ok : Status::not_finite);
    if (!result.wants_vectors()) return;
    result.v(member, 0) =
        to_scalar<Scalar>(one<Number>() * (norm.is_finite() ? 1 : nan_value<double>));
    if (norms) {
      norms[member] = norm;
    } else {
      this->write_first_column(member, task.range, norm);
    }
  }

  KOKKOS_FUNCTION Sum join(std::int64_t member, const IndexRange& range) const {
    Sum sum = from(member, range.first);
    walk(
        {range.first + range.step, range.step, range.end},
        [&](std::int64_t i) { return from(member, i); },
        [&](int /*k*/, std::int64_t /*i*/, const Sum& part) { sum = sum + part; });
    return sum;
  }

  LinePartition partition;
  Strided<Sum, 3> from;
  Strided<Sum, 3> to;
  /// Null if one thread has a whole thin U to write, and does so at once.
  ColumnNorm<Real>* norms;
};

template <class Scalar>
struct WriteThinFactor : Columns<Scalar> {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const LinePartition::Task task = partition.task(thread);
    this->write_first_column(task.line, task.range, norms[task.line]);
  }
  LinePartition partition;
  const ColumnNorm<RealOf<Scalar>>* norms;
};

/// The other columns are those of the reflector that takes the first, `u`, to the first axis:
/// `I - w w^H / (1 + |u_0|)`, where `w` is `u` with the phase of `u_0` added to its head.
template <class Scalar>
struct WriteFullFactor : Columns<Scalar> {
  using Number = NumberFor<Scalar, double>;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const LinePartition::Task task = partition.task(thread);
    const std::int64_t member = side.quotient(task.line);
    const std::int64_t line = task.line - member * side.divisor();
    const auto norm = norms[member];
    const Polar<Number> head(this->unit(norm, 0, this->entry(member, 0)));
    const double weight = -1 / (1 + head.magnitude);
    const Number own = this->unit(norm, line, this->entry(member, line));
    const bool is_row = this->problem.u.is_row_major();
    walk(
        task.range, [&](std::int64_t i) { return this->entry(member, i); },
        [&](int /*k*/, std::int64_t i, const Number& x) {
          const Number other = this->unit(norm, i, x);
          const std::int64_t row = is_row ? line : i;
          const std::int64_t column = is_row ? i : line;
          const Number left = is_row ? own : other;
          const Number weighted = multiply_add(left, from_real<Number>(weight),
                                               row == 0 ? head.phase * weight : Number{});
          const Number reflected = multiply_add(weighted, conjugate_of(is_row ? other : own),
                                                row == column ? one<Number>() : Number{});
          this->problem.u(member, row, column) = to_scalar<Scalar>(column == 0 ? left : reflected);
        });
  }

  LinePartition partition;
  Divider side;
  const ColumnNorm<RealOf<Scalar>>* norms;
};

// The launches for members of one column, and of none.

/// `OnHost` chooses how the columns are cut.
template <class Exec, class Scalar, bool OnHost>
class ColumnSolver {
  using Sum = SquareSum<RealOf<Scalar>>;
  using Norm = ColumnNorm<RealOf<Scalar>>;
  using Purpose = LinePartition::Purpose;

 public:
  explicit ColumnSolver(const Extents& extents) {
    for (std::int64_t count = ranges_in(extents.rows); count > 1; count = ranges_in(count)) {
      sums_ += extents.batch * count;
    }
    if (extents.left_cols > 1 || (extents.wants_vectors() && sums_ > 0)) norms_ = extents.batch;
  }

  std::int64_t scratch_size() const { return sums_ * sizeof(Sum) + norms_ * sizeof(Norm); }

  void run(const Exec& exec, const Problem<Scalar>& problem, void* scratch) const {
    const std::int64_t batch = problem.batch;
    auto* unused = static_cast<Sum*>(scratch);
    Norm* const norms =
        norms_ > 0 ? static_cast<Norm*>(static_cast<void*>(unused + sums_)) : nullptr;

    const bool adjacent = has_adjacent_members(problem.a, batch);
    Strided<Sum, 3> from{};
    std::int64_t length = problem.rows;
    do {
      const LinePartition partition(OnHost, Purpose::sum, batch, length, adjacent);
      length = partition.count();
      const Strided<Sum, 3> to{unused, {adjacent ? 1 : length, adjacent ? batch : 1, 0}};
      for_each_index(exec, "lacuna::svd::norms", partition.threads(),
                     SumColumns<Scalar>{{problem}, partition, from, to, norms});
      from = to;
      if (length > 1) unused += batch * length;
    } while (length > 1);

    if (problem.left_cols > 1) {
      const LinePartition partition(OnHost, Purpose::write, batch * problem.rows, problem.rows,
                                    false);
      for_each_index(exec, "lacuna::svd::full_factor", partition.threads(),
                     WriteFullFactor<Scalar>{{problem}, partition, Divider(problem.rows), norms});
    } else if (norms) {
      const LinePartition partition(OnHost, Purpose::write, batch, problem.rows,
                                    has_adjacent_members(problem.u, batch));
      for_each_index(exec, "lacuna::svd::thin_factor", partition.threads(),
                     WriteThinFactor<Scalar>{{problem}, partition, norms});
    }
  }

 private:
  static std::int64_t ranges_in(std::int64_t length) {
    return LinePartition(OnHost, Purpose::sum, 1, length, false).count();
  }
  template <class T>
  static bool has_adjacent_members(const Strided<T, 3>& matrices, std::int64_t batch) {
    return batch > 1 && matrices.strides[0] < matrices.strides[1];
  }

  std::int64_t sums_ = 0;
  std::int64_t norms_ = 0;
};

/// Members without columns have no values, and the identity for their full factor.
template <class Exec, class Scalar>
struct EmptySolver {
  struct Kernel {
    KOKKOS_FUNCTION void operator()(std::int64_t line) const {
      const std::int64_t member = line / lines;
      const std::int64_t row = line % lines;
      if (row == 0) problem.status(member, Status::ok);
      for (std::int64_t column = 0; column < problem.left_cols; ++column) {
        problem.u(member, row, column) = Scalar(row == column ? 1 : 0);
      }
    }
    Problem<Scalar> problem;
    std::int64_t lines;
  };

  std::int64_t scratch_size() const { return 0; }
  void run(const Exec& exec, const Problem<Scalar>& problem, char* /*scratch*/) const {
    const auto lines = max<std::int64_t>(problem.left_cols, 1);
    for_each_index(exec, "lacuna::svd::empty", problem.batch * lines, Kernel{problem, lines});
  }
};

}  // namespace lacuna::detail::svd_impl
