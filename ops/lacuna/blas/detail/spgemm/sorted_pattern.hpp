#pragma once

// The pattern of a product, found by sorting, a bounded number of rows' words at a time.

#include <lacuna/blas/detail/spgemm/column_words.hpp>
#include <lacuna/blas/detail/spgemm/single_words.hpp>
#include <lacuna/blas/detail/spgemm/terms.hpp>
#include <lacuna/blas/detail/spgemm/word_unions.hpp>
#include <lacuna/detail/rows/row_indices.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace lacuna::detail {

template <class Ordinal, class Offset>
struct CountWords {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t entry) const {
    if (entry == entries) return 0;
    const Offset* row = before + links[entry].b_begin;
    return static_cast<std::int64_t>(row[terms[entry + 1] - terms[entry]] - row[0]);
  }
  const Link<Ordinal, Offset>* links;
  const std::int64_t* terms;
  const Offset* before;
  std::int64_t entries;
};

/// The last boundary up to `last_row` and `last_item`, but at least one row on.
template <class Offset>
struct FindRowMark {
  KOKKOS_FUNCTION RowMark operator()(std::int64_t /*only*/) const {
    const std::int64_t row = partition_point(first_row + 1, last_row, [&](std::int64_t r) {
      return items[offsets[r + 1]] <= last_item;
    });
    return {row, static_cast<std::int64_t>(offsets[row]), items[offsets[row]]};
  }
  const Offset* offsets;
  const std::int64_t* items;
  std::int64_t first_row;
  std::int64_t last_row;
  std::int64_t last_item;
};

/// How many words are sorted at a time. Between the two, it is as many as the inputs, or the result
/// so far, have entries, so the scratch stays in proportion to those.
struct ChunkLimits {
  std::int64_t least = std::int64_t{1} << 22;
  std::int64_t most = std::int64_t{1} << 26;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
class SortedPattern {
  using Pattern = CsrPattern<Ordinal, Offset, MemorySpace>;
  using Columns = Kokkos::View<Ordinal*, MemorySpace>;

 public:
  SortedPattern(const Exec& exec, const Pattern& a, const Pattern& b,
                const ProductTerms<Ordinal, Offset, MemorySpace>& terms,
                Workspace<MemorySpace>* workspace, ChunkLimits limits = {})
      : exec_(exec),
        a_(a),
        b_(b),
        terms_(terms),
        workspace_(workspace),
        limits_(limits),
        scratch_(exec, workspace),
        words_(column_words(exec, b, scratch_, workspace)),
        word_bits_(bits_for(((b.shape().cols() - 1) >> word_shift) + 1)) {
    if (word_bits_ == 0) return;
    items_ = scratch_.template take<std::int64_t>(a.nnz() + 1);
    generate(exec, label, items_, a.nnz() + 1,
             CountWords<Ordinal, Offset>{terms.links.data(), terms.by_entry.offsets().data(),
                                         words_.before, a.nnz()});
    exclusive_scan(exec, label, items_, a.nnz() + 1, workspace);
  }

  /// The product's entries, found without storing them. Throws OverflowError.
  std::int64_t count() {
    const std::int64_t nnz = for_each_chunk([](const auto&... /*chunk*/) {});
    require_fit<Offset>("spgemm", "entries of the product", nnz, "Offset");
    return nnz;
  }

