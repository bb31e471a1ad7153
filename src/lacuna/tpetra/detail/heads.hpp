#pragma once

// A multivector's columns as attention's heads.

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/tpetra/detail/call.hpp>

#include <cstddef>

namespace lacuna::detail::distributed {

/// `[row][head][feature]` over `[row][column]`, where each head has a block of columns. It does not
/// keep `columns` alive.
template <class View>
auto split_heads(const View& columns, int heads) {
  const std::size_t features = columns.extent(1) / heads;
  return Kokkos::View<typename View::value_type***, Kokkos::LayoutStride,
                      typename View::memory_space>(
      columns.data(),
      Kokkos::LayoutStride(columns.extent(0), columns.stride(0), heads,
                           features * columns.stride(1), features, columns.stride(1)));
}

template <class Vectors>
auto read_heads(const Vectors& vectors, int heads) {
  return split_heads(vectors.getLocalViewDevice(Tpetra::Access::ReadOnly), heads);
}

template <class Vectors>
auto write_heads(Vectors& vectors, int heads) {
  return split_heads(vectors.getLocalViewDevice(Tpetra::Access::ReadWrite), heads);
}

template <class Vectors>
void require_heads(const char* op, const char* name, const Vectors& vectors, int heads) {
  if (heads < 1) throw ShapeError(message(op, "Heads is ", heads, ", below 1"));
  if (width_of(vectors) % heads != 0) {
    throw ShapeError(message(op, name, " has ", width_of(vectors), " columns, which ", heads,
                             " heads cannot share equally"));
  }
}

template <class Vectors>
Terms attention_terms(const Vectors& k, const Vectors& v, int heads) {
  return {{{"the number of columns of k", width_of(k)},
           {"the number of columns of v", width_of(v)},
           {"Heads", heads}}};
}

/// What attention and its gradient share: the checks of the inputs, and room for their halos.
template <class Exec, class Matrix, class Vectors>
void prepare_attention(const char* op, Call<Exec, Matrix>& call, Checks<Matrix>& checks,
                       const Vectors& q, const Vectors& k, const Vectors& v, int heads,
                       const Matrix* bias) {
  require_heads(op, "q", q, heads);
  require_heads(op, "v", v, heads);
  checks.input("q", q, Side::row, width_of(q));
  checks.input("k", k, Side::domain, width_of(q));
  checks.input("v", v, Side::domain, width_of(v));
  if (bias) checks.input("the bias", *bias);
  call.reserve(Halo::first_input, k);
  call.reserve(Halo::second_input, v);
}

/// Lacuna's setting for the local part of `matrix`, or its default if that is null.
template <template <class...> class Setting, class Exec, class Matrix>
auto local_setting(const Call<Exec, Matrix>& call, const Matrix* matrix) {
  using Result = Local<Setting, Matrix, typename Matrix::impl_scalar_type>;
  return matrix ? Result(call.local(*matrix)) : Result();
}

}  // namespace lacuna::detail::distributed
