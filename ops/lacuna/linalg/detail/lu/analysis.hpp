#pragma once

// The analysis of a pattern, on the host: an order of elimination, its fill, and its Schedule.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/linalg/detail/lu/schedule.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <tuple>
#include <vector>

namespace lacuna::detail::solvers {

struct HostPattern {
  int rows() const { return static_cast<int>(offsets.size()) - 1; }

  std::vector<int> offsets;
  std::vector<int> columns;
};

/// Markowitz's rule on the diagonal, until the rest is better left to the dense block.
class Ordering {
 public:
  struct Pivot {
    int unknown;
    /// The later rows that have an entry in its column, and the later columns in its row.
    std::vector<int> below;
    std::vector<int> beside;
  };

  /// Without a shift, an unknown that lacks a diagonal entry waits until that is filled in.
  static std::vector<Pivot> leading_pivots(const HostPattern& pattern, bool is_shifted) {
    Ordering ordering(pattern, is_shifted);
    std::int64_t rounds = 0;
    while (ordering.take_round()) ++rounds;
    const std::int64_t sparse_cost = term_cost * ordering.terms_ + round_cost * rounds +
                                     check_cost * static_cast<std::int64_t>(pattern.columns.size());
    if (sparse_cost + dense_cost(ordering.left_) >= dense_cost(pattern.rows())) return {};
    return std::move(ordering.pivots_);
  }

 private:
  // In updates of the dense block: a term of a sum, the barriers of a round, and the residual and
  // refinement that fixed pivots bring with them, for each entry.
  static constexpr std::int64_t term_cost = 4;
  static constexpr std::int64_t round_cost = 600;
  static constexpr std::int64_t check_cost = 8;
  /// The last few unknowns would each take a round.
  static constexpr int least_block = 8;
  /// Keeps a schedule under 50 MB.
  static constexpr std::int64_t most_terms = 1 << 22;

  static std::int64_t dense_cost(std::int64_t size) { return size * size * size / 3; }

  Ordering(const HostPattern& pattern, bool is_shifted)
      : size_(pattern.rows()),
        left_(size_),
        filled_(std::size_t{1} * size_ * size_),
        in_row_(size_),
        in_column_(size_),
        is_left_(size_, true) {
    for (int row = 0; row < size_; ++row) {
      if (is_shifted) fill(row, row);
      for (int k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
        fill(row, pattern.columns[k]);
      }
    }
  }

  bool has(int row, int column) const { return filled_[row * size_ + column] != 0; }
  void fill(int row, int column) {
    if (std::exchange(filled_[row * size_ + column], 1) != 0) return;
    ++in_row_[row];
    ++in_column_[column];
  }
  std::int64_t cost_of(int k) const { return std::int64_t{in_row_[k] - 1} * (in_column_[k] - 1); }

  /// Takes pivots that cost up to eight times the best and do not touch each other, so that the
  /// threads of a group have work to share. Returns whether there were any.
  bool take_round() {
    std::vector<std::pair<std::int64_t, int>> candidates;
    for (int k = 0; k < size_; ++k) {
      if (is_left_[k] && has(k, k)) candidates.emplace_back(cost_of(k), k);
    }
    std::sort(candidates.begin(), candidates.end());
    const std::size_t before = pivots_.size();
    std::vector<bool> is_touched(size_);
    for (const auto& [cost, k] : candidates) {
      if (cost > 8 * candidates[0].first + 2 || left_ <= least_block ||
          term_cost * cost >= std::int64_t{left_} * left_ || terms_ + cost > most_terms) {
        break;
      }
      if (is_touched[k]) continue;
      eliminate(k);
      for (const int row : pivots_.back().below) is_touched[row] = true;
      for (const int column : pivots_.back().beside) is_touched[column] = true;
    }
    return pivots_.size() > before;
  }

  void eliminate(int k) {
    terms_ += cost_of(k);
    is_left_[k] = false;
    --left_;
    Pivot pivot{k, {}, {}};
    for (int other = 0; other < size_; ++other) {
      if (is_left_[other] && has(other, k)) pivot.below.push_back(other);
      if (is_left_[other] && has(k, other)) pivot.beside.push_back(other);
    }
    for (const int column : pivot.beside) --in_column_[column];
    for (const int row : pivot.below) {
      --in_row_[row];
      for (const int column : pivot.beside) fill(row, column);
    }
    pivots_.push_back(std::move(pivot));
  }

  int size_;
  int left_;
  std::vector<char> filled_;
  /// Entries among the unknowns that are left.
  std::vector<int> in_row_;
  std::vector<int> in_column_;
  std::vector<bool> is_left_;
  std::int64_t terms_ = 0;
  std::vector<Pivot> pivots_;
};

/// A Program that is being written.
class Draft {
 public:
  void add(int level, int target, int factor, std::vector<Term> terms) {
    sums_.push_back({level, target, factor, std::move(terms)});
  }
  void add_if_needed(int level, int target, int factor, std::vector<Term> terms) {
    if (factor != Sum::plain || !terms.empty()) add(level, target, factor, std::move(terms));
  }

