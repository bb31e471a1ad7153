#pragma once

// Patterns that are made from another's entries, by dropping some or by putting more in between.

#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/rows/either.hpp>
#include <lacuna/detail/rows/find_entry.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/sparse/record_sources.hpp>

#include <cstdint>
#include <cstring>

namespace lacuna::detail {

template <class Ordinal, class Offset, class MemorySpace>
struct Derived {
  CsrPattern<Ordinal, Offset, MemorySpace> pattern;
  /// Entry `k` of `pattern` was entry `sources[k]`, or is new.
  Kokkos::View<Offset*, MemorySpace> sources;
};

template <class Offset>
inline constexpr auto new_entry = static_cast<Offset>(-1);

template <class A>
using SourcesOptionsFor = SourcesOptions<typename A::offset_type, typename A::memory_space>;

inline void require_square(const char* op, const Shape& shape, const char* remedy = "") {
  if (shape.rows() != shape.cols()) {
    throw ShapeError(message(op, "a is ", shape.to_string(), ", which is not square", remedy));
  }
}

/// A View of its own, or one that lasts only as long as `scratch` if that is not null.
template <class T, class Exec, class MemorySpace>
Kokkos::View<T*, MemorySpace> array_in(const Exec& exec, Scratch<Exec, MemorySpace>* scratch,
                                       const char* label, std::int64_t count) {
  if (!scratch) return allocate<T, MemorySpace>(exec, label, count);
  return Kokkos::View<T*, MemorySpace>(scratch->template take<T>(count), count);
}

// Dropping entries. A byte for each says whether it stays. Those become bits, and an entry's new
// place is a count of the bits before it.

inline constexpr int flags_in_word = 32;

template <class Exec, class MemorySpace>
bool* take_flags(const Exec& exec, Scratch<Exec, MemorySpace>& scratch, std::int64_t count) {
  const std::int64_t padded = (count / flags_in_word + 1) * flags_in_word;
  bool* const flags = scratch.template take<bool>(padded);
  fill(exec, "lacuna::select::pad", flags + count, padded - count, false);
  return flags;
}

template <class Offset>
struct FlagRanks {
  /// How many of the entries before this one stay.
  KOKKOS_FUNCTION Offset operator()(std::int64_t entry) const {
    const auto at = static_cast<std::uint64_t>(entry);
    const std::uint32_t below = (1U << at % flags_in_word) - 1;
    return before[at / flags_in_word] +
           static_cast<Offset>(count_bits(words[at / flags_in_word] & below));
  }

  std::uint32_t* words;
  Offset* before;
};

template <class Offset>
struct PackFlags {
  KOKKOS_FUNCTION void operator()(std::int64_t number) const {
    std::uint32_t word = 0;
    LACUNA_IMPL_UNROLL
    for (int part = 0; part < flags_in_word / 8; ++part) {
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, flags[number].items + 8 * part, 8);
      // The product lines the lowest bits of the bytes up in its highest byte.
      word |= static_cast<std::uint32_t>(bytes * 0x0102040810204080 >> 56) << 8 * part;
    }
    ranks.words[number] = word;
    ranks.before[number] = static_cast<Offset>(count_bits(word));
  }

  const Pack<bool, flags_in_word>* flags;
  FlagRanks<Offset> ranks;
};

template <class Offset>
struct RankOfOffset {
  KOKKOS_FUNCTION Offset operator()(std::int64_t row) const {
    return ranks(static_cast<std::int64_t>(offsets[row]));
  }
  FlagRanks<Offset> ranks;
  const Offset* offsets;
};

template <class Ordinal, class Offset>
struct MoveKept {
  struct Item {
    Ordinal column;
    Offset source;
    Offset place;
  };

  KOKKOS_FUNCTION Item operator()(std::int64_t k) const {
    return {old_columns[k], old_sources ? old_sources[k] : static_cast<Offset>(k),
            flags[k] ? ranks(k) : new_entry<Offset>};
  }
  KOKKOS_FUNCTION void operator()(std::int64_t /*k*/, const Item& item) const {
    if (item.place == new_entry<Offset>) return;
    columns[item.place] = item.column;
    sources[item.place] = item.source;
  }

