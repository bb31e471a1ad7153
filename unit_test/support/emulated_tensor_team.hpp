#pragma once

// A TensorTeam on a CPU, so that the tensor-core kernels are tested without a GPU. Each GPU thread
// is a coroutine. A warp runs from one team barrier to the next before the next warp starts, and a
// copy spoils its target until it is waited for, so a missing barrier shows in the results.

#include <lacuna/detail/base/scalar.hpp>

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace lacuna::test {

class Coroutines {
 public:
  using Words = std::array<std::uint32_t, 12>;
  struct Copy {
    void* to;
    const void* from;
  };

  static Coroutines& get() {
    static Coroutines all;
    return all;
  }

  void run(unsigned count, const std::function<void()>& body) {
    constexpr std::size_t stack_bytes = std::size_t{1} << 17;
    body_ = &body;
    count_ = count;
    stacks_.resize(std::max(stacks_.size(), count * stack_bytes));
    threads_.assign(count + 1, {});
    for (unsigned k = 0; k < count; ++k) {
      ucontext_t& context = threads_[k].context;
      getcontext(&context);
      context.uc_stack = {&stacks_[k * stack_bytes], 0, stack_bytes};
      makecontext(&context, start, 0);
    }
    rank_ = count;
    switch_to(0);
  }

  unsigned rank() const { return rank_; }
  std::vector<Copy>& copies() { return threads_[rank_].copies; }

  /// Waits for the warp, and returns what each of its lanes gave.
  const Words* exchange(const Words& own) {
    auto& board = boards_[threads_[rank_].exchanges++ % 2];
    board[rank_ % 32] = own;
    switch_to(rank_ / 32 * 32 + (rank_ + 1) % 32);
    return board.data();
  }

  /// Waits for the team.
  bool any(bool condition) {
    bool& vote = votes_[threads_[rank_].barriers++ % 2];
    vote = condition || (rank_ > 0 && vote);
    switch_to((rank_ + 1) % count_);
    return vote;
  }

 private:
  struct Thread {
    ucontext_t context;
    std::vector<Copy> copies;
    unsigned exchanges;
    unsigned barriers;
  };

  static void start() {
    (*get().body_)();
    get().switch_to(get().rank_ + 1);
  }
  void switch_to(unsigned next) {
    const unsigned own = std::exchange(rank_, next);
    swapcontext(&threads_[own].context, &threads_[next].context);
  }

  const std::function<void()>* body_ = nullptr;
  unsigned count_ = 0;
  unsigned rank_ = 0;
  /// The last is the caller.
  std::vector<Thread> threads_;
  std::vector<char> stacks_;
  std::array<Words, 32> boards_[2] = {};
  bool votes_[2] = {};
};

/// Hopper's, or else that of the smallest card with tensor cores for TF32.
template <bool IsHopper>
struct EmulatedTensorTeam {
  using Word = std::uint32_t;
  static constexpr std::size_t multiprocessor_kib = IsHopper ? 228 : 100;
  static constexpr bool has_warp_groups = IsHopper;

  template <class Exec>
  static bool grants(const Exec& /*exec*/, std::size_t bytes) {
    return bytes < multiprocessor_kib * 1024;
  }

  template <class Exec>
  static bool is_fast_in_double(const Exec& /*exec*/) {
    return IsHopper;
  }

  template <class Exec, class Kernel>
  static void launch(const Exec& /*exec*/, const char* /*label*/, int count, const Kernel& kernel) {
    struct alignas(1024) Room {
      typename Kernel::Shared shared;
    };
    const auto memory = std::make_unique<Room>();
    for (current = 0; current < count; ++current) {
      std::memset(static_cast<void*>(memory.get()), 0xff, sizeof(Room));
      Coroutines::get().run(Kernel::threads, [&] { kernel(memory->shared); });
    }
  }

  static int number() { return current; }
  static unsigned rank() { return Coroutines::get().rank(); }
  static unsigned warp() { return rank() / 32; }
  static bool any(bool condition) { return Coroutines::get().any(condition); }
  static bool any_in_warp(bool condition) {
    const auto* const all = Coroutines::get().exchange({Word{condition}});
    return std::any_of(all, all + 32, [](const auto& words) { return words[0] != 0; });
  }
  static void warp_barrier() { any_in_warp(false); }

  template <class T>
  static T shuffle(T value, unsigned from) {
    Coroutines::Words own{};
    std::memcpy(own.data(), &value, sizeof(T));
    std::memcpy(&value, Coroutines::get().exchange(own)[from].data(), sizeof(T));
    return value;
  }
  static float shuffle_xor(float value, int bits) { return shuffle(value, lane() ^ bits); }
  static float exp2(float x) {
    // A GPU's NaN has every bit of its fraction set.
    return std::isnan(x) ? detail::bits_as<float>(0x7fffffff) : std::exp2(x);
  }
  static Word round_to_tf32(Word number) {
    return std::isnan(detail::bits_as<float>(number)) ? number : (number + 0x1000) & 0xffffe000;
  }

  static void start_copy(void* to, const void* from, bool exists) {
    static const char zeros[16] = {};
    std::memset(to, 0xff, 16);
    Coroutines::get().copies().push_back({to, exists ? from : zeros});
  }
  static void finish_copies() {
    for (const auto& copy : std::exchange(Coroutines::get().copies(), {}))
      std::memcpy(copy.to, copy.from, 16);
    any(false);
  }

  template <bool Transposes>
  static void load_matrices(Word (&m)[4], const void* row) {
    Coroutines::Words own{};
    std::memcpy(own.data(), row, 16);
    const auto* const rows = Coroutines::get().exchange(own);
    for (unsigned k = 0; k < 4; ++k) {
      const auto element = [&](unsigned j) {
        return half_of(rows[8 * k + lane() % 4 * 2 + j][lane() / 8], lane() / 4);
      };
      m[k] = Transposes ? element(0) | element(1) << 16 : rows[8 * k + lane() / 4][lane() % 4];
    }
  }

  template <class Scalar>
  static void multiply(float (&c)[4], const Word (&a)[4], Word b0, Word b1) {
    const auto* const all = Coroutines::get().exchange({a[0], a[1], a[2], a[3], b0, b1});
    for (unsigned e = 0; e < 4; ++e) {
      add_terms<Scalar>(
          c[e], [&](unsigned k) { return left_word(all, e, k); },
          [&](unsigned k) { return all[(lane() % 4 * 2 + e % 2) * 4 + k % 4][4 + k / 4]; });
    }
  }

  static void multiply(double (&c)[4], const double (&a)[4], double b0, double b1) {
    using Numbers = std::array<double, 6>;
    const auto* const all = Coroutines::get().exchange(
        detail::bits_as<Coroutines::Words>(Numbers{a[0], a[1], a[2], a[3], b0, b1}));
    for (unsigned i = 0; i < 4 * 8; ++i) {
      const unsigned e = i / 8;
      const unsigned k = i % 8;
      c[e] += detail::bits_as<Numbers>(all[lane() / 4 * 4 + k % 4])[k / 4 * 2 + e / 2] *
              detail::bits_as<Numbers>(all[(lane() % 4 * 2 + e % 2) * 4 + k % 4])[4 + k / 4];
    }
  }

  template <class Scalar>
  static Word pack(float first, float second) {
    return detail::bits_as<Word>(std::array<Scalar, 2>{first, second});
  }

  static void open_group() {}
  static void close_group() {}
  static void receive(float (&/*c*/)[4]) {}
  static const unsigned char* describe(const unsigned char* tile) { return tile; }
  static const unsigned char* advanced(const unsigned char* tile, unsigned bytes) {
    return tile + bytes;
  }

  template <class Scalar>
  static void start_dots(float (*c)[4], const unsigned char* a, const unsigned char* b, bool adds) {
    for (unsigned i = 0; i < 32; ++i) {
      if (!adds) c[i / 4][i % 4] = 0;
      const unsigned row = warp() * 16 + lane() / 4 + i % 4 / 2 * 8;
      add_terms<Scalar>(
          c[i / 4][i % 4], [&](unsigned k) { return read(a, row, 4 * k); },
          [&](unsigned k) { return read(b, column_of(i), 4 * k); });
    }
  }

  static void start_tf32_dots(float (*c)[4], const Word (&a)[4], const unsigned char* b,
                              bool adds) {
    const auto* const all = Coroutines::get().exchange({a[0], a[1], a[2], a[3]});
    for (unsigned i = 0; i < 32; ++i) {
      if (!adds) c[i / 4][i % 4] = 0;
      add_terms<float>(
          c[i / 4][i % 4], [&](unsigned k) { return left_word(all, i % 4, k); },
          [&](unsigned k) { return read(b, column_of(i), 4 * k); });
    }
  }

  template <class Scalar>
  static void start_product(float (*c)[4], const Word (&a)[4], const unsigned char* b) {
    const auto* const all = Coroutines::get().exchange({a[0], a[1], a[2], a[3]});
    for (unsigned i = 0; i < 32; ++i) {
      const auto element = [&](unsigned depth) {
        return half_of(read(b, depth, column_of(i) / 2 * 4), i);
      };
      add_terms<Scalar>(
          c[i / 4][i % 4], [&](unsigned k) { return left_word(all, i % 4, k); },
          [&](unsigned k) { return element(2 * k) | element(2 * k + 1) << 16; });
    }
  }

 private:
  static unsigned lane() { return rank() % 32; }
  static unsigned column_of(unsigned element) {
    return element / 4 * 8 + lane() % 4 * 2 + element % 2;
  }
  static Word half_of(Word word, unsigned number) { return word >> number % 2 * 16 & 0xffff; }
  static Word left_word(const Coroutines::Words* all, unsigned e, unsigned k) {
    return all[lane() / 4 * 4 + k % 4][k / 4 * 2 + e / 2];
  }

  /// The hardware swizzles by the bits of the address.
  static Word read(const unsigned char* tile, unsigned row, unsigned byte) {
    const unsigned char* const plain = tile + (row * 128 + byte);
    const auto address = reinterpret_cast<std::uintptr_t>(plain);
    Word word = 0;
    std::memcpy(&word, plain - address % 128 + (address % 128 ^ (address >> 7 & 7) << 4),
                sizeof(word));
    return word;
  }

  /// Adds the products of eight words of each side, and cuts the sum off as tensor cores do.
  template <class Scalar, class Left, class Right>
  static void add_terms(float& sum, const Left& left, const Right& right) {
    const auto numbers = [](Word word) {
      return detail::bits_as<std::array<Scalar, 4 / sizeof(Scalar)>>(
          sizeof(Scalar) == 4 ? word & 0xffffe000 : word);
    };
    double exact = sum;
    for (unsigned k = 0; k < 8; ++k) {
      const auto a = numbers(left(k));
      const auto b = numbers(right(k));
      for (std::size_t j = 0; j < a.size(); ++j)
        exact += static_cast<double>(a[j]) * static_cast<double>(b[j]);
    }
    sum = static_cast<float>(exact);
    if (std::isfinite(sum) && std::abs(sum) > std::abs(exact)) sum = std::nextafter(sum, 0.F);
  }

  static inline int current = 0;
};

}  // namespace lacuna::test
