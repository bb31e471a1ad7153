#pragma once

// The second step of both reductions: adds up what the parts have left in scratch memory.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/nn/detail/team_sums.hpp>

#include <cstdint>
#include <string>

namespace lacuna::detail::nn {

/// An array `[rows][outputs][run]`, to be summed over its first and last axes.
struct PartialShape {
  std::int64_t size() const { return rows * outputs * run; }

  std::int64_t rows;
  std::int64_t outputs;
  std::int64_t run;
};

template <class T>
struct PartialTerms {
  using Sum = Accumulator<T>;
  static constexpr int count = 1;
  /// The kernel is short, and its time is the latency of its rounds of loads.
  static constexpr int in_flight = 8;

  KOKKOS_FUNCTION void add(const Share& share, Sum (&sums)[1]) const {
    const std::int64_t own = share.output() * run.divisor();
    WideSum<Sum> total = 0;
    for (std::int64_t first = share.slot; first < share.end; first += in_flight * share.slots) {
      Sum terms[in_flight];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const std::int64_t item = first + k * share.slots;
        terms[k] = item < share.end ? partial_sums[own + item + run.quotient(item) * row_gap] : 0;
      }
      Sum sum = 0;
      LACUNA_IMPL_UNROLL
      for (const Sum term : terms) sum += term;
      total += sum;
    }
    sums[0] = static_cast<Sum>(total);
  }

  KOKKOS_FUNCTION void store(int /*part*/, std::int64_t output, int /*k*/, Sum total) const {
    result[places(output)[0]] = static_cast<T>(total);
  }

  /// Without a team, one thread adds all of an output's items.
  KOKKOS_FUNCTION void operator()(std::int64_t output) const {
    const std::int64_t length = run.divisor();
    const Sum* row = partial_sums + output * length;
    WideSum<Sum> sum = 0;
    for (std::int64_t done = 0; done < items; done += length) {
      if (done > 0) row += length + row_gap;
      for (std::int64_t k = 0; k < length; ++k) sum += row[k];
    }
    store(0, output, 0, static_cast<Sum>(sum));
  }

  const Sum* partial_sums;
  std::int64_t items;
  Divider run;
  std::int64_t row_gap;
  T* result;
  Walk<1> places;
};

/// The outputs are the elements of `result`, in row-major order. Without rows they are zero.
template <class Team, class Exec, class T>
void finish_sums(const Exec& exec, const char* label, const Accumulator<T>* partial_sums,
                 const PartialShape& shape, const Tensor<T>& result) {
  const std::int64_t items = shape.rows * shape.run;
  const PartialTerms<T> terms{partial_sums,       items,
                              Divider(shape.run), (shape.outputs - 1) * shape.run,
                              result.data,        Walk<1>({result.axes})};
  if constexpr (!is_host<Team>) {
    // Enough slots that each has one round of loads, if a team has that many.
    int lanes = Team::size;
    while (lanes > 1 && Team::size / lanes * terms.in_flight < items) lanes /= 2;
    sum_on_teams<Team>(exec, label, SumPlan(shape.outputs, items, Team::size, lanes), terms);
  } else if (items == 1 && result.axes.rank() == 1 && result.axes[0].stride == 1) {
    // The outputs may be nearly as many as the inputs, too many to find each one's place.
    copy(exec, label, result.data, shape.outputs, partial_sums);
  } else {
    for_each_index(exec, label, shape.outputs, terms);
  }
}

}  // namespace lacuna::detail::nn
