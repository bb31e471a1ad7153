#pragma once

// Flat loops. All have 64-bit indices, and pass their functor as a kernel argument: through
// constant memory, a launch would block the host.

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/exact_math.hpp>
#include <lacuna/detail/host/threads.hpp>
#include <lacuna/detail/kokkos_compat.hpp>
#include <lacuna/detail/kokkos_errors.hpp>
#include <lacuna/detail/scalar.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <string>

namespace lacuna::detail {

template <class Policy>
auto light(const Policy& policy) {
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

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
      const Range<Exec> range(exec, begin, smaller(begin + per_launch, count));
      with_kokkos_errors(label, [&] { Kokkos::parallel_for(label, light(range), body); });
    }
  }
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