  /// Sums of like length become neighbours, with the terms of `width` of them interleaved.
  /// `keep(vector)` returns a lasting copy.
  template <class Keep>
  Program finish(int width, const Keep& keep) {
    std::stable_sort(sums_.begin(), sums_.end(), [&](const Written& a, const Written& b) {
      // A CPU does better with the sums in the order of their slots.
      if (a.level != b.level || width == 1) return a.level < b.level;
      return a.terms.size() > b.terms.size();
    });
    std::vector<int> level_ends;
    std::vector<Sum> sums;
    std::vector<Term> terms;
    int first_term = 0;
    int lane = 0;
    for (const Written& sum : sums_) {
      if (lane == 0) {
        first_term = static_cast<int>(terms.size());
        terms.resize(terms.size() + width * sum.terms.size());
      }
      const auto count = static_cast<int>(sum.terms.size());
      for (int k = 0; k < count; ++k) terms[first_term + lane + k * width] = sum.terms[k];
      sums.push_back({sum.target, sum.factor, first_term + lane, count});
      const bool ends_level = sums.size() == sums_.size() || sums_[sums.size()].level != sum.level;
      if (ends_level) level_ends.push_back(static_cast<int>(sums.size()));
      lane = ends_level ? 0 : (lane + 1) % width;
    }
    terms.resize(terms.size() + (width * term_batch << SumPart::most_bits));
    return {keep(level_ends), keep(sums), keep(terms), static_cast<int>(level_ends.size()), width};
  }

 private:
  struct Written {
    int level;
    int target;
    int factor;
    std::vector<Term> terms;
  };
  std::vector<Written> sums_;
};

/// Numbers the slots for an order of elimination, and writes its programs. From here on an unknown
/// is known by its position in that order.
class Scheduler {
 public:
  Scheduler(const HostPattern& pattern, bool is_shifted)
      : pattern_(pattern), size_(pattern.rows()), positions_(size_, -1), levels_(size_) {
    const auto pivots = Ordering::leading_pivots(pattern, is_shifted);
    for (const auto& pivot : pivots) positions_[pivot.unknown] = schedule_.leading++;
    for (int row = 0, next = schedule_.leading; row < size_; ++row) {
      if (positions_[row] < 0) positions_[row] = next++;
    }
    schedule_.rows = size_;
    schedule_.slots = schedule_.block_slots() + schedule_.leading;
    slots_.assign(std::size_t{1} * size_ * size_, -1);
    for (int k = 0; k < schedule_.leading; ++k) {
      slot(k, k) = schedule_.diagonal_slot(k);
      const auto place = [&](int row, int column) {
        slot(row, column) = schedule_.slots++;
        levels_[max(row, column)] = max(levels_[max(row, column)], levels_[k] + 1);
      };
      for (const int row : pivots[k].below) place(positions_[row], k);
      for (const int column : pivots[k].beside) place(k, positions_[column]);
    }
    for (int row = schedule_.leading; row < size_; ++row) {
      levels_[row] = size_;
      for (int column = schedule_.leading; column < size_; ++column) {
        slot(row, column) = schedule_.diagonal_slot(column) + row - column;
      }
    }
  }

  /// As in Draft::finish.
  template <class Keep>
  Schedule finish(int width, const Keep& keep) {
    std::vector<int> entry_slots;
    std::vector<bool> is_taken(schedule_.slots);
    each_entry([&](int row, int column, int /*entry*/) {
      entry_slots.push_back(slot(row, column));
      schedule_.has_duplicates |= is_taken[entry_slots.back()];
      is_taken[entry_slots.back()] = true;
    });
    schedule_.slots = even_up(schedule_.slots);
    schedule_.entries = static_cast<int>(entry_slots.size());
    schedule_.entry_slots = keep(entry_slots);
    schedule_.offsets = keep(pattern_.offsets);
    schedule_.columns = keep(pattern_.columns);
    if (schedule_.leading == 0) return schedule_;
    schedule_.positions = keep(positions_);
    schedule_.elimination = elimination().finish(width, keep);
    for (const bool transposed : {false, true}) {
      (transposed ? schedule_.transposed : schedule_.plain) = Sweeps{
          sweep(transposed, true).finish(width, keep), sweep(transposed, false).finish(width, keep),
          rows(transposed).finish(width, keep)};
    }
    return schedule_;
  }

 private:
  int& slot(int row, int column) { return slots_[row * size_ + column]; }

  template <class Visit>
  void each_entry(const Visit& visit) const {
    for (int row = 0; row < size_; ++row) {
      for (int k = pattern_.offsets[row]; k < pattern_.offsets[row + 1]; ++k) {
        visit(positions_[row], positions_[pattern_.columns[k]], k);
      }
    }
  }

