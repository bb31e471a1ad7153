#pragma once

// The dense half of edge features: products of each row's vector with a head's projection `W`.
//
// An entry's features are preceded by a 1, so that the offset is the first column of `W`, and are
// padded with zeros to whole quads. A row's **coefficients** are as many numbers.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/sparse/detail/attention/operands.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {

inline constexpr int quad_size = 4;

template <class Real>
using Quad = Pack<Real, quad_size>;

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_multiple(Quad<Real>& sum, Real factor, const Quad<Real>& x) {
  LACUNA_IMPL_UNROLL
  for (int c = 0; c < quad_size; ++c) sum[c] = multiply_add(factor, x[c], sum[c]);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_dot(Real& sum, const Quad<Real>& a, const Quad<Real>& b) {
  LACUNA_IMPL_UNROLL
  for (int c = 0; c < quad_size; ++c) sum = multiply_add(a[c], b[c], sum);
}

/// The layout of the coefficients: `[head][member][row][quad]`.
struct Coefficients {
  /// `vector` counts the rows of all members.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t at(std::int64_t head, std::int64_t vector) const {
    return (head * vectors + vector) * quads.divisor();
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t at(const Place& place) const {
    return at(place.head, place.member * rows.divisor() + place.row);
  }
  std::int64_t size() const { return at(heads.divisor(), 0); }

  Divider quads;
  Divider heads;
  Divider rows;
  std::int64_t vectors;
};

template <class Scalar>
struct Projection : Coefficients {
  using Real = Accumulator<Scalar>;
  static constexpr int features = pack_features<Scalar>;
  /// Rows that share each load of `W`.
  static constexpr int batch = 4;
  using Elements = Pack<Scalar, features>;

  /// `W` has the heads of the queries, as `[quad][feature of a pack][head][pack]`. Neighbouring
  /// threads then read neighbouring quads.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t in_matrix(std::int64_t quad, int j, std::int64_t head,
                                                     std::int64_t pack) const {
    return ((quad * features + j) * heads.divisor() + head) * packs.divisor() + pack;
  }
  KOKKOS_FUNCTION std::int64_t matrix_size() const { return in_matrix(quads.divisor(), 0, 0, 0); }

  /// Spare rows repeat the last.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION auto* packs_of(const Dense<T>& x, std::int64_t head,
                                             std::int64_t vector) const {
    std::int64_t member = min(vector, vectors - 1);
    const std::int64_t row = take_digit(member, rows);
    using Result = std::conditional_t<std::is_const_v<T>, const Elements, Elements>;
    return reinterpret_cast<Result*>(x.at({member, row, head}));
  }

  Divider packs;
  Quad<Real>* matrix;
};

/// `W` and its gradient as the caller has them: a row for each head of the keys and feature.
template <class T>
struct GivenMatrix {
  /// Null for padding, and for an array that is not given.
  KOKKOS_FUNCTION T* at(std::int64_t row, std::int64_t column) const {
    if (column == 0) return offset.data ? &offset[row] : nullptr;
    return column <= columns && weights.data ? &weights(row, column - 1) : nullptr;
  }

  Strided<T, 2> weights;
  Strided<T> offset;
  std::int64_t columns;
  std::int64_t width;
  int group;
};

template <class Scalar>
struct StageMatrix : Projection<Scalar> {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    std::int64_t rest = i;
    const std::int64_t pack = take_digit(rest, this->packs);
    const std::int64_t head = take_digit(rest, this->heads);
    const std::int64_t feature = pack * this->features + rest % this->features;
    for (int c = 0; c < quad_size; ++c) {
      const Scalar* const from = feature < given.width
                                     ? given.at(head / given.group * given.width + feature,
                                                rest / this->features * quad_size + c)
                                     : nullptr;
      this->matrix[i][c] = from ? static_cast<Real>(*from) : 0;
    }
  }
  GivenMatrix<const Scalar> given;
};

/// `coefficients = transpose(W) x`, for one quad of a batch of rows.
template <class Scalar>
struct Contract : Projection<Scalar> {
  using Base = Projection<Scalar>;
  using Real = Accumulator<Scalar>;

  /// Batches that follow each other with one head, so that a warp's loads of `W` coincide.
  static constexpr int run = 32;

  std::int64_t count() const {
    return divide_up<std::int64_t>(this->vectors, Base::batch * run) * run * this->heads.divisor() *
           this->quads.divisor();
  }

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t quad = take_digit(i, this->quads);
    const std::int64_t in_run = i % run;
    i /= run;
    const std::int64_t head = take_digit(i, this->heads);
    const std::int64_t first = (i * run + in_run) * Base::batch;
    if (first >= this->vectors) return;
    const typename Base::Elements* from[Base::batch];
    LACUNA_IMPL_UNROLL
    for (int r = 0; r < Base::batch; ++r) from[r] = this->packs_of(x, head, first + r);
    Quad<Real> sums[Base::batch] = {};
    for (int pack = 0; pack < this->packs.divisor(); ++pack) {
      typename Base::Elements elements[Base::batch];
      LACUNA_IMPL_UNROLL
      for (int r = 0; r < Base::batch; ++r) elements[r] = load_constant(from[r] + pack);
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < Base::features; ++j) {
        const auto w = load_constant(this->matrix + this->in_matrix(quad, j, head, pack));
        LACUNA_IMPL_UNROLL
        for (int r = 0; r < Base::batch; ++r) add_multiple<Real>(sums[r], elements[r][j], w);
      }
    }
    LACUNA_IMPL_UNROLL
    for (int r = 0; r < Base::batch; ++r) {
      if (first + r < this->vectors) coefficients[this->at(head, first + r) + quad] = sums[r];
    }
  }

  Dense<const Scalar> x;
  Quad<Real>* coefficients;
};

