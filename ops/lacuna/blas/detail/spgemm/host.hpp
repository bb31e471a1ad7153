#pragma once

// Gustavson's row-by-row product on CPU threads, each with a dense row of its own.

#include <lacuna/blas/detail/spgemm/common.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/row_indices.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

/// A set of columns that gives them back in order without a sort. It is a bitmap and a list of its
/// words that are in use. To order those, they go into a second bitmap, and its words into a third.
class ColumnSet {
 public:
  static std::int64_t words_for(std::int64_t cols) { return bitmap_words(cols) + count(cols, 1); }

  /// Empty, in `words_for(cols)` words.
  ColumnSet(std::uint64_t* memory, std::int64_t cols)
      : leaves_(memory),
        branches_(leaves_ + count(cols, 1)),
        roots_(branches_ + count(cols, 2)),
        root_count_(count(cols, 3)),
        used_(memory + bitmap_words(cols)),
        used_end_(used_) {
    std::fill_n(memory, bitmap_words(cols), 0);
  }

  /// Adds the columns `64 * word + i` for each bit `i`.
  void insert(std::uint64_t word, std::uint64_t bits) {
    const std::uint64_t old = leaves_[word];
    leaves_[word] = old | bits;
    if (old == 0) *used_end_++ = word;
  }

  /// drain, in any order.
  template <class Visit>
  void drain_unordered(const Visit& visit) {
    drain_list([&](std::uint64_t word) { visit(word, std::exchange(leaves_[word], 0)); });
  }

  /// Calls `visit(word, bits)` in ascending order, and leaves the set empty.
  template <class Visit>
  void drain(const Visit& visit) {
    drain_list([&](std::uint64_t word) {
      branches_[word >> 6] |= bit(word);
      roots_[word >> 12] |= bit(word >> 6);
    });
    for (std::int64_t root = 0; root < root_count_; ++root) {
      for_each_bit(root, std::exchange(roots_[root], 0), [&](std::int64_t branch) {
        for_each_bit(branch, std::exchange(branches_[branch], 0),
                     [&](std::int64_t leaf) { visit(leaf, std::exchange(leaves_[leaf], 0)); });
      });
    }
  }

  static std::uint64_t bit(std::uint64_t index) { return std::uint64_t{1} << (index & 63); }

  template <class Visit>
  static void for_each_bit(std::int64_t word, std::uint64_t bits, const Visit& visit) {
    for (; bits != 0; bits &= bits - 1) visit(64 * word + lowest_bit(bits));
  }

 private:
  static std::int64_t count(std::int64_t cols, int level) {
    return divide_up(cols, std::int64_t{1} << (6 * level));
  }

  static std::int64_t bitmap_words(std::int64_t cols) {
    return count(cols, 1) + count(cols, 2) + count(cols, 3);
  }

  template <class Visit>
  void drain_list(const Visit& visit) {
    std::for_each(used_, std::exchange(used_end_, used_), visit);
  }

  std::uint64_t* leaves_;
  std::uint64_t* branches_;
  std::uint64_t* roots_;
  std::int64_t root_count_;
  std::uint64_t* used_;
  std::uint64_t* used_end_;
};

// A pattern of few columns as a dense bitmap, in which a union of rows takes no branch.
// It makes a whole product 1.2 to 2.6 times as fast.

/// Bit `i` of a row's word `w` stands for column `64 * w + i`.
struct BitRows {
  const std::uint64_t* row(std::int64_t stacked_row) const { return data + stacked_row * words; }

  const std::uint64_t* data;
  std::int64_t words;
};

/// The union of the rows `[begin, end)`, read as a ColumnSet is.
template <class Ordinal>
struct BitUnion {
  template <class Visit>
  void drain(const Visit& visit) const {
    // A cache line at a time.
    constexpr std::int64_t block = 8;
    if (begin == end) return;
    std::int64_t first = 0;
    for (; first + block <= rows.words; first += block) drain_block<block>(first, visit);
    for (; first < rows.words; ++first) drain_block<1>(first, visit);
  }

  template <class Visit>
  void drain_unordered(const Visit& visit) const {
    drain(visit);
  }

  template <int Words, class Visit>
  void drain_block(std::int64_t first, const Visit& visit) const {
    std::uint64_t bits[Words] = {};
    for (const Ordinal* number = begin; number < end; ++number) {
      const std::uint64_t* const row = rows.row(static_cast<std::int64_t>(*number)) + first;
      for (int word = 0; word < Words; ++word) bits[word] |= row[word];
    }
    for (int word = 0; word < Words; ++word) visit(first + word, bits[word]);
  }

  BitRows rows;
  const Ordinal* begin;
  const Ordinal* end;
};