  /// Each entry takes all its updates in one sum. A pivot's row comes a level before its column,
  /// which needs the pivot's inverse.
  Draft elimination() {
    std::vector<std::vector<int>> beside(schedule_.leading);
    Draft draft;
    for (int row = 0; row < size_; ++row) {
      std::vector<std::vector<Term>> terms(size_);
      for (int column = 0; column < size_; ++column) {
        const int own = slot(row, column);
        if (own < 0) continue;
        const int pivot = min(row, column);
        const bool is_leading = pivot < schedule_.leading;
        const bool is_multiplier = is_leading && column < row;
        int factor = is_leading && row == column ? Sum::invert : Sum::plain;
        if (is_multiplier) {
          factor = slot(pivot, pivot);
          for (const int later : beside[pivot]) terms[later].push_back({own, slot(pivot, later)});
        } else if (is_leading && column > row) {
          beside[row].push_back(column);
        }
        draft.add_if_needed(2 * levels_[pivot] + int{is_multiplier}, own, factor,
                            std::move(terms[column]));
      }
    }
    return draft;
  }

  Draft sweep(bool transposed, bool is_forward) {
    Draft draft;
    for (int row = 0; row < (is_forward ? size_ : schedule_.leading); ++row) {
      std::vector<Term> terms;
      const int end = is_forward ? min(row, schedule_.leading) : size_;
      for (int column = is_forward ? 0 : row + 1; column < end; ++column) {
        const int own = slot(transposed ? column : row, transposed ? row : column);
        if (own >= 0) terms.push_back({own, column});
      }
      const bool divides = is_forward == transposed && row < schedule_.leading;
      draft.add_if_needed(is_forward ? levels_[row] : -levels_[row], row,
                          divides ? slot(row, row) : Sum::plain, std::move(terms));
    }
    return draft;
  }

  Draft rows(bool transposed) const {
    std::vector<std::vector<Term>> terms(size_);
    std::vector<int> diagonal(size_, Sum::plain);
    each_entry([&](int row, int column, int entry) {
      if (transposed) std::swap(row, column);
      if (row == column && diagonal[row] == Sum::plain) {
        diagonal[row] = entry;
      } else {
        terms[row].push_back({entry, column});
      }
    });
    Draft draft;
    for (int row = 0; row < size_; ++row) draft.add(0, row, diagonal[row], std::move(terms[row]));
    return draft;
  }

  const HostPattern& pattern_;
  int size_;
  Schedule schedule_;
  std::vector<int> positions_;
  /// Each pivot's is above those of the pivots that its row or column depends on.
  std::vector<int> levels_;
  /// Of every position of the matrix; -1 where the factors have no entry.
  std::vector<int> slots_;
};

template <class MemorySpace>
struct Analysis {
  Schedule schedule;
  Blocks<MemorySpace> memory;
};

/// Null where there is nothing to analyse.
template <class MemorySpace>
using SharedAnalysis = std::shared_ptr<const Analysis<MemorySpace>>;

inline void require_lu_size(const char* op, std::int64_t rows) {
  if (rows <= most_lu_rows) return;
  throw OverflowError(message(op, "a member has ", rows, " unknowns, and the limit is ",
                              +most_lu_rows, "; cg, bicgstab and banded_solve have none"));
}

/// Waits, unless the members have patterns of their own. Throws OverflowError, MemoryError.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
SharedAnalysis<MemorySpace> analyse(const Exec& exec, const char* op,
                                    const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                                    bool is_shifted) {
  require_lu_size(op, pattern.shape().rows());
  if (pattern.shape().batch() != 1 || pattern.shape().rows() == 0) return nullptr;
  require_fit<int>(op, "entries", pattern.nnz(), "count");
  return with_memory_errors(op, [&] {
    const auto on_host = [&](const auto& view) {
      std::vector<typename std::decay_t<decltype(view)>::non_const_value_type> copy(view.size());
      transfer<Kokkos::HostSpace, MemorySpace>(exec, copy.data(), view.data(),
                                               copy.size() * sizeof(copy[0]));
      return std::vector<int>(copy.begin(), copy.end());
    };
    const HostPattern host{on_host(pattern.offsets()), on_host(pattern.columns())};
    auto analysis = std::make_shared<Analysis<MemorySpace>>();
    Arena<Exec, MemorySpace> arena(exec, nullptr);
    arena.keep_in(analysis->memory);
    const int width = is_device_memory<MemorySpace> ? Program::device_term_step : 1;
    analysis->schedule = Scheduler(host, is_shifted).finish(width, [&](const auto& items) {
      using Item = typename std::decay_t<decltype(items)>::value_type;
      Item* const kept = arena.template persistent<Item>(max<std::size_t>(items.size(), 1),
                                                         "lacuna::lu::schedule");
      transfer<MemorySpace, Kokkos::HostSpace>(exec, kept, items.data(),
                                               items.size() * sizeof(Item));
      return static_cast<const Item*>(kept);
    });
    return SharedAnalysis<MemorySpace>(analysis);
  });
}

}  // namespace lacuna::detail::solvers

namespace lacuna::detail {

#define LACUNA_IMPL_LU_ANALYSIS(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(solvers::analyse<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_LU_ANALYSIS)

}  // namespace lacuna::detail
