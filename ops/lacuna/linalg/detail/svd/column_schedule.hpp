#pragma once

// The launches for members of one column, and of none.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/linalg/detail/svd/column_kernels.hpp>

#include <cstdint>

namespace lacuna::detail::singular {

/// `OnHost` chooses how the columns are cut.
template <class Exec, class Scalar, bool OnHost = runs_on_host<Exec>>
class ColumnSchedule {
  using Sum = SquareSum<RealOf<Scalar>>;
  using Norm = ColumnNorm<RealOf<Scalar>>;
  using Purpose = Pieces::Purpose;

 public:
  explicit ColumnSchedule(const Extents& extents) {
    for (std::int64_t count = pieces_in(extents.rows); count > 1; count = pieces_in(count)) {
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
    Matrices<Sum> from{};
    std::int64_t length = problem.rows;
    do {
      const Pieces pieces(OnHost, Purpose::sum, batch, length, adjacent);
      length = pieces.count();
      const Matrices<Sum> to{unused, adjacent ? 1 : length, adjacent ? batch : 1, 0};
      for_each_index(exec, "lacuna::svd::norms", pieces.threads(),
                     SumColumns<Scalar>{{problem}, pieces, from, to, norms});
      from = to;
      if (length > 1) unused += batch * length;
    } while (length > 1);

    if (problem.left_cols > 1) {
      const Pieces pieces(OnHost, Purpose::write, batch * problem.rows, problem.rows, false);
      for_each_index(exec, "lacuna::svd::full_factor", pieces.threads(),
                     WriteFullFactor<Scalar>{{problem}, pieces, Divider(problem.rows), norms});
    } else if (norms) {
      const Pieces pieces(OnHost, Purpose::write, batch, problem.rows,
                          has_adjacent_members(problem.u, batch));
      for_each_index(exec, "lacuna::svd::thin_factor", pieces.threads(),
                     WriteThinFactor<Scalar>{{problem}, pieces, norms});
    }
  }

 private:
  static std::int64_t pieces_in(std::int64_t length) {
    return Pieces(OnHost, Purpose::sum, 1, length, false).count();
  }
  template <class T>
  static bool has_adjacent_members(const Matrices<T>& matrices, std::int64_t batch) {
    return batch > 1 && matrices.member_stride < matrices.row_stride;
  }

  std::int64_t sums_ = 0;
  std::int64_t norms_ = 0;
};

/// Members without columns have no values, and the identity for their full factor.
template <class Exec, class Scalar>
struct EmptySchedule {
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

}  // namespace lacuna::detail::singular