  /// Throws OverflowError or MemoryError.
  Pattern make(const Shape& shape) {
    const std::int64_t rows = shape.stacked_rows();
    // A result that may be too large is counted first. Any other is put together from pieces, which
    // saves sorting twice.
    const bool counted = terms_.count() > max_value<int>;
    Columns columns = counted ? allocate_columns(count()) : Columns();
    std::vector<Columns> pieces;
    const auto offsets = allocate<Offset, MemorySpace>(exec_, "lacuna::spgemm::offsets", rows + 1);
    const std::int64_t nnz = for_each_chunk(
        [&](const RowMark& begin, const RowMark& end, const auto& unions, std::int64_t base) {
          using Key = std::decay_t<decltype(*unions.keys)>;
          Ordinal* to = counted ? columns.data() + base
                                : pieces.emplace_back(allocate_columns(unions.nnz)).data();
          generate(exec_, label, offsets.data() + begin.row, end.row - begin.row + 1,
                   UnionRowOffset<Key>{unions, base});
          write_union_columns(exec_, unions, to);
        });
    if (!counted) columns = concatenate(pieces, nnz);
    return PatternAccess::make(exec_, "spgemm", shape, offsets, columns,
                               {true, true, longest_row(exec_, offsets.data(), rows, workspace_)});
  }

 private:
  static constexpr const char* label = "lacuna::spgemm::pattern";

  /// Calls `visit(begin, end, unions, entries before them)`, and returns the entries in all.
  template <class Visit>
  std::int64_t for_each_chunk(const Visit& visit) {
    const std::int64_t rows = a_.shape().stacked_rows();
    if (word_bits_ == 0) {
      Scratch scratch(exec_, workspace_);
      const auto unions = unite_single_words(exec_, a_, terms_, words_, scratch, workspace_);
      visit(RowMark{0, 0, 0}, RowMark{rows, a_.nnz(), 0}, unions, 0);
      return unions.nnz;
    }
    // Keys of 32 bits sort faster, if they leave room for enough rows at a time.
    constexpr std::int64_t enough_rows = 16384;
    const int key_bits = word_bits_ + bits_for(min(rows, enough_rows) + 1) <= 32 ? 32 : 62;
    const std::int64_t most_rows = (std::int64_t{1} << (key_bits - word_bits_)) - 1;
    std::int64_t nnz = 0;
    for (RowMark begin{0, 0, 0}; begin.row < rows;) {
      const std::int64_t size =
          std::clamp(max(a_.nnz() + b_.nnz(), nnz), limits_.least, limits_.most);
      generate(
          exec_, label, mark_, 1,
          FindRowMark<Offset>{a_.offsets().data(), items_, begin.row,
                              begin.row + min(rows - begin.row, most_rows), begin.item + size});
      const RowMark end = read_back<MemorySpace>(exec_, mark_);
      Scratch scratch(exec_, workspace_);
      const auto unite = [&](auto key) {
        const auto unions = unite_words<decltype(key)>(exec_, terms_.links.data(), items_, words_,
                                                       word_bits_, begin, end, scratch, workspace_);
        visit(begin, end, unions, nnz);
        nnz += unions.nnz;
      };
      const bool narrow = key_bits == 32 && end.item - begin.item < std::int64_t{1}
                                                                        << (32 - word_shift);
      narrow ? unite(std::uint32_t{}) : unite(std::uint64_t{});
      begin = end;
    }
    return nnz;
  }

  Columns allocate_columns(std::int64_t count) const {
    return allocate<Ordinal, MemorySpace>(exec_, "lacuna::spgemm::columns", count);
  }

  Columns concatenate(const std::vector<Columns>& pieces, std::int64_t nnz) const {
    if (pieces.size() == 1) return pieces.front();
    Columns whole = allocate_columns(nnz);
    Ordinal* to = whole.data();
    for (const Columns& piece : pieces) {
      copy(exec_, "lacuna::spgemm::columns", to, extent_of(piece), piece.data());
      to += piece.size();
    }
    return whole;
  }

  const Exec& exec_;
  const Pattern& a_;
  const Pattern& b_;
  const ProductTerms<Ordinal, Offset, MemorySpace>& terms_;
  Workspace<MemorySpace>* workspace_;
  ChunkLimits limits_;
  Scratch<Exec, MemorySpace> scratch_;
  ColumnWords<Ordinal, Offset> words_;
  int word_bits_;
  /// The words that are listed before each entry of `a`.
  std::int64_t* items_ = nullptr;
  RowMark* mark_ = scratch_.template take<RowMark>(1);
};

}  // namespace lacuna::detail
