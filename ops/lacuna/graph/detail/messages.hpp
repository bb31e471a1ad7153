#pragma once

// The functors that the graph operators give to the vector primitives. They sweep the rows of a
// pattern or of its transpose, and each entry reads some vectors and a weight.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/experimental/vector_layout.hpp>
#include <lacuna/reduction.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::graph {

/// What picks an entry's vector from an operand.
enum class By { row, column, entry };

template <class T>
struct Picked {
  /// As the transposed pattern sees it.
  Picked mirrored() const {
    return {dense, by == By::entry ? by : by == By::row ? By::column : By::row};
  }
  Picked<const T> read_only() const { return {dense.read_only(), by}; }

  Dense<T> dense;
  By by;
};

/// The swept pattern.
template <class Scalar, class Ordinal, class Offset>
struct Links {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t length(std::int64_t row) const {
    return static_cast<std::int64_t>(load_constant(offsets + row + 1) -
                                     load_constant(offsets + row));
  }

  const Offset* offsets;
  const Ordinal* columns;
  /// Where a transposed pattern's entries were, or null.
  const Offset* order;
  Stacking stacking;
  /// A row for each entry. Without data, every weight is 1.
  Dense<const Scalar> weights;
};

/// Only the first operand may be picked by entry, or have its features apart.
template <class Scalar, class Ordinal, class Offset, int Count>
struct Reader {
  using Real = Accumulator<Scalar>;
  using value_type = Real;
  using Term = std::conditional_t<Count == 1, experimental::WeightedVector<Scalar, Real>,
                                  experimental::WeightedVectors<Scalar, Real, max(Count - 1, 1)>>;

  struct Sources {
    KOKKOS_FORCEINLINE_FUNCTION Term operator()(std::int64_t k) const {
      const auto& swept = reader.links;
      const auto entry = swept.order ? static_cast<std::int64_t>(load_once(swept.order + k)) : k;
      const bool by_entry = reader.operands[0].by == By::entry;
      const auto column =
          Count == 1 && by_entry ? 0 : static_cast<std::int64_t>(load_once(swept.columns + k));
      Term term{};
      term.vector = first[0] + (by_entry ? entry : column) * pitch(0);
      term.weight = swept.weights.data ? static_cast<Real>(load_once(weights + entry)) : 1;
      if constexpr (Count > 1) {
        LACUNA_IMPL_UNROLL
        for (int i = 1; i < Count; ++i) term.others[i - 1] = first[i] + column * pitch(i);
      }
      return term;
    }
    KOKKOS_FORCEINLINE_FUNCTION std::int64_t pitch(int i) const {
      return Count > 1 && reader.operands[i].by == By::row ? 0
                                                           : reader.operands[i].dense.row.stride;
    }

    const Reader& reader;
    const Scalar* weights;
    const Scalar* first[Count];
  };

  KOKKOS_FORCEINLINE_FUNCTION Sources sources(int set, std::int64_t row) const {
    const Place place = links.stacking(set, row);
    Sources result{*this, links.weights.at({0, 0, place.head}), {}};
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Count; ++i) {
      const bool is_own = Count > 1 && operands[i].by == By::row;
      result.first[i] = operands[i].dense.at({place.member, is_own ? place.row : 0, place.head});
    }
    return result;
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar* target(int set, std::int64_t row) const {
    return output.at(links.stacking(set, row));
  }
  KOKKOS_FORCEINLINE_FUNCTION Strided<Scalar> entry_targets(int set, std::int64_t row) const {
    const Place place = links.stacking(set, row);
    return {output.at({place.member, 0, place.head}), output.row.stride};
  }

  Links<Scalar, Ordinal, Offset> links;
  Picked<const Scalar> operands[Count];
  Dense<Scalar> output;
};

/// NaN propagates.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real larger(Real a, Real b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<Real, float>) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else
#endif
  {
    return experimental::Max<Real>::join(a, b);
  }
}

/// The sum, or else the largest, of `weight * vector`.
template <bool IsExtreme, class Scalar, class Ordinal, class Offset>
struct PlainMessages : Reader<Scalar, Ordinal, Offset, 1> {
  using Real = Accumulator<Scalar>;

  struct Results {
    KOKKOS_FORCEINLINE_FUNCTION Scalar result(Real total, Real /*old*/) const {
      const Real whole = !IsExtreme && is_mean ? total / length : sign * total;
      return static_cast<Scalar>(select(length == 0, Real{0}, whole));
    }
    Real length;
    Real sign;
    bool is_mean;
  };

  KOKKOS_FUNCTION static Real identity() { return IsExtreme ? -infinity<Real> : 0; }
  KOKKOS_FORCEINLINE_FUNCTION static Real join(Real a, Real b) {
    return IsExtreme ? larger(a, b) : a + b;
  }
  KOKKOS_FORCEINLINE_FUNCTION Real add(Real total, Real weight, Real element) const {
    return IsExtreme ? larger(total, sign * weight * element)
                     : multiply_add(weight, element, total);
  }
  KOKKOS_FUNCTION static constexpr bool reads_target() { return false; }
  KOKKOS_FORCEINLINE_FUNCTION Results results(int /*set*/, std::int64_t row) const {
    return {static_cast<Real>(this->links.length(row)), sign, is_mean};
  }

  Real sign;
  bool is_mean;
};

/// The same for vectors that are picked by column, and weights that are in order. It has no branch,
/// so a GPU has the loads of many entries in flight together.
template <bool IsExtreme, class Scalar, class Ordinal, class Offset>
struct NeighbourMessages : PlainMessages<IsExtreme, Scalar, Ordinal, Offset> {
  using Real = Accumulator<Scalar>;