  const bool* flags;
  FlagRanks<Offset> ranks;
  const Ordinal* old_columns;
  const Offset* old_sources;
  Ordinal* columns;
  Offset* sources;
};

/// A CPU would mispredict a branch on each flag.
template <class Ordinal, class Offset>
struct MoveKeptOfWord : MoveKept<Ordinal, Offset> {
  KOKKOS_FUNCTION void operator()(std::int64_t number) const {
    Offset place = this->ranks.before[number];
    for (std::uint32_t left = this->ranks.words[number]; left != 0; left &= left - 1, ++place) {
      const std::int64_t k = number * flags_in_word + lowest_bit(left);
      this->columns[place] = this->old_columns[k];
      this->sources[place] = this->old_sources ? this->old_sources[k] : static_cast<Offset>(k);
    }
  }
};

/// What of a result outlives the scratch.
enum class Lasting { nothing, pattern, everything };

/// The entries of `a` that have a flag, from take_flags. Their `old_sources` may be null, for their
/// own positions. The arrays that do not last go to `scratch`. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Derived<Ordinal, Offset, MemorySpace> select_entries(
    const Exec& exec, const char* op, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const bool* flags, const NonDeduced<Offset>* old_sources, Scratch<Exec, MemorySpace>& scratch,
    Lasting lasting, Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::select::entries";
  const std::int64_t words = a.nnz() / flags_in_word + 1;
  const std::int64_t rows = a.shape().stacked_rows();
  const FlagRanks<Offset> ranks{scratch.template take<std::uint32_t>(words),
                                scratch.template take<Offset>(words)};
  for_each_index(
      exec, label, words,
      PackFlags<Offset>{reinterpret_cast<const Pack<bool, flags_in_word>*>(flags), ranks},
      short_loop);
  exclusive_scan(exec, label, ranks.before, words, workspace);
  const auto offsets = allocate<Offset, MemorySpace>(exec, label, rows + 1);
  generate(exec, label, offsets.data(), rows + 1, RankOfOffset<Offset>{ranks, a.offsets().data()});
  const auto nnz = static_cast<std::int64_t>(read_back<MemorySpace>(exec, offsets.data() + rows));
  PatternFacts facts = PatternAccess::facts(a);
  facts.longest_row = longest_row(exec, offsets.data(), rows, workspace);

  const auto columns =
      array_in<Ordinal>(exec, lasting == Lasting::nothing ? &scratch : nullptr, label, nnz);
  const auto sources =
      array_in<Offset>(exec, lasting == Lasting::everything ? nullptr : &scratch, label, nnz);
  const MoveKept<Ordinal, Offset> move{flags,       ranks,          a.columns().data(),
                                       old_sources, columns.data(), sources.data()};
  if constexpr (runs_on_host<Exec>) {
    for_each_index(exec, label, words, MoveKeptOfWord<Ordinal, Offset>{move},
                   short_loop / flags_in_word);
  } else {
    map_indices(exec, label, a.nnz(), move, move);
  }
  return {PatternAccess::make(exec, op, a.shape(), offsets, columns, facts), sources};
}

// Adding entries.

template <class Offset>
struct SumOfOffsets {
  KOKKOS_FUNCTION Offset operator()(std::int64_t row) const { return a[row] + b[row]; }
  const Offset* a;
  const Offset* b;
};

/// An entry's new place is its old one plus the other pattern's entries before it.
template <class Ordinal, class Offset>
struct Interleave {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    const Ordinal column = own[entry.index];
    const std::int64_t place =
        entry.index + (is_sorted ? other.place(row, column) : other.begin(row + int{is_added}));
    columns[place] = column;
    sources[place] = !is_added       ? static_cast<Offset>(entry.index)
                     : added_sources ? added_sources[entry.index]
                                     : new_entry<Offset>;
  }

  const Ordinal* own;
  EntryFinder<Ordinal, Offset> other;
  bool is_added;
  bool is_sorted;
  const Offset* added_sources;
  Ordinal* columns;
  Offset* sources;
};

