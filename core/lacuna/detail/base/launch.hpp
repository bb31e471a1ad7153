#pragma once

// Flat loops. All have 64-bit indices, and pass their functor as a kernel argument: through
// constant memory, a launch would block the host.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/exact_math.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail {

// Loops on CPU threads. They share one Kokkos kernel, so each body is compiled once, and a short
// loop can stay on the calling thread.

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
    const auto parts = min<std::int64_t>(count_, exec.concurrency());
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
      return part * (loop.count_ / parts) + min(part, loop.count_ % parts);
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

template <class Policy>
auto lightweight(const Policy& policy) {
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// HIP compiles a kernel for teams of 1,024 unless it is told otherwise, which leaves a thread 128
/// registers.
#ifdef KOKKOS_ENABLE_HIP
template <class Exec>
using DeviceRange = Range<Exec, Kokkos::LaunchBounds<256, 1>>;
#else
template <class Exec>
using DeviceRange = Range<Exec>;
#endif

/// Calls `body(i)` for `0 <= i < count`. A CPU starts no threads for up to `most_alone` of them.
template <class Exec, class Body>
void for_each_index(const Exec& exec, const char* label, std::int64_t count, const Body& body,
                    [[maybe_unused]] std::int64_t most_alone = 1) {
  if constexpr (runs_on_host<Exec>) {
    HostLoop(count, body).share(exec, label, most_alone);
  } else {
    require_exact_math<Exec>();
    // Kokkos 3 numbers the threads of a CUDA launch in 32 bits, whatever the policy's index type.
    constexpr std::int64_t per_launch = std::int64_t{1} << 31;
    for (std::int64_t begin = 0; begin < count; begin += per_launch) {
      const DeviceRange<Exec> range(exec, begin, min(begin + per_launch, count));
      with_kokkos_errors(label, [&] { Kokkos::parallel_for(label, lightweight(range), body); });
    }
  }
}

template <class Exec>
std::int64_t workers_for(const Exec& exec, std::int64_t items) {
  return min<std::int64_t>(exec.concurrency(), items);
}

/// Calls `work(worker, begin, end)` on equal shares of `count` items. A worker owns some scratch.
template <class Exec, class Work>
void for_each_share(const Exec& exec, const char* label, std::int64_t count, const Work& work) {
  const std::int64_t workers = workers_for(exec, count);
  for_each_index(exec, label, workers, [=](std::int64_t worker) {
    const auto start = [=](std::int64_t w) {
      return count / workers * w + min(w, count % workers);
    };
    work(worker, start(worker), start(worker + 1));
  });
}

/// for_each_index on CPU threads that take up to `per_turn` indices at a time, for work that is
/// uneven.
template <class Exec, class Body>
void for_each_index_dynamic(const Exec& exec, const std::string& label, std::int64_t count,
                            int per_turn, const Body& body) {
  // Or a small input would fall to one thread.
  constexpr std::int64_t least_turns = 8;
  const std::int64_t most = count / (least_turns * exec.concurrency());
  while (per_turn > 1 && per_turn > most) per_turn /= 2;
  HostLoop(count, body).take_turns(exec, label.c_str(), per_turn);
}

/// Gives each GPU thread several elements, a block apart, and loads them all before it stores any.
/// One element a thread leaves too few loads in flight to fill the memory system.
template <class Load, class Store>
struct BatchedMap {
  static constexpr int batch = 8;
  static constexpr std::int64_t block = 256;

  static std::int64_t threads(std::int64_t count) {
    return divide_up(count, batch * block) * block;
  }

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t first = (thread & -block) * batch + (thread & (block - 1));
    if (first + (batch - 1) * block >= count) {
      for (std::int64_t i = first; i < count; i += block) store(i, load(i));
      return;
    }
    decltype(load(first)) items[batch];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < batch; ++k) items[k] = load(first + k * block);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < batch; ++k) store(first + k * block, items[k]);
  }

  std::int64_t count;
  Load load;
  Store store;
};

template <class Load, class Store>
struct PlainMap {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const { store(i, load(i)); }

  Load load;
  Store store;
};

/// Calls `store(i, load(i))` for `0 <= i < count`, at the speed of memory.
template <class Exec, class Load, class Store>
void map_indices(const Exec& exec, const char* label, std::int64_t count, const Load& load,
                 const Store& store) {
  if constexpr (runs_on_host<Exec>) {
    for_each_index(exec, label, count, PlainMap<Load, Store>{load, store}, short_loop);
  } else {
    using Map = BatchedMap<Load, Store>;
    for_each_index(exec, label, Map::threads(count), Map{count, load, store});
  }
}

template <class Side, class Map>
struct SideThenMap {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    if (thread >= side_threads) return map(thread - side_threads);
    if (thread < side_count) side(thread);
  }
  std::int64_t side_count;
  std::int64_t side_threads;
  Side side;
  Map map;
};

/// map_indices, and independent calls of `side(j)` for `0 <= j < side_count`. A GPU starts those
/// first in the same launch, where the map hides their latency.
template <class Exec, class Load, class Store, class Side>
void map_indices_beside(const Exec& exec, const char* label, std::int64_t count, const Load& load,
                        const Store& store, std::int64_t side_count, const Side& side) {
  if constexpr (runs_on_host<Exec>) {
    for_each_index(exec, label, side_count, side);
    map_indices(exec, label, count, load, store);
  } else {
    using Map = BatchedMap<Load, Store>;
    const std::int64_t side_threads = divide_up(side_count, Map::block) * Map::block;
    for_each_index(exec, label, side_threads + Map::threads(count),
                   SideThenMap<Side, Map>{side_count, side_threads, side, {count, load, store}});
  }
}

template <class T>
struct ReadArray {
  KOKKOS_FUNCTION T operator()(std::int64_t i) const { return data[i]; }
  const T* data;
};

template <class T>
struct WriteArray {
  template <class Value>
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Value& value) const {
    data[i] = static_cast<T>(value);
  }
  T* data;
};

template <class T>
struct Constant {
  KOKKOS_FUNCTION T operator()(std::int64_t /*i*/) const { return value; }
  T value;
};

/// `to[i] = value_at(i)`.
template <class Exec, class T, class ValueAt>
void generate(const Exec& exec, const char* label, T* to, std::int64_t count,
              const ValueAt& value_at) {
  map_indices(exec, label, count, value_at, WriteArray<T>{to});
}

template <class Exec, class T>
void fill(const Exec& exec, const char* label, T* to, std::int64_t count, const T& value) {
  generate(exec, label, to, count, Constant<T>{value});
}

template <class Exec, class To, class From>
void copy(const Exec& exec, const char* label, To* to, std::int64_t count, const From* from) {
  generate(exec, label, to, count, ReadArray<From>{from});
}

}  // namespace lacuna::detail