  struct Sources {
    KOKKOS_FORCEINLINE_FUNCTION experimental::WeightedVector<Scalar, Real> operator()(
        std::int64_t k) const {
      const auto weight = static_cast<Real>(load_once(weights + (has_weights ? k : 0)));
      return {first + static_cast<std::int64_t>(load_once(columns + k)) * pitch,
              has_weights ? weight : 1};
    }
    const Ordinal* columns;
    const Scalar* first;
    std::int64_t pitch;
    bool has_weights;
    /// Any number that can be read, if there are none.
    const Scalar* weights;
  };

  KOKKOS_FORCEINLINE_FUNCTION Sources sources(int set, std::int64_t row) const {
    const auto& x = this->operands[0].dense;
    const auto& weights = this->links.weights;
    const Place place = this->links.stacking(set, row);
    return {this->links.columns, x.at({place.member, 0, place.head}), x.row.stride,
            weights.data != nullptr, weights.data ? weights.at({0, 0, place.head}) : x.data};
  }
};

/// The gradient of a plain maximum over neighbours. Its first sweep divides each row's `dy` by the
/// messages that tie, and its second adds up those shares. Only the last operand is the row's own.
template <bool CountsTies, class Scalar, class Ordinal, class Offset>
struct TiedMessages : Reader<Scalar, Ordinal, Offset, CountsTies ? 2 : 3> {
  using Real = Accumulator<Scalar>;
  using Base = Reader<Scalar, Ordinal, Offset, CountsTies ? 2 : 3>;

  struct Sources : Base::Sources {
    KOKKOS_FORCEINLINE_FUNCTION typename Base::Term operator()(std::int64_t k) const {
      const auto column = static_cast<std::int64_t>(load_once(this->reader.links.columns + k));
      const auto gathered = [&](int i) {
        return this->first[i] + column * this->reader.operands[i].dense.row.stride;
      };
      typename Base::Term term{};
      term.vector = gathered(0);
      term.others[0] = CountsTies ? this->first[1] : gathered(1);
      if constexpr (!CountsTies) term.others[1] = this->first[2];
      return term;
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Sources sources(int set, std::int64_t row) const {
    return {Base::sources(set, row)};
  }
  KOKKOS_FUNCTION static Real identity() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static Real join(Real a, Real b) { return a + b; }
  KOKKOS_FORCEINLINE_FUNCTION static Real add(Real total, Real /*weight*/, Real x, Real y) {
    return add(total, 1, y, 1, x);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Real add(Real total, Real /*weight*/, Real y, Real share,
                                              Real x) {
    return total + select(is_tied(x, y), share, Real{0});
  }
  KOKKOS_FUNCTION static constexpr bool reads_target() { return CountsTies; }
  KOKKOS_FORCEINLINE_FUNCTION static Scalar result(Real total, Real old) {
    return static_cast<Scalar>(CountsTies ? old / total : total);
  }
};

/// A message is `weight * first * second`, and its row has a result `y` and a `share` of the
/// gradient for each message that counts. These are the kinds of term that follow from the four
/// vectors.
enum class Kind { message, tie, to_first, to_second, to_weight };

template <class Scalar, class Ordinal, class Offset>
struct GeneralMessages : Reader<Scalar, Ordinal, Offset, 4> {
  using Real = Accumulator<Scalar>;

  struct Results {
    KOKKOS_FORCEINLINE_FUNCTION Scalar result(Real total, Real old) const {
      const Real quotient = select(divides_old, old, total) / select(divides_old, total, divisor);
      return static_cast<Scalar>(select(is_empty, Real{0}, quotient));
    }
    bool is_empty;
    Real divisor;
    bool divides_old;
  };

  KOKKOS_FORCEINLINE_FUNCTION bool takes_largest() const {
    return reducing.is_extreme && kind == Kind::message;
  }
  KOKKOS_FUNCTION Real identity() const { return takes_largest() ? -infinity<Real> : -Real{0}; }
  KOKKOS_FORCEINLINE_FUNCTION Real join(Real a, Real b) const {
    return select(takes_largest(), larger(a, b), a + b);
  }

  KOKKOS_FORCEINLINE_FUNCTION Real add(Real total, Real weight, Real first, Real second, Real y,
                                       Real share) const {
    // There is never both a weight and a second vector, so this has the bits of PlainMessages.
    const Real factor = select(has_second, second, weight);
    const Real message = factor * first;
    const bool counts = (int{!reducing.is_extreme} |
                         int{is_tied(static_cast<Real>(static_cast<Scalar>(message)), y)}) != 0;
    const Real slope = share * select(kind == Kind::to_first, factor, first);
    const Real passed = select(counts, select(kind == Kind::tie, Real{1}, slope), Real{0});
    return join(total, select(kind == Kind::message, sign() * message, passed));
  }

  KOKKOS_FUNCTION bool reads_target() const { return kind == Kind::tie; }
  KOKKOS_FORCEINLINE_FUNCTION Results results(int /*set*/, std::int64_t row) const {
    const std::int64_t length = this->links.length(row);
    const Real count = reducing.is_mean ? static_cast<Real>(length) : sign();
    return {length == 0, kind == Kind::message ? count : 1, kind == Kind::tie};
  }
  KOKKOS_FORCEINLINE_FUNCTION Real sign() const { return static_cast<Real>(reducing.sign); }

  Kind kind;
  Reducing reducing;
  bool has_second;
};

}  // namespace lacuna::detail::graph