/// `added` is canonical, and has no place in common with `a`. Its entries are new if their sources
/// are null, and end their rows if `a` is not sorted. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Derived<Ordinal, Offset, MemorySpace> insert_entries(
    const Exec& exec, const char* op, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const CsrPattern<Ordinal, Offset, MemorySpace>& added, const NonDeduced<Offset>* added_sources,
    Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::insert::entries";
  const std::int64_t rows = a.shape().stacked_rows();
  const std::int64_t nnz = a.nnz() + added.nnz();
  require_fit<Offset>(op, "entries", nnz, "Offset");
  const auto sources = allocate<Offset, MemorySpace>(exec, label, nnz);
  if (added.nnz() == 0) {
    generate(exec, label, sources.data(), nnz, Position{});
    fence(exec, label);
    return {a, sources};
  }
  const auto offsets = allocate<Offset, MemorySpace>(exec, label, rows + 1);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, label, nnz);
  generate(exec, label, offsets.data(), rows + 1,
           SumOfOffsets<Offset>{a.offsets().data(), added.offsets().data()});
  for (const bool is_added : {false, true}) {
    const auto& own = is_added ? added : a;
    experimental::for_each_entry(
        exec, label, experimental::rows_of(own),
        Interleave<Ordinal, Offset>{own.columns().data(), entry_finder(is_added ? a : added),
                                    is_added, a.is_sorted(), added_sources, columns.data(),
                                    sources.data()});
  }
  PatternFacts facts = PatternAccess::facts(a);
  facts.longest_row = longest_row(exec, offsets.data(), rows, workspace);
  return {PatternAccess::make(exec, op, a.shape(), offsets, columns, facts), sources};
}

template <class Scalar, class Offset>
struct ReadFromSource {
  KOKKOS_FUNCTION Scalar operator()(std::int64_t i) const {
    const std::int64_t set = nnz.quotient(i);
    const Offset source = sources[i - set * nnz.divisor()];
    return source == new_entry<Offset> ? Scalar{}
                                       : values[set * old_nnz + static_cast<std::int64_t>(source)];
  }
  const Scalar* values;
  const Offset* sources;
  std::int64_t old_nnz;
  Divider nnz;
};

/// New entries are zero.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> with_values_of(
    const Exec& exec, const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& a,
    const Derived<Ordinal, Offset, MemorySpace>& derived) {
  constexpr const char* label = "lacuna::select::values";
  CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> result(exec, derived.pattern, a.sets());
  generate(exec, label, result.values().data(), extent_of(result.values()),
           ReadFromSource<Scalar, Offset>{a.values().data(), derived.sources.data(), a.nnz(),
                                          Divider(result.nnz())});
  // The sources may be freed next.
  fence(exec, label);
  return result;
}

/// The result of an operator on `a`, which is a pattern or a matrix.
template <class Exec, class A, class Ordinal, class Offset, class MemorySpace, class Settings>
auto result_like(const Exec& exec, const A& a, const Derived<Ordinal, Offset, MemorySpace>& derived,
                 const Settings& options) {
  const auto record = options.template get<RecordSources<Offset, MemorySpace>>();
  if constexpr (has_values<A>) {
    using Input = CsrMatrix<const typename A::value_type, Ordinal, Offset, MemorySpace>;
    auto result = with_values_of(exec, Input(a), derived);
    record(derived.sources);
    return result;
  } else {
    fence(exec, "lacuna::select::free");
    record(derived.sources);
    return derived.pattern;
  }
}

#define LACUNA_IMPL_DERIVED_PATTERN(Ordinal, Offset)                                  \
  LACUNA_IMPL_ENTRY(select_entries<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(insert_entries<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_DERIVED_PATTERN)

#define LACUNA_IMPL_DERIVED_VALUES(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(with_values_of<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_DERIVED_VALUES)

}  // namespace lacuna::detail
