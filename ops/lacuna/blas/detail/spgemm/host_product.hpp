#pragma once

// Gustavson's row-by-row product on CPU threads, each with a dense row of its own.

#include <lacuna/blas/detail/spgemm/bit_rows.hpp>
#include <lacuna/blas/detail/spgemm/column_set.hpp>
#include <lacuna/blas/detail/spgemm/column_words.hpp>
#include <lacuna/blas/detail/spgemm/long_columns.hpp>
#include <lacuna/blas/detail/spgemm/search_values.hpp>
#include <lacuna/blas/detail/spgemm/terms.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/row_indices.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

namespace lacuna::detail {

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
    const auto per_turn = std::clamp<std::int64_t>(rows / (512 * workers_), 1, 1024);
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

}  // namespace lacuna::detail
