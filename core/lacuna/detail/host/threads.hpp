#pragma once

// Loops on CPU threads. They share one Kokkos kernel, so each body is compiled once, and a short
// loop can stay on the calling thread.

#include <lacuna/detail/exact_math.hpp>
#include <lacuna/detail/kokkos_errors.hpp>
#include <lacuna/detail/scalar.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Exec, class... Traits>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, Traits...>;

/// So many steps of a few instructions take about as long as starting the threads.
inline constexpr std::int64_t short_loop = 4096;

/// Kokkos Tools must see every kernel.
inline bool stays_on_caller(std::int64_t count, std::int64_t most) {
  return count <= most && !Kokkos::Profiling::profileLibraryLoaded();
}

/// Calls `body(i)` for `0 <= i < count`. The body must outlive it.
class HostLoop {
 public:
  template <class Body>
  HostLoop(std::int64_t count, const Body& body) : count_(count), body_(&body), run_(run<Body>) {}

  /// In one range for each thread, unless there are at most `most_alone` indices.
  template <class Exec>
  void share(const Exec& exec, const char* label, std::int64_t most_alone) const {
    if (count_ <= 0) return;
    if (stays_on_caller(count_, most_alone)) return run_(body_, 0, count_);
    const auto parts = smaller<std::int64_t>(count_, exec.concurrency());
    launch(label, Range<Exec>(exec, 0, parts));
  }

  /// Threads take up to `per_turn` indices at a time.
  template <class Exec>
  void take_turns(const Exec& exec, const char* label, std::int64_t per_turn) const {
    if (count_ <= 1) return share(exec, label, 1);
    const std::int64_t parts = divide_up(count_, per_turn);
    Range<Exec, Kokkos::Schedule<Kokkos::Dynamic>> range(exec, 0, parts);
    launch(label, range.set_chunk_size(1));
  }

 private:
  struct Part {
    void operator()(std::int64_t part) const {
      loop.run_(loop.body_, start(part), start(part + 1));
    }
    std::int64_t start(std::int64_t part) const {
      return part * (loop.count_ / parts) + smaller(part, loop.count_ % parts);
    }
    const HostLoop& loop;
    std::int64_t parts;
  };

  template <class Policy>
  void launch(const char* label, const Policy& parts) const {
    require_exact_math<typename Policy::execution_space>();
    with_kokkos_errors(label, [&] {
      Kokkos::parallel_for(label, parts, Part{*this, parts.end()});
    });
  }

  template <class Body>
  static void run(const void* erased, std::int64_t begin, std::int64_t end) {
    // A local copy cannot alias the output, so its members stay in registers.
    const std::conditional_t<std::is_trivially_copyable_v<Body>, Body, const Body&> body =
        *static_cast<const Body*>(erased);
    for (std::int64_t i = begin; i < end; ++i) body(i);
  }

  std::int64_t count_;
  const void* body_;
  void (*run_)(const void*, std::int64_t, std::int64_t);
};

}  // namespace lacuna::detail
