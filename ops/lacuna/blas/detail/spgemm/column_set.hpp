#pragma once

#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace lacuna::detail {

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

}  // namespace lacuna::detail
