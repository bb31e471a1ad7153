#pragma once

// Softmax as it is usually written: one thread, or one vector of lanes, for each row.

#include <harness/types.hpp>

#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/launch.hpp>

#include <cstdint>

namespace lacuna::bench {

struct SoftmaxByRow {
  using Policy = Kokkos::TeamPolicy<Exec>;

  SoftmaxByRow(const Matrix& input, const Matrix& output)
      : offsets(input.pattern().offsets().data()),
        x(input.values().data()),
        y(output.values().data()),
        rows(input.shape().stacked_rows()) {}

  /// TensorFlow's method.
  void thread_per_row() const {
    detail::for_each_index(Exec(), "bench::thread_per_row", rows, *this);
  }

  void vector_per_row(int vector_length) const {
    const int team_size = on_gpu ? 256 / vector_length : 1;
    const auto teams = static_cast<int>(detail::divide_up<std::int64_t>(rows, team_size));
    Kokkos::parallel_for("bench::vector_per_row", Policy(Exec(), teams, team_size, vector_length),
                         *this);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    const int begin = offsets[row];
    const int end = offsets[row + 1];
    float max = detail::lowest<float>;
    for (int k = begin; k < end; ++k) max = detail::max(max, x[k]);
    float sum = 0;
    for (int k = begin; k < end; ++k) sum += y[k] = detail::math::exp(x[k] - max);
    for (int k = begin; k < end; ++k) y[k] /= sum;
  }

  KOKKOS_FUNCTION void operator()(const Policy::member_type& team) const {
    const std::int64_t row = std::int64_t{team.league_rank()} * team.team_size() + team.team_rank();
    if (row >= rows) return;
    const auto entries = Kokkos::ThreadVectorRange(team, offsets[row], offsets[row + 1]);
    float max = 0;
    Kokkos::parallel_reduce(
        entries, [&](int k, float& partial) { partial = detail::max(partial, x[k]); },
        Kokkos::Max<float>(max));
    float sum = 0;
    Kokkos::parallel_reduce(
        entries, [&](int k, float& partial) { partial += y[k] = detail::math::exp(x[k] - max); },
        sum);
    Kokkos::parallel_for(entries, [&](int k) { y[k] /= sum; });
  }

  const int* offsets;
  const float* x;
  float* y;
  std::int64_t rows;
};

}  // namespace lacuna::bench
