#pragma once

// Lines of any length, dealt out to threads.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <cstdint>

namespace lacuna::detail::singular {

/// The indices `first`, `first + step`, ... below `end`.
struct Piece {
  std::int64_t first;
  std::int64_t step;
  std::int64_t end;
};

/// Loads that a GPU thread keeps in flight, and sums that a CPU thread runs side by side.
inline constexpr int piece_batch = 8;

/// `visit(k, index, load(index))` over a piece, where `k` counts modulo `piece_batch`.
template <class Load, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void walk(const Piece& piece, const Load& load, const Visit& visit) {
  std::int64_t i = piece.first;
  LACUNA_IMPL_NO_UNROLL
  for (; i + (piece_batch - 1) * piece.step < piece.end; i += piece_batch * piece.step) {
    decltype(load(i)) items[piece_batch];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < piece_batch; ++k) items[k] = load(i + k * piece.step);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < piece_batch; ++k) visit(k, i + k * piece.step, items[k]);
  }
  LACUNA_IMPL_NO_UNROLL
  for (; i < piece.end; i += piece.step) visit(0, i, load(i));
}

/// Cuts each of `lines` lines of `length` items into pieces, one for each thread. A GPU's pieces
/// are interleaved, and its neighbouring threads go wherever memory is closest.
class Pieces {
 public:
  enum class Purpose { sum, write };

  Pieces(bool on_host, Purpose purpose, std::int64_t lines, std::int64_t length,
         bool lines_are_adjacent)
      : length_(length),
        items_(on_host ? host_items : gpu_items(purpose, length, lines_are_adjacent)),
        count_(divide_up(length, items_)),
        interleaved_(!on_host),
        lines_fastest_(lines_are_adjacent),
        fastest_(lines_are_adjacent ? lines : count_),
        threads_(lines * count_) {}

  std::int64_t threads() const { return threads_; }
  /// In each line.
  KOKKOS_FUNCTION std::int64_t count() const { return count_; }

  struct Task {
    std::int64_t line;
    std::int64_t number;
    Piece piece;
  };

  KOKKOS_FORCEINLINE_FUNCTION Task task(std::int64_t thread) const {
    const std::int64_t slow = fastest_.quotient(thread);
    const std::int64_t fast = thread - slow * fastest_.divisor();
    const std::int64_t number = lines_fastest_ ? slow : fast;
    const std::int64_t line = lines_fastest_ ? fast : slow;
    if (interleaved_) return {line, number, {number, count_, length_}};
    return {line, number, {number * items_, 1, min((number + 1) * items_, length_)}};
  }

 private:
  /// Long enough to pay for finding a piece, and short enough to keep its sum accurate.
  static constexpr std::int64_t host_items = 512;
  /// A short line needs several threads for their accesses to coalesce; a long one gains more from
  /// fewer partial sums.
  static constexpr std::int64_t few_items = 16;
  static constexpr std::int64_t many_items = 64;
  static constexpr std::int64_t long_line = 2048;
  /// Stores have no cache to gather them, so this many threads write side by side if they can.
  static constexpr std::int64_t writers = 16;

  static std::int64_t gpu_items(Purpose purpose, std::int64_t length, bool lines_are_adjacent) {
    if (purpose == Purpose::sum) return length < long_line ? few_items : many_items;
    return lines_are_adjacent ? few_items : min(divide_up(length, writers), few_items);
  }

  std::int64_t length_;
  std::int64_t items_;
  std::int64_t count_;
  bool interleaved_;
  bool lines_fastest_;
  Divider fastest_;
  std::int64_t threads_;
};

}  // namespace lacuna::detail::singular
