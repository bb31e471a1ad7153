#pragma once

// The values of a product whose pattern is known: each term searches its row for its column.

#include <lacuna/blas/detail/spgemm/terms.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/detail/search.hpp>
#include <lacuna/detail/sort_buffers.hpp>
#include <lacuna/settings.hpp>

#include <cstdint>

namespace lacuna::detail {

/// A matrix's arrays, for a kernel.
template <class Scalar, class Ordinal, class Offset>
struct RawCsr {
  template <class Matrix>
  explicit RawCsr(const Matrix& matrix)
      : offsets(matrix.pattern().offsets().data()),
        columns(matrix.pattern().columns().data()),
        values(matrix.values().data()) {}

  KOKKOS_FUNCTION std::int64_t begin(std::int64_t row) const {
    return static_cast<std::int64_t>(offsets[row]);
  }

  const Offset* offsets;
  const Ordinal* columns;
  Scalar* values;
};

template <class Scalar, class Ordinal, class Offset>
struct TermArrays {
  /// The value of `c` that entry `k` of `b` adds to in a row.
  KOKKOS_FUNCTION Scalar* sum_for(std::int64_t row, std::int64_t k) const {
    return c.values + lower_bound(c.columns, c.begin(row), c.begin(row + 1), b.columns[k]);
  }
  RawCsr<const Scalar, Ordinal, Offset> a;
  RawCsr<const Scalar, Ordinal, Offset> b;
  RawCsr<Scalar, Ordinal, Offset> c;
  const Link<Ordinal, Offset>* links;
  const std::int64_t* terms;
};

template <class Arrays>
struct AddTermAtomically {
  KOKKOS_FUNCTION void operator()(std::int64_t entry, experimental::Entry term) const {
    const auto link = in.links[entry];
    const std::int64_t k = static_cast<std::int64_t>(link.b_begin) + term.index - in.terms[entry];
    add_atomically(in.sum_for(link.row, k), in.a.values[entry] * in.b.values[k]);
  }
  Arrays in;
};

/// A group of lanes takes a row's entries in order. The columns of a row of `b` differ, so the
/// lanes never meet.
template <class Exec, class Arrays>
struct AddTermsInOrder {
  static constexpr int team_threads = runs_on_host<Exec> ? 1 : device_team_size;
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<team_threads>>;

  KOKKOS_FUNCTION void operator()(const typename Policy::member_type& member) const {
    const std::int64_t groups = std::int64_t{member.league_size()} * member.team_size();
    const std::int64_t own =
        std::int64_t{member.league_rank()} * member.team_size() + member.team_rank();
    for (std::int64_t row = own; row < rows; row += groups) {
      for (std::int64_t entry = in.a.begin(row); entry < in.a.begin(row + 1); ++entry) {
        const auto first = static_cast<std::int64_t>(in.links[entry].b_begin);
        const auto value = in.a.values[entry];
        Kokkos::parallel_for(
            Kokkos::ThreadVectorRange(member, in.terms[entry + 1] - in.terms[entry]),
            [&](std::int64_t i) {
              auto* sum = in.sum_for(row, first + i);
              *sum = multiply_add(value, in.b.values[first + i], *sum);
            });
      }
    }
  }
  Arrays in;
  std::int64_t rows;
};

template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void search_values(const Exec& exec, const ProductTerms<Ordinal, Offset, MemorySpace>& terms,
                   const Input& a, const Input& b,
                   const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c, SumOrder order) {
  using Arrays = TermArrays<Scalar, Ordinal, Offset>;
  using In = RawCsr<const Scalar, Ordinal, Offset>;
  constexpr const char* label = "lacuna::spgemm::values";
  const Arrays arrays{In(a), In(b), RawCsr<Scalar, Ordinal, Offset>(c), terms.links.data(),
                      terms.by_entry.offsets().data()};
  fill(exec, label, c.values().data(), c.nnz(), Scalar{});
  if (order != SumOrder::fixed) {
    return experimental::for_each_entry(exec, label, terms.by_entry,
                                        AddTermAtomically<Arrays>{arrays});
  }
  using Kernel = AddTermsInOrder<Exec, Arrays>;
  constexpr int most_lane_bits = runs_on_host<Exec> ? 0 : 5;
  const int lanes = 1 << smaller(bits_for(divide_up(terms.count(), a.nnz())), most_lane_bits);
  const int groups = Kernel::team_threads / lanes;
  const std::int64_t rows = c.shape().stacked_rows();
  const auto teams = smaller<std::int64_t>(divide_up<std::int64_t>(rows, groups), highest<int> / 2);
  for_each_team(label, typename Kernel::Policy(exec, static_cast<int>(teams), groups, lanes),
                Kernel{arrays, rows});
}

}  // namespace lacuna::detail