template <class Pattern>
std::int64_t words_per_row(const Pattern& pattern) {
  return divide_up<std::int64_t>(pattern.shape().cols(), 64);
}

/// Whether they would take about the memory of its offsets and columns, or less.
template <class Pattern>
bool suits_bit_rows(const Pattern& pattern) {
  return words_per_row(pattern) <= 1 + pattern.nnz() / pattern.shape().stacked_rows() / 2;
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
BitRows bit_rows(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                 Scratch<Exec, MemorySpace>& scratch) {
  const std::int64_t rows = pattern.shape().stacked_rows();
  const std::int64_t words = words_per_row(pattern);
  const Offset* offsets = pattern.offsets().data();
  const Ordinal* columns = pattern.columns().data();
  auto* data = scratch.template take<std::uint64_t>(rows * words);
  for_each_index(exec, "lacuna::spgemm::words", rows, [=](std::int64_t row) {
    std::uint64_t* const own = data + row * words;
    std::fill_n(own, words, 0);
    for (Offset k = offsets[row], end = offsets[row + 1]; k < end; ++k) {
      own[columns[k] >> 6] |= std::uint64_t{1} << (columns[k] & 63);
    }
  });
  return {data, words};
}

// On a CPU, a sum of a product is long only where a long row of `a` meets a long column of `b`.
// Those columns are few, so the row is set aside in them from time to time, and is otherwise plain.

/// None unless `a` has a long row.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Kokkos::View<Ordinal*, MemorySpace> find_long_columns(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const CsrPattern<Ordinal, Offset, MemorySpace>& b, Workspace<MemorySpace>* workspace) {
  if (!may_have_long_rows(a) || longest_row(exec, a.offsets().data(), a.shape().stacked_rows(),
                                            workspace) <= longest_plain_sum) {
    return {};
  }
  constexpr const char* label = "lacuna::spgemm::long_columns";
  const std::int64_t cols = b.shape().cols();
  // Each part has counts of its own: a histogram's atomics would cost a tenth of a whole product.
  const auto parts = std::clamp<std::int64_t>(b.nnz() / cols, 1, exec.concurrency());
  const std::int64_t share = divide_up(b.nnz(), parts);
  const auto capped = [](std::int64_t count) {
    return static_cast<std::uint16_t>(min(count, longest_plain_sum + 1));
  };
  Scratch scratch(exec, workspace);
  auto* const counts = scratch.template take<std::uint16_t>(parts * cols);
  for_each_index(exec, label, parts, [&, entries = b.columns().data()](std::int64_t part) {
    std::uint16_t* const own = counts + part * cols;
    std::fill_n(own, cols, 0);
    const std::int64_t end = min((part + 1) * share, b.nnz());
    for (std::int64_t k = part * share; k < end; ++k) own[entries[k]] = capped(own[entries[k]] + 1);
  });
  const auto add_parts = [&](std::int64_t column) {
    std::int64_t count = 0;
    for (std::int64_t part = 0; part < parts; ++part) count += counts[part * cols + column];
    counts[column] = capped(count);
  };
  for_each_index(exec, label, cols, add_parts, short_loop);

  const auto is_long = [](std::int64_t count) { return count > longest_plain_sum; };
  auto columns =
      allocate<Ordinal, MemorySpace>(exec, label, std::count_if(counts, counts + cols, is_long));
  for (std::int64_t column = 0, found = 0; found < extent_of(columns); ++column) {
    if (is_long(counts[column])) columns.data()[found++] = static_cast<Ordinal>(column);
  }
  return columns;
}

/// A wide total for each long column of the dense row `sums`.
template <class Scalar, class Ordinal>
struct ColumnTotals {
  void start() const {
    std::fill_n(totals, count, WideSum<Scalar>{});
    for (std::int64_t k = 0; k < count; ++k) sums[columns[k]] = {};
  }
  void set_aside() const {
    for (std::int64_t k = 0; k < count; ++k) {
      totals[k] += static_cast<WideSum<Scalar>>(std::exchange(sums[columns[k]], Scalar{}));
    }
  }
  void finish() const {
    set_aside();
    for (std::int64_t k = 0; k < count; ++k) sums[columns[k]] = static_cast<Scalar>(totals[k]);
  }

  const Ordinal* columns;
  std::int64_t count;
  Scalar* sums;
  WideSum<Scalar>* totals;
};

// The product itself.

