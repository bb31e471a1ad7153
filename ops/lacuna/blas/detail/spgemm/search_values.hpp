#pragma once

// The values of a product whose pattern is known: each term searches its row for its column.

#include <lacuna/blas/detail/spgemm/common.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/team/launch.hpp>
#include <lacuna/settings.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Scalar, class Ordinal, class Offset>
struct TermArrays {
  /// The entry of `c` that entry `k` of `b` adds to in a row.
  KOKKOS_FUNCTION std::int64_t place_for(std::int64_t row, std::int64_t k) const {
    return lower_bound(c.columns, c.begin(row), c.begin(row + 1), b.columns[k]);
  }
  /// Adds `factor` times entry `k` of `b` to a row.
  template <bool Atomic>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t row, Scalar factor, std::int64_t k) const {
    Scalar* const sum = c.values + place_for(row, k);
    if constexpr (Atomic) {
      add_atomically(sum, factor * b.values[k]);
    } else {
      *sum = multiply_add(factor, b.values[k], *sum);
    }
  }

  RawCsr<const Scalar, Ordinal, Offset> a;
  RawCsr<const Scalar, Ordinal, Offset> b;
  RawCsr<Scalar, Ordinal, Offset> c;
  const Link<Ordinal, Offset>* links;
  const std::int64_t* terms;
};

/// The same, where the long rows have wide sums of their own.
template <class Scalar, class Ordinal, class Offset>
struct WideTermArrays : TermArrays<Scalar, Ordinal, Offset> {
  template <bool Atomic>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t row, Scalar factor, std::int64_t k) const {
    const std::int64_t start = starts[row];
    if (start == starts[row + 1]) {
      return TermArrays<Scalar, Ordinal, Offset>::template add<Atomic>(row, factor, k);
    }
    WideSum<Scalar>* const sum = sums + (start + this->place_for(row, k) - this->c.begin(row));
    const auto term = static_cast<WideSum<Scalar>>(factor * this->b.values[k]);
    if constexpr (Atomic) {
      add_atomically(sum, term);
    } else {
      *sum += term;
    }
  }

  /// Rounds one of those sums into `c`.
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry sum) const {
    this->c.values[this->c.begin(row) + sum.index - starts[row]] =
        static_cast<Scalar>(sums[sum.index]);
  }

  const std::int64_t* starts;
  WideSum<Scalar>* sums;
};

template <class Arrays>
struct AddTermAtomically {
  KOKKOS_FUNCTION void operator()(std::int64_t entry, experimental::Entry term) const {
    const auto link = in.links[entry];
    const std::int64_t k = static_cast<std::int64_t>(link.b_begin) + term.index - in.terms[entry];
    in.template add<true>(link.row, in.a.values[entry], k);
  }
  Arrays in;
};

/// A group of lanes takes a row's entries in order. The columns of a row of `b` differ, so the
/// lanes never meet.
template <class Exec, class Arrays>
struct AddTermsInOrder {
  static constexpr int team_threads = runs_on_host<Exec> ? 1 : device_team_size;

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& member) const {
    const std::int64_t groups = std::int64_t{member.league_size()} * member.team_size();
    const std::int64_t own =
        std::int64_t{member.league_rank()} * member.team_size() + member.team_rank();
    for (std::int64_t row = own; row < rows; row += groups) {
      for (std::int64_t entry = in.a.begin(row); entry < in.a.begin(row + 1); ++entry) {
        const auto first = static_cast<std::int64_t>(in.links[entry].b_begin);
        const auto value = in.a.values[entry];
        Kokkos::parallel_for(
            Kokkos::ThreadVectorRange(member, in.terms[entry + 1] - in.terms[entry]),
            [&](std::int64_t i) { in.template add<false>(row, value, first + i); });
      }
    }
  }
  Arrays in;
  std::int64_t rows;
};

template <class Exec, class Terms, class Arrays>
void add_terms(const Exec& exec, const char* label, const Terms& terms, const Arrays& arrays,
               std::int64_t rows, SumOrder order) {
  if (order != SumOrder::fixed) {
    return experimental::for_each_entry(exec, label, terms.by_entry,
                                        AddTermAtomically<Arrays>{arrays});
  }
  using Kernel = AddTermsInOrder<Exec, Arrays>;
  const int most_lane_bits = runs_on_host<Exec> ? 0 : bits_for(sure_lanes(exec));
  const int lanes =
      1 << min(bits_for(divide_up(terms.count(), terms.by_entry.rows())), most_lane_bits);
  const int groups = Kernel::team_threads / lanes;
  const auto teams = min<std::int64_t>(divide_up<std::int64_t>(rows, groups), max_value<int> / 2);
  for_each_team<TeamNeeds<Kernel::team_threads>>(
      exec, label, {static_cast<int>(teams), groups, lanes}, Kernel{arrays, rows});
}

template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void search_values(const Exec& exec, const ProductTerms<Ordinal, Offset, MemorySpace>& terms,
                   [[maybe_unused]] const LongRows<MemorySpace>& long_rows, const Input& a,
                   const Input& b, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
                   SumOrder order, Scratch<Exec, MemorySpace>& scratch) {
  using In = RawCsr<const Scalar, Ordinal, Offset>;
  constexpr const char* label = "lacuna::spgemm::values";
  const TermArrays<Scalar, Ordinal, Offset> arrays{In(a), In(b), RawCsr<Scalar, Ordinal, Offset>(c),
                                                   terms.links, terms.by_entry.offsets().data()};
  const std::int64_t rows = c.shape().stacked_rows();
  const std::int64_t long_sums = has_wide_sum<Scalar> ? long_rows.entries() : 0;
  [[maybe_unused]] auto* const sums = scratch.template take<WideSum<Scalar>>(long_sums);
  fill(exec, label, c.values().data(), c.nnz(), Scalar{});
  if constexpr (has_wide_sum<Scalar>) {
    if (long_sums > 0) {
      const WideTermArrays<Scalar, Ordinal, Offset> wide{arrays, long_rows.offsets().data(), sums};
      fill(exec, label, sums, long_sums, WideSum<Scalar>{});
      add_terms(exec, label, terms, wide, rows, order);
      return experimental::for_each_entry(exec, "lacuna::spgemm::long_rows", long_rows, wide);
    }
  }
  add_terms(exec, label, terms, arrays, rows, order);
}

}  // namespace lacuna::detail
