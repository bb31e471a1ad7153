#pragma once

// A file's entries in a CPU's memory. Nobody else has their arrays, so unlike to_csr the way to CSR
// may work in place, and frees each array as soon as it can.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/io/detail/host.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace lacuna::detail {

template <class Scalar, class Ordinal>
struct HostEntries {
  template <class T>
  using Array = Kokkos::View<T*, Kokkos::HostSpace>;
  static constexpr const char* label = "lacuna::read::entries";

  /// Canonical, with duplicates summed in the file's order. Uses up the arrays.
  template <class Offset, class Exec>
  CsrMatrix<Scalar, Ordinal, Offset, Kokkos::HostSpace> into_csr(const Exec& exec,
                                                                 const Shape& shape) {
    const std::int64_t row_count = shape.stacked_rows();
    const auto offsets = allocate_on_host<Offset>("lacuna::read::offsets", row_count + 1);
    if (std::is_sorted(rows.data(), rows.data() + count)) {
      write_row_offsets(exec, rows.data(), count, offsets.data(), row_count);
      fence(exec, label);
    } else {
      group_by_row(offsets.data(), row_count);
    }
    rows = {};
    if (sort_each_row(offsets.data(), row_count)) close_gaps(offsets.data(), row_count);
    trim(columns);
    trim(values);
    Workspace<Kokkos::HostSpace>* const no_workspace = nullptr;
    return {PatternAccess::make(
                exec, "read_csr", shape, offsets, columns,
                {true, true, longest_row(exec, offsets.data(), row_count, no_workspace)}),
            values};
  }

  /// A stable counting sort, in which each part of the entries has a cursor into every row.
  template <class Offset>
  void group_by_row(Offset* offsets, std::int64_t row_count) {
    // The cursors stay a small share of the memory.
    const auto parts = std::clamp<std::int64_t>(count / row_count / 4, 1,
                                                Kokkos::DefaultHostExecutionSpace().concurrency());
    const auto all_cursors = allocate_on_host<Offset>(label, parts * row_count);
    const auto for_each_part = [&](const auto& visit) {
      host_parallel_for<>(parts, [&](std::size_t number) {
        const auto part = static_cast<std::int64_t>(number);
        visit(all_cursors.data() + part * row_count, rows.data(), count * part / parts,
              count * (part + 1) / parts);
      });
    };
    for_each_part([&](Offset* cursors, const Ordinal* row, std::int64_t begin, std::int64_t end) {
      std::fill_n(cursors, row_count, 0);
      for (std::int64_t k = begin; k < end; ++k) ++cursors[row[k]];
    });
    Offset total = offsets[0] = 0;
    for (std::int64_t row = 0; row < row_count; offsets[++row] = total) {
      for (std::int64_t part = 0; part < parts; ++part) {
        total += std::exchange(all_cursors(part * row_count + row), total);
      }
    }

    // One array after the other, the first forwards and the second back.
    const auto deal = [&](auto& array, bool forwards) {
      using T = typename std::decay_t<decltype(array)>::value_type;
      const auto dealt = allocate_on_host<T>(array.label().c_str(), count);
      for_each_part([&](Offset* cursors, const Ordinal* row, std::int64_t begin, std::int64_t end) {
        const auto entry = [=](std::int64_t i) { return forwards ? i : begin + end - 1 - i; };
        const auto claim = [=](std::int64_t i) {
          Offset& cursor = cursors[row[entry(i)]];
          return forwards ? cursor++ : --cursor;
        };
        scatter_loop(begin, end, claim,
                     [=, from = array.data(), to = dealt.data()](std::int64_t i, Offset place) {
                       to[place] = from[entry(i)];
                     });
      });
      array = dealt;
    };
    deal(columns, true);
    deal(values, false);
  }

  /// Returns whether any row had duplicates. Those leave `gap` in the columns at its end.
  template <class Offset>
  bool sort_each_row(const Offset* offsets, std::int64_t row_count) const {
    using Sum = std::conditional_t<std::is_integral_v<Scalar>, Scalar, WideSum<Scalar>>;
    std::atomic<bool> has_gaps{false};
    const auto sort_rows = [&](std::int64_t first_row, std::int64_t size) {
      std::vector<std::pair<Ordinal, Offset>> order;
      std::vector<Scalar> given;
      for (std::int64_t row = first_row; row < first_row + size; ++row) {
        Ordinal* const own = columns.data() + offsets[row];
        Scalar* const sums = values.data() + offsets[row];
        const Offset length = offsets[row + 1] - offsets[row];
        if (std::adjacent_find(own, own + length, std::greater_equal<>()) == own + length) continue;
        order.clear();
        for (Offset k = 0; k < length; ++k) order.emplace_back(own[k], k);
        std::sort(order.begin(), order.end());
        given.assign(sums, sums + length);
        Offset kept = 0;
        for (Offset k = 0; k < length; ++kept) {
          own[kept] = order[k].first;
          auto sum = static_cast<Sum>(given[order[k].second]);
          for (++k; k < length && order[k].first == own[kept]; ++k)
            sum += static_cast<Sum>(given[order[k].second]);
          sums[kept] = static_cast<Scalar>(sum);
        }
        std::fill(own + kept, own + length, gap);
        if (kept < length) has_gaps = true;
      }
    };
    with_memory_errors("read_csr",
                       [&] { for_each_share(host_parallel_for<>, row_count, sort_rows); });
    return has_gaps;
  }

  template <class Offset>
  void close_gaps(Offset* offsets, std::int64_t row_count) {
    count = 0;
    Offset k = 0;
    for (std::int64_t row = 1; row <= row_count; offsets[row++] = static_cast<Offset>(count)) {
      for (; k < offsets[row]; ++k) {
        if (columns(k) == gap) continue;
        columns(count) = columns(k);
        values(count++) = values(k);
      }
    }
  }

  /// To `count` elements, in a copy if that frees much.
  template <class T>
  void trim(Array<T>& array) const {
    const Array<T> whole = array;
    if (count < extent_of(whole) - extent_of(whole) / 8) {
      array = allocate_on_host<T>(whole.label().c_str(), count);
      std::copy_n(whole.data(), count, array.data());
    } else {
      array = Kokkos::subview(whole, std::pair<std::int64_t, std::int64_t>(0, count));
    }
  }

  /// No column has this number, since their count fits too.
  static constexpr Ordinal gap = max_value<Ordinal>;

  /// The first `count` of each are in use.
  Array<Ordinal> rows;
  Array<Ordinal> columns;
  Array<Scalar> values;
  std::int64_t count;
};

}  // namespace lacuna::detail
