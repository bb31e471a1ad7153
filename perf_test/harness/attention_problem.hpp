#pragma once

// Attention on random vectors, and how two implementations of it are compared.

#include <harness/random.hpp>
#include <harness/types.hpp>

#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <cstdint>
#include <functional>
#include <type_traits>

namespace lacuna::bench {

/// `[batch][row][head][feature]`.
template <class Scalar>
using Vectors = Kokkos::View<Scalar****, Kokkos::LayoutRight, Memory>;

/// In [-1, 1].
struct RandomFeature {
  KOKKOS_FUNCTION double operator()(std::int64_t i) const { return value(i) / value_bound; }
  RandomValue value;
};

template <class Scalar = float>
struct AttentionProblem {
  AttentionProblem(const CsrPattern<>& on, std::int64_t width, std::int64_t heads = 1)
      : pattern(on) {
    std::uint64_t seed = 0;
    for (Vectors<Scalar>* x : {&q, &k, &v, &dout}) {
      const std::int64_t rows = x == &k || x == &v ? on.shape().cols() : on.shape().rows();
      *x = detail::allocate_view<Vectors<Scalar>>(Exec(), "bench::vectors", on.shape().batch(),
                                                  rows, heads, width);
      detail::generate(Exec(), "bench::random", x->data(), static_cast<std::int64_t>(x->size()),
                       RandomFeature{{++seed}});
    }
  }

  /// Each input read once and each output written once.
  double forward_bytes() const {
    return bytes_of(pattern.offsets(), pattern.columns(), q, k, v, dout);
  }
  double backward_bytes() const { return forward_bytes() + bytes_of(dout, q, k, v); }

  CsrPattern<> pattern;
  Vectors<Scalar> q;
  Vectors<Scalar> k;
  Vectors<Scalar> v;
  Vectors<Scalar> dout;
};

template <class Scalar = float>
struct AttentionOutputs {
  explicit AttentionOutputs(const AttentionProblem<Scalar>& problem)
      : out(like(problem.dout)), dq(like(problem.q)), dk(like(problem.k)), dv(like(problem.v)) {}

  static Vectors<Scalar> like(const Vectors<Scalar>& x) {
    return detail::allocate_view<Vectors<Scalar>>(Exec(), "bench::vectors", x.extent(0),
                                                  x.extent(1), x.extent(2), x.extent(3));
  }

  Vectors<Scalar> out;
  Vectors<Scalar> dq;
  Vectors<Scalar> dk;
  Vectors<Scalar> dv;
};

/// The two passes of one implementation, which keep their plans and scratch. `backward` needs an
/// earlier `forward`.
template <class Scalar = float>
struct AttentionPasses {
  std::function<void()> forward;
  std::function<void()> backward;
  AttentionOutputs<Scalar> outputs;
};

/// sddmm, softmax and spmm, with a number stored for each entry.
AttentionPasses<> unfused_attention(const AttentionProblem<>& problem);

template <class Scalar>
struct CountsAsDifferent {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t vector) const {
    float size = 1;
    float distance = 0;
    for (std::int64_t i = vector * width; i < (vector + 1) * width; ++i) {
      size += a[i] * a[i];
      distance += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return distance <= tolerance * tolerance * size ? 0 : 1;
  }
  const Scalar* a;
  const Scalar* b;
  std::int64_t width;
  float tolerance;
};

/// What two ways of computing in a type may differ by. TF32 has the digits of `half`.
template <class Scalar>
inline constexpr float tolerance_of = sizeof(Scalar) == 4            ? 1e-5F
                                      : std::is_same_v<Scalar, half> ? 0x1p-9F
                                                                     : 0x1p-6F;

/// Whether the two agree, relative to the larger of 1 and a vector's size.
template <class Scalar>
bool agree(const Vectors<Scalar>& a, const Vectors<Scalar>& b,
           float tolerance = tolerance_of<Scalar>) {
  const std::int64_t width = detail::extent_of(a, 3);
  const std::int64_t vectors = static_cast<std::int64_t>(a.size()) / width;
  return detail::reduce_indices<Memory>(
             Exec(), "bench::agree", vectors, experimental::Sum<std::int64_t>{},
             CountsAsDifferent<Scalar>{a.data(), b.data(), width, tolerance}) == 0;
}

template <class Scalar>
bool gradients_agree(const AttentionOutputs<Scalar>& a, const AttentionOutputs<Scalar>& b,
                     float tolerance = tolerance_of<Scalar>) {
  return agree(a.dq, b.dq, tolerance) && agree(a.dk, b.dk, tolerance) &&
         agree(a.dv, b.dv, tolerance);
}

}  // namespace lacuna::bench