/// `x += W coefficients`, for one pack of a batch of rows.
template <class Scalar>
struct Expand : Projection<Scalar> {
  using Base = Projection<Scalar>;
  using Real = Accumulator<Scalar>;

  std::int64_t count() const {
    return divide_up<std::int64_t>(this->vectors, Base::batch) * this->heads.divisor() *
           this->packs.divisor();
  }

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t pack = take_digit(i, this->packs);
    const std::int64_t head = take_digit(i, this->heads);
    const std::int64_t first = i * Base::batch;
    typename Base::Elements old[Base::batch];
    LACUNA_IMPL_UNROLL
    for (int r = 0; r < Base::batch; ++r) {
      if (first + r < this->vectors) old[r] = this->packs_of(x, head, first + r)[pack];
    }
    Real sums[Base::batch][Base::features] = {};
    for (int quad = 0; quad < this->quads.divisor(); ++quad) {
      Quad<Real> own[Base::batch];
      LACUNA_IMPL_UNROLL
      for (int r = 0; r < Base::batch; ++r)
        own[r] =
            load_constant(coefficients + this->at(head, min(first + r, this->vectors - 1)) + quad);
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < Base::features; ++j) {
        const auto w = load_constant(this->matrix + this->in_matrix(quad, j, head, pack));
        LACUNA_IMPL_UNROLL
        for (int r = 0; r < Base::batch; ++r) add_dot(sums[r][j], w, own[r]);
      }
    }
    LACUNA_IMPL_UNROLL
    for (int r = 0; r < Base::batch; ++r) {
      if (first + r >= this->vectors) continue;
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < Base::features; ++j)
        old[r][j] = static_cast<Scalar>(static_cast<Real>(old[r][j]) + sums[r][j]);
      this->packs_of(x, head, first + r)[pack] = old[r];
    }
  }

  Dense<Scalar> x;
  const Quad<Real>* coefficients;
};

/// The gradient of `W` over a run of rows, for one pack and quad: the outer products of `q` and
/// `dout` with their coefficients.
template <class Scalar>
struct SumOuterProducts : Projection<Scalar> {
  using Base = Projection<Scalar>;
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t pack = take_digit(i, this->packs);
    const std::int64_t quad = take_digit(i, this->quads);
    const std::int64_t head = take_digit(i, this->heads);
    const std::int64_t end = min((i + 1) * run, this->vectors);
    Quad<Real> sums[Base::features] = {};
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t first = i * run; first < end; first += Base::batch) {
      typename Base::Elements elements[Base::batch][sides];
      Quad<Real> own[Base::batch][sides];
      Real weights[Base::batch];
      LACUNA_IMPL_UNROLL
      for (int r = 0; r < Base::batch; ++r) {
        const std::int64_t at = this->at(head, min(first + r, end - 1));
        weights[r] = load_constant(coefficients[value_side][at].items);
        LACUNA_IMPL_UNROLL
        for (int side = 0; side < sides; ++side) {
          elements[r][side] = load_constant(this->packs_of(x[side], head, first + r) + pack);
          own[r][side] = load_constant(coefficients[side] + at + quad);
        }
      }
      LACUNA_IMPL_UNROLL
      for (int r = 0; r < Base::batch; ++r) {
        // A row whose probabilities add up to zero takes no part, whatever its vectors hold.
        if (first + r >= end || weights[r] == 0) continue;
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < sides * Base::features; ++k)
          add_multiple<Real>(sums[k / sides], elements[r][k % sides][k / sides], own[r][k % sides]);
      }
    }
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < Base::features; ++j)
      parts[i * this->matrix_size() + this->in_matrix(quad, j, head, pack)] = sums[j];
  }

  Dense<const Scalar> x[sides];
  const Quad<Real>* coefficients[sides];
  std::int64_t run;
  Quad<Real>* parts;
};

/// Adds up the runs, and the heads that share a head of the keys.
template <class Scalar>
struct DeliverMatrix : Projection<Scalar> {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto c = static_cast<int>(i % quad_size);
    std::int64_t rest = i / quad_size;
    const std::int64_t pack = take_digit(rest, this->packs);
    const std::int64_t head = take_digit(rest, this->heads);
    const std::int64_t feature = pack * this->features + rest % this->features;
    if (feature >= given.width || head % given.group != 0) return;
    Scalar* const to =
        given.at(head / given.group * given.width + feature, rest / this->features * quad_size + c);
    if (!to) return;
    double sum = 0;
    for (int k = 0; k < given.group; ++k) {
      const Quad<Real>* const own = parts + i / quad_size + k * this->packs.divisor();
      for (std::int64_t part = 0; part < runs; ++part) sum += own[part * this->matrix_size()][c];
    }
    *to = static_cast<Scalar>(sum);
  }

  GivenMatrix<Scalar> given;
  const Quad<Real>* parts;
  std::int64_t runs;
};

}  // namespace lacuna::detail::attention_impl
