#pragma once

// The columns of a product that has at most a word of them: each row is the union of the rows of
// `b` that it uses, so nothing is listed or sorted.

#include <lacuna/blas/detail/spgemm/word_unions.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

struct UniteBits {
  using value_type = std::uint32_t;
  KOKKOS_FUNCTION static value_type identity() { return 0; }
  KOKKOS_FUNCTION static value_type join(value_type a, value_type b) { return a | b; }
};

template <class Ordinal, class Offset>
struct ReadOnlyWord {
  KOKKOS_FUNCTION std::uint32_t operator()(experimental::Entry entry) const {
    // An empty row of `b` reads some word too, which spares the loads a branch.
    const bool is_empty = terms[entry.index + 1] == terms[entry.index];
    const Offset begin = links[entry.index].b_begin;
    const std::uint32_t bits = b.words[b.before[is_empty ? Offset{0} : begin]].bits;
    return is_empty ? 0 : bits;
  }
  const Link<Ordinal, Offset>* links;
  const std::int64_t* terms;
  ColumnWords<Ordinal, Offset> b;
};

struct WriteOnlyWord {
  KOKKOS_FUNCTION void operator()(int /*set*/, std::int64_t row, std::uint32_t bits) const {
    masks[row] = bits;
    counts[row] = count_bits(bits);
  }
  std::uint32_t* masks;
  std::uint64_t* counts;
};

/// A word for each row of `a`, in `scratch`. `b` must have entries. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
WordUnions<std::uint64_t> unite_single_words(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const ProductTerms<Ordinal, Offset, MemorySpace>& terms, const ColumnWords<Ordinal, Offset>& b,
    Scratch<Exec, MemorySpace>& scratch, Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::spgemm::unite";
  const std::int64_t rows = a.shape().stacked_rows();
  auto* const masks = scratch.template take<std::uint32_t>(rows);
  auto* const starts = scratch.template take<std::uint64_t>(rows + 1);
  fill(exec, label, starts + rows, 1, std::uint64_t{0});
  experimental::reduce_rows(
      exec, label, experimental::rows_of(a),
      ReadOnlyWord<Ordinal, Offset>{terms.links.data(), terms.by_entry.offsets().data(), b},
      UniteBits{}, WriteOnlyWord{masks, starts}, workspace);
  exclusive_scan(exec, label, starts, rows + 1, workspace);
  const auto nnz = static_cast<std::int64_t>(read_back<MemorySpace>(exec, starts + rows));
  return {nullptr, masks, starts, rows, 0, nnz};
}

}  // namespace lacuna::detail
