#pragma once

// Applies updates as they come: atomically, or plainly if no two name one slice.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/index/detail/copy_slices.hpp>
#include <lacuna/index/detail/rules.hpp>
#include <lacuna/index/detail/tuples.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Half precision has none, and would lose small terms to rounding if it had.
template <class Scalar>
inline constexpr bool has_atomics = std::is_same_v<Accumulator<Scalar>, Scalar>;

/// The spelling of an unsigned type that back ends have instructions for.
template <class T>
using AtomicBits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void apply_atomically(const AddToTarget<Scalar>& /*rule*/,
                                                  Scalar* target, const Wrapping<Scalar>& total) {
  if constexpr (is_complex<Scalar>) {
    // The parts are independent, and a pair would need a lock.
    Kokkos::atomic_add(&target->real(), total.real());
    Kokkos::atomic_add(&target->imag(), total.imag());
  } else {
    using Native = std::conditional_t<std::is_integral_v<Scalar>, AtomicBits<Scalar>, Scalar>;
    Kokkos::atomic_add(reinterpret_cast<Native*>(target), static_cast<Native>(total));
  }
}

/// Kokkos' own atomic_max and atomic_min drop NaN.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void apply_atomically(const BoundTarget<Scalar>& rule, Scalar* target,
                                                  Scalar total) {
  using Bits = AtomicBits<Scalar>;
  auto* const address = reinterpret_cast<Bits*>(target);
  // The target moves one way, so a stale value can only cost a turn of the loop.
  Bits seen = *static_cast<volatile Bits*>(address);
  for (;;) {
    // In this order a NaN that is there stays, so that NaNs do not keep replacing each other.
    const auto wanted = bits_as<Bits>(rule.join(total, bits_as<Scalar>(seen)));
    if (wanted == seen) return;
    const Bits found = Kokkos::atomic_compare_exchange(address, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}

using FloatPack = Pack<float, pack_size<float>>;

// From Hopper on, one atomic instruction adds four floats, each by itself.
#if defined(__CUDA_ARCH_LIST__) && CUDART_VERSION >= 12010
template <class Exec>
inline constexpr bool has_pack_atomics =
    uses_cuda_schedule<Exec>&& std::min({__CUDA_ARCH_LIST__}) >= 900;
#else
template <class Exec>
inline constexpr bool has_pack_atomics = false;
#endif

/// AddToTarget for several neighbouring elements at once.
struct AddToPack {
  using value_type = FloatPack;

  KOKKOS_FORCEINLINE_FUNCTION FloatPack term(FloatPack elements) const {
    LACUNA_IMPL_UNROLL
    for (float& element : elements.items) element = rule.term(element);
    return elements;
  }
  KOKKOS_FORCEINLINE_FUNCTION static FloatPack join(FloatPack a, const FloatPack& b) {
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < pack_size<float>; ++j) a[j] += b[j];
    return a;
  }
  KOKKOS_FORCEINLINE_FUNCTION static FloatPack result(const FloatPack& total, FloatPack target) {
    return join(target, total);
  }

  AddToTarget<float> rule;
};

/// Only where `has_pack_atomics`. `target` must be in global memory.
KOKKOS_FORCEINLINE_FUNCTION void apply_atomically(const AddToPack& /*rule*/,
                                                  [[maybe_unused]] FloatPack* target,
                                                  [[maybe_unused]] const FloatPack& total) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  atomicAdd(reinterpret_cast<float4*>(target), make_float4(total[0], total[1], total[2], total[3]));
#endif
}

/// `Unit` is what the rule takes: a `Scalar`, or a pack of them.
template <class Scalar, class Unit, class Rule>
struct CombineElement {
  /// Neighbours with one target are joined up to this many, so that they do not queue for it.
  static constexpr int longest_run = SliceInTile::reach;
  static constexpr std::int64_t unit = 1;

  struct Item {
    typename Rule::value_type total;
    Unit* target;
  };

  KOKKOS_FORCEINLINE_FUNCTION Item load(const SliceInTile& slice, Offsets<2> element) const {
    const Route route = slice.route;
    const int before = slice.number % longest_run;
    if (route.to == nowhere || (before > 0 && slice.neighbour(-1).to == route.to)) return {};
    Item item{term_at(route.from + element[0]),
              reinterpret_cast<Unit*>(to + route.to + element[1])};
    const int reach = min(longest_run - before, slice.count - slice.number);
    LACUNA_IMPL_NO_UNROLL
    for (int next = 1; next < reach && slice.neighbour(next).to == route.to; ++next) {
      item.total = rule.join(item.total, term_at(slice.neighbour(next).from + element[0]));
    }
    return item;
  }

  KOKKOS_FORCEINLINE_FUNCTION typename Rule::value_type term_at(std::int64_t offset) const {
    return rule.term(*reinterpret_cast<const Unit*>(from + offset));
  }

  KOKKOS_FORCEINLINE_FUNCTION bool absorb(Item& into, const Item& item) const {
    if (into.target != item.target) return false;
    into.total = rule.join(into.total, item.total);
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Item& item) const {
    if (!item.target) return;
    if constexpr (has_atomics<Scalar>) {
      if (is_atomic) return apply_atomically(rule, item.target, item.total);
    }
    *item.target = rule.result(item.total, *item.target);
  }

  /// Without atomics no neighbour shares the target, and the loop vectorises.
  bool move_run(const SliceInTile& slice, Offsets<2> first, int count) const {
    if (is_atomic || slice.route.to == nowhere) return false;
    const Scalar* const source = from + slice.route.from + first[0];
    Scalar* const target = to + slice.route.to + first[1];
    for (int i = 0; i < count; ++i) target[i] = rule.result(rule.term(source[i]), target[i]);
    return true;
  }

  const Scalar* from;
  Scalar* to;
  Rule rule;
  bool is_atomic;
};

template <class Backend, class Exec, class Index, class Scalar, class Rule>
void combine_unsorted(const Exec& exec, const Indexing& indexing, const Index* indices,
                      BadIndexSink report_bad, const Tensor<const Scalar>& updates,
                      const Tensor<Scalar>& target, const Rule& rule, bool is_atomic) {
  const int listing = indexing.tuples().rank();
  const int picking = indexing.picking().rank();
  const SlicedAxes from(updates.axes, listing);
  const SlicedAxes to(target.axes, picking);
  SharedAxes<2> slice = merged(in_memory_order(SharedAxes<2>{from.slice, to.slice}, 0));
  const auto combine = [&](const auto& move) {
    move_slices<Backend>(
        exec, "lacuna::scatter_nd::apply", indexing.count(),
        RouteOfTuple(indexing, indices, from.picking, to.picking, Direction::scatter, report_bad),
        Walk<2>(slice), from.fast_axis(to), move);
  };
  if constexpr (std::is_same_v<Rule, AddToTarget<float>> && has_pack_atomics<Exec>) {
    const WordWalk words =
        find_words(updates.data, SlicedAxes(updates.axes, listing, sizeof(float)), target.data,
                   SlicedAxes(target.axes, picking, sizeof(float)), sizeof(float), 0);
    if (words.word == sizeof(FloatPack)) {
      for (Axes& axes : slice) {
        Axis& nearest = axes[axes.rank() - 1];
        nearest = {nearest.extent / pack_size<float>, pack_size<float>};
      }
      return combine(CombineElement<float, FloatPack, AddToPack>{
          updates.data, target.data, {rule}, is_atomic});
    }
  }
  combine(CombineElement<Scalar, Scalar, Rule>{updates.data, target.data, rule, is_atomic});
}

}  // namespace lacuna::detail