/// How many dense rows the inputs justify: none if `b` is nearly all empty columns.
template <class Pattern>
std::int64_t affordable_dense_rows(const Pattern& a, const Pattern& b) {
  constexpr std::int64_t always = std::int64_t{1} << 24;
  constexpr std::int64_t per_entry = 16;
  return (always + per_entry * (a.nnz() + b.nnz())) / b.shape().cols();
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
class HostProduct {
  using Pattern = CsrPattern<Ordinal, Offset, MemorySpace>;

 public:
  HostProduct(const Exec& exec, const Pattern& a, const Pattern& b,
              Workspace<MemorySpace>* workspace)
      : exec_(exec),
        a_(a),
        b_(b),
        workspace_(workspace),
        workers_(std::clamp<std::int64_t>(affordable_dense_rows(a, b), 1, exec.concurrency())) {}

  /// Counts first. Throws OverflowError or MemoryError.
  Pattern pattern(const Shape& shape) const {
    Scratch scratch(exec_, workspace_);
    if (suits_bit_rows(b_)) return pattern_from(shape, bit_rows(exec_, b_, scratch));
    const auto all = column_words(exec_, b_, scratch, workspace_);
    const std::int64_t count = b_.shape().stacked_rows() + 1;
    auto* starts = scratch.template take<Offset>(count);
    generate(exec_, "lacuna::spgemm::words", starts, count,
             [before = all.before, offsets = b_.offsets().data()](std::int64_t row) {
               return before[offsets[row]];
             });
    return pattern_from(shape, WordRows{all.words, starts});
  }

  template <class Scalar>
  void values(const Scalar* a_values, const Scalar* b_values,
              const Kokkos::View<Ordinal*, MemorySpace>& long_columns,
              const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& result) const {
    const std::int64_t pitch = b_.shape().cols() + std::int64_t{cache_line};
    const Ordinal* b_columns = b_.columns().data();
    const RawCsr<Scalar, Ordinal, Offset> c(result);
    Scratch scratch(exec_, workspace_);
    auto* dense_rows = scratch.template take<Scalar>(workers_ * pitch);
    const std::int64_t wide = has_wide_sum<Scalar> ? extent_of(long_columns) : 0;
    const std::int64_t wide_pitch = wide > 0 ? wide + std::int64_t{cache_line} : 0;
    auto* wide_rows = scratch.template take<WideSum<Scalar>>(workers_ * wide_pitch);
    const Offset* a_offsets = a_.offsets().data();
    // A row leaves zeros behind, so a dense row is cleared just once, unless it is too long for
    // that.
    const bool clears_once = workers_ * pitch <= result.nnz();
    share_rows("lacuna::spgemm::values", [&](std::int64_t worker) {
      Scalar* const sums = dense_rows + worker * pitch;
      if (clears_once) std::fill_n(sums, pitch, Scalar{});
      const ColumnTotals<Scalar, Ordinal> totals{long_columns.data(), wide, sums,
                                                 wide_rows + worker * wide_pitch};
      return [=, self = this](std::int64_t row) {
        const std::int64_t end = c.begin(row + 1);
        for (std::int64_t k = clears_once ? end : c.begin(row); k < end; ++k)
          sums[c.columns[k]] = {};
        const bool is_long = wide > 0 && is_long_row(a_offsets, row);
        if (is_long) totals.start();
        self->for_rows_of_b(
            row, self->b_.offsets().data(),
            [&](Offset k) {
              prefetch(b_columns + k);
              prefetch(b_values + k);
            },
            [&](std::int64_t entry, Offset first, Offset last) {
              if (is_long && entry % longest_plain_sum == 0) totals.set_aside();
              const Scalar value = a_values[entry];
              scatter_loop(
                  first, last, [=](std::int64_t k) { return sums + b_columns[k]; },
                  [=](std::int64_t k, Scalar* sum) {
                    *sum = multiply_add(value, b_values[k], *sum);
                  });
            });
        if (is_long) totals.finish();
        scatter_loop(
            c.begin(row), end, [=](std::int64_t k) { return sums + c.columns[k]; },
            [=](std::int64_t k, Scalar* sum) { c.values[k] = std::exchange(*sum, Scalar{}); });
      };
    });
  }

 private:
  /// The column words of `b`, row by row.
  struct WordRows {
    const ColumnWord<Ordinal>* words;
    const Offset* starts;
  };

  template <class Words>
  Pattern pattern_from(const Shape& shape, const Words& words) const {
    constexpr const char* label = "lacuna::spgemm::offsets";
    const std::int64_t rows = shape.stacked_rows();
    Scratch scratch(exec_, workspace_);
    auto* starts = scratch.template take<std::int64_t>(rows + 1);
    for_each_union("lacuna::spgemm::count", words, [&](std::int64_t row, auto& set) {
      std::int64_t count = 0;
      set.drain_unordered(
          [&](std::int64_t /*word*/, std::uint64_t bits) { count += __builtin_popcountll(bits); });
      starts[row] = count;
    });
    starts[rows] = 0;
    exclusive_scan(exec_, label, starts, rows + 1, workspace_);
    require_fit<Offset>("spgemm", "entries of the product", starts[rows], "Offset");

    const auto offsets = allocate<Offset, MemorySpace>(exec_, label, rows + 1);
    const auto columns =
        allocate<Ordinal, MemorySpace>(exec_, "lacuna::spgemm::columns", starts[rows]);
    copy(exec_, label, offsets.data(), rows + 1, starts);
    for_each_union("lacuna::spgemm::columns", words, [&](std::int64_t row, auto& set) {
      Ordinal* to = columns.data() + starts[row];
      set.drain([&](std::int64_t word, std::uint64_t bits) {
        ColumnSet::for_each_bit(word, bits,
                                [&](std::int64_t column) { *to++ = static_cast<Ordinal>(column); });
      });
    });
    return PatternAccess::make(exec_, "spgemm", shape, offsets, columns,
                               {true, true, longest_row(exec_, offsets.data(), rows, workspace_)});
  }

  std::int64_t set_pitch() const {
    return ColumnSet::words_for(b_.shape().cols()) + std::int64_t{cache_line};
  }

  /// Each worker calls `start(worker)` for its `visit(row)`, and takes rows until none is left.
  template <class Start>
  void share_rows(const char* label, const Start& start) const {
    const std::int64_t rows = a_.shape().stacked_rows();
    // Many turns for each, since a few rows may hold most of the work.
    // But a turn of few entries takes less time than claiming it.
    constexpr std::int64_t least_entries = 256;
    const std::int64_t least = min(least_entries * rows / a_.nnz(), rows / (16 * workers_));
    const auto per_turn = std::clamp<std::int64_t>(max(rows / (512 * workers_), least), 1, 1024);
    std::atomic<std::int64_t> next{0};
    for_each_index(exec_, label, workers_, [&](std::int64_t worker) {
      auto visit = start(worker);
      for (std::int64_t first = 0; (first = next.fetch_add(per_turn)) < rows;) {
        for (std::int64_t row = first; row < min(first + per_turn, rows); ++row) visit(row);
      }
    });
  }

  /// Calls `visit(entry, begin, end)` with the `offsets` of the row of `b` that each entry of a row
  /// multiplies, and `expect(begin)` some entries earlier.
  template <class Expect, class Visit>
  void for_rows_of_b(std::int64_t row, const Offset* offsets, const Expect& expect,
                     const Visit& visit) const {
    const Ordinal* columns = a_.columns().data();
    const std::int64_t last = a_.nnz() - 1;
    const Offset* b_offsets = offsets + a_rows_.quotient(row) * rows_per_member(b_);
    const auto end = static_cast<std::int64_t>(a_.offsets().data()[row + 1]);
    for (auto entry = static_cast<std::int64_t>(a_.offsets().data()[row]); entry < end; ++entry) {
      prefetch(b_offsets + columns[min(entry + prefetch_distance, last)]);
      expect(b_offsets[columns[min(entry + prefetch_distance / 2, last)]]);
      visit(entry, b_offsets[columns[entry]], b_offsets[columns[entry] + 1]);
    }
  }

  /// Calls `visit(row, set)`, which must drain the set, with each row's columns.
  template <class Visit>
  void for_each_union(const char* label, const WordRows& b, const Visit& visit) const {
    constexpr std::size_t expected_words = 2 * cache_line / sizeof(*b.words);
    Scratch scratch(exec_, workspace_);
    auto* sets = scratch.template take<std::uint64_t>(workers_ * set_pitch());
    share_rows(label, [&](std::int64_t worker) {
      return [&, set = ColumnSet(sets + worker * set_pitch(), b_.shape().cols())](
                 std::int64_t row) mutable {
        for_rows_of_b(
            row, b.starts, [&](Offset k) { prefetch(b.words + k, expected_words); },
            [&](std::int64_t /*entry*/, Offset first, Offset last) {
              for (const auto* word = b.words + first; word < b.words + last; ++word) {
                const auto index = static_cast<std::uint64_t>(word->index);
                set.insert(index >> 1, std::uint64_t{word->bits} << (32 * (index & 1)));
              }
            });
        visit(row, set);
      };
    });
  }

  template <class Visit>
  void for_each_union(const char* label, const BitRows& b, const Visit& visit) const {
    share_rows(label, [&](std::int64_t /*worker*/) {
      return [&, offsets = a_.offsets().data(), columns = a_.columns().data()](std::int64_t row) {
        const BitUnion<Ordinal> set{{b.row(a_rows_.quotient(row) * rows_per_member(b_)), b.words},
                                    columns + offsets[row],
                                    columns + offsets[row + 1]};
        visit(row, set);
      };
    });
  }

  const Exec& exec_;
  const Pattern& a_;
  const Pattern& b_;
  Workspace<MemorySpace>* workspace_;
  std::int64_t workers_;
  Divider a_rows_{a_.shape().rows()};
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
