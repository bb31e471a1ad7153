#pragma once

// From the arguments of a solver to its systems.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/linalg/detail/solvers/systems.hpp>
#include <lacuna/linalg/shifted.hpp>

#include <array>
#include <cstdint>
#include <type_traits>

#define LACUNA_IMPL_CHECK_MATRIX(op, Exec, A)                                                     \
  static_assert(::lacuna::detail::solvers::Traits<A>::is_valid,                                   \
                "lacuna::" op                                                                     \
                ": a must be a CsrMatrix or a View of rank 2 or 3, of float, double or a "        \
                "Kokkos::complex of those. A shift has numbers, or rank-1 Views of that type or " \
                "of its real parts, in the matrix's memory space");                               \
  LACUNA_IMPL_REQUIRE_ACCESS(op, Exec, ::lacuna::detail::solvers::MemoryOf<A>)

#define LACUNA_IMPL_CHECK_SIDES(op, Exec, Scalar, B, X)                                           \
  static_assert(::lacuna::detail::solvers::are_sides_of<Scalar, B, X>,                            \
                "lacuna::" op                                                                     \
                ": b and x must be Views of one rank, from 1 to 4, and of the matrix's type, or " \
                "complex beside a real matrix; x must be writable");                              \
  LACUNA_IMPL_REQUIRE_ACCESS(op, Exec, typename B::memory_space);                                 \
  LACUNA_IMPL_REQUIRE_ACCESS(op, Exec, typename X::memory_space)

namespace lacuna::detail::solvers {

template <class T>
inline constexpr bool is_solver_scalar =
    std::is_same_v<RealOf<T>, float> || std::is_same_v<RealOf<T>, double>;

/// Of a dense View.
template <class A>
struct Traits {
  using Scalar = typename A::non_const_value_type;
  using Memory = typename A::memory_space;
  using Pattern = CsrPattern<int, int, Memory>;
  static constexpr bool is_valid = is_solver_scalar<Scalar> && rank_of<A> >= 2 && rank_of<A> <= 3;
};

template <class T, class Ordinal, class Offset, class MemorySpace>
struct Traits<CsrMatrix<T, Ordinal, Offset, MemorySpace>> {
  using Scalar = std::remove_const_t<T>;
  using Memory = MemorySpace;
  using Pattern = CsrPattern<Ordinal, Offset, Memory>;
  static constexpr bool is_valid = is_solver_scalar<Scalar>;
};

template <class Alpha, class Beta, class A>
struct Traits<Shifted<Alpha, Beta, A>> : Traits<A> {
  template <class Given, class Scalar = typename Traits<A>::Scalar>
  static constexpr bool takes() {
    if constexpr (is_view<Given>) {
      using T = typename Given::non_const_value_type;
      return rank_of<Given> == 1 &&
             (std::is_same_v<T, Scalar> ||
              std::is_same_v<T, RealOf<Scalar>>)&&std::is_same_v<typename Given::memory_space,
                                                                 typename Traits<A>::Memory>;
    } else {
      return std::is_constructible_v<Scalar, Given>;
    }
  }
  static constexpr bool is_valid = Traits<A>::is_valid && takes<Alpha>() && takes<Beta>();
};

template <class A>
using ScalarOf = typename Traits<A>::Scalar;
template <class A>
using MemoryOf = typename Traits<A>::Memory;

template <class Scalar, class B, class X, class T = typename X::value_type>
inline constexpr bool are_sides_of =
    std::is_same_v<typename B::non_const_value_type, T> &&
    (std::is_same_v<T, Scalar> ||
     std::is_same_v<T, Kokkos::complex<Scalar>>)&&rank_of<B> == rank_of<X>&& rank_of<B> >= 1 &&
    rank_of<B> <= 4;

template <class A>
const A& unshifted(const A& a) {
  return a;
}
template <class Alpha, class Beta, class A>
const A& unshifted(const Shifted<Alpha, Beta, A>& a) {
  return a.matrix;
}

/// A solver's first argument.
template <class Scalar>
struct MatrixArgument {
  void require_apart_from(const char* op, const char* name, const Footprint& output) const {
    for (const Footprint& input : inputs) require_apart(op, name, output, "a", input);
  }

  Extents extents;
  Matrices<Scalar> matrices;
  bool is_shifted;
  /// Values, offsets, columns, alpha and beta.
  std::array<Footprint, 5> inputs;
};

inline Footprint no_footprint() {
  Axes empty;
  empty.push_back({0, 1});
  return Tensor<char>{nullptr, empty};
}

template <class Scalar>
MatrixArgument<Scalar> square_argument(const char* op, const Shape& shape, std::int64_t heads,
                                       const Footprint& values) {
  if (shape.rows() != shape.cols()) {
    throw ShapeError(message(op, "a is ", shape.to_string(), " but must be square"));
  }
  require_fit<int>(op, "rows", shape.rows() + most_team_threads, "row number");
  values.require_memory(op, "a");
  const Footprint none = no_footprint();
  MatrixArgument<Scalar> result{{shape.batch(), heads, shape.rows(), shape.rank() == 3},
                                {},
                                false,
                                {values, none, none, none, none}};
  result.matrices.first.rows = static_cast<int>(shape.rows());
  result.matrices.first.by_length = Divider(shape.rows());
  result.matrices.heads = Divider(heads);
  return result;
}

template <class... Properties>
auto matrix_argument(const char* op, const Kokkos::View<Properties...>& a) {
  constexpr int rank = rank_of<Kokkos::View<Properties...>>;
  const Shape shape = rank == 2 ? Shape(extent_of(a, 0), extent_of(a, 1))
                                : Shape(extent_of(a, 0), extent_of(a, 1), extent_of(a, 2));
  auto result = square_argument<ScalarOf<Kokkos::View<Properties...>>>(op, shape, 1, a);
  result.matrices.first.values = a.data();
  result.matrices.first.row_stride = stride_of(a, rank - 2);
  result.matrices.first.column_stride = stride_of(a, rank - 1);
  result.matrices.batch_stride = shape.batch() > 1 ? stride_of(a, 0) : 0;
  return result;
}

template <class T, class Ordinal, class Offset, class MemorySpace>
auto matrix_argument(const char* op, const CsrMatrix<T, Ordinal, Offset, MemorySpace>& a) {
  auto result = square_argument<std::remove_const_t<T>>(op, a.shape(), a.sets(), a.values());
  result.matrices.first.values = a.values().data();
  result.matrices.first.offsets = {a.pattern().offsets().data(), sizeof(Offset) == 8};
  result.matrices.first.columns = {a.pattern().columns().data(), sizeof(Ordinal) == 8};
  result.matrices.head_stride = a.sets() > 1 ? a.nnz() : 0;
  result.matrices.stacked_rows = a.shape().batch() > 1 ? a.shape().rows() : 0;
  result.inputs[1] = a.pattern().offsets();
  result.inputs[2] = a.pattern().columns();
  return result;
}

template <class Alpha, class Beta, class A>
auto matrix_argument(const char* op, const Shifted<Alpha, Beta, A>& a) {
  using Scalar = ScalarOf<A>;
  auto result = matrix_argument(op, a.matrix);
  result.is_shifted = true;
  Extents& extents = result.extents;
  bool may_repeat = extents.members() == 1;
  const auto coefficient = [&](const char* name, const auto& given, Footprint& footprint) {
    if constexpr (is_view<std::decay_t<decltype(given)>>) {
      if (std::exchange(may_repeat, false)) {
        (extents.has_batch_axis ? extents.batch : extents.heads) = extent_of(given);
        result.matrices.heads = Divider(extents.heads);
      }
      require_extent(op, name, extent_of(given), extents.members(), "one for each member");
      footprint = given;
      footprint.require_memory(op, name);
      constexpr int parts = is_complex<std::decay_t<decltype(*given.data())>> ? 2 : 1;
      return Coefficient<Scalar>{0, reinterpret_cast<const RealOf<Scalar>*>(given.data()),
                                 parts * stride_of(given), parts == 2};
    } else {
      return Coefficient<Scalar>{static_cast<Scalar>(given)};
    }
  };
  result.matrices.alpha = coefficient("alpha", a.alpha, result.inputs[3]);
  result.matrices.beta = coefficient("beta", a.beta, result.inputs[4]);
  return result;
}

/// `b` and `x`, as numbers of the matrix's type.
template <class Scalar>
struct SideArguments {
  Tensor<const Scalar> b;
  Tensor<Scalar> x;
  /// Whether they have gained a last axis, for the parts of complex numbers.
  bool has_parts;
};

template <class Scalar, class B, class X>
SideArguments<Scalar> side_arguments(const B& b, const X& x) {
  return {tensor_of_parts<Scalar>(read_tensor(b)), tensor_of_parts<Scalar>(write_tensor(x)),
          !std::is_same_v<typename X::value_type, Scalar>};
}

/// The axes are `[batch][row][head][feature]`: the batch only if the matrices have one, and as many
/// of the others as the rank leaves. A matrix axis of extent 1 serves all of that axis of `b`.
///
/// Throws ShapeError, ArgumentError, OverflowError.
template <class Scalar>
Sides<Scalar> checked_sides(const char* op, const Extents& extents,
                            const SideArguments<Scalar>& given) {
  const int rank = given.b.axes.rank() - int{given.has_parts};
  const int first_role = rank == 4 || (extents.has_batch_axis && rank > 1) ? 0 : 1;
  require_extents(op, "x", given.x.axes.first(rank), given.b.axes.first(rank), "the shape of b");
  if (given.x.data != given.b.data || !given.x.axes.has_offsets_of(given.b.axes)) {
    require_apart(op, "x", given.x, "b", given.b);
  }

  using Step = typename Sides<Scalar>::Step;
  std::array<std::int64_t, 5> lengths{1, 1, 1, 1, 1};
  std::array<Step, 5> steps{};
  std::string text = "b is ";
  for (int axis = 0; axis < given.b.axes.rank(); ++axis) {
    constexpr std::array roles{"[batch ", "[row ", "[head ", "[feature "};
    const int role = axis < rank ? first_role + axis : 4;
    lengths[role] = given.b.axes[axis].extent;
    steps[role] = {given.b.axes[axis].stride, given.x.axes[axis].stride};
    if (axis < rank) text += concat(roles[role], lengths[role], "]");
  }
  const std::array<std::int64_t, 5> own{extents.batch, extents.rows, extents.heads, 1, 1};
  Sides<Scalar> sides;
  std::int64_t count = 1;
  for (int role = 4, axis = 0; role >= 0; --role) {
    if (lengths[role] == own[role]) continue;
    if (role == 1 || own[role] != 1) {
      throw ShapeError(message(op, text, ", but the systems are ",
                               extents.has_batch_axis ? concat("[batch ", extents.batch, "]") : "",
                               "[row ", extents.rows, "][head ", extents.heads,
                               "]; a head goes with each value set"));
    }
    count *= lengths[role];
    sides.extents[axis] = Divider(lengths[role]);
    sides.steps[axis++] = steps[role];
  }
  require_fit<int>(op, "right-hand sides", count, "count");
  sides.b = given.b.data;
  sides.x = given.x.data;
  sides.rows = static_cast<int>(extents.rows);
  sides.count = static_cast<int>(count);
  sides.heads = Divider(extents.heads);
  sides.batch_step = steps[0];
  sides.row_step = steps[1];
  sides.head_step = steps[2];
  return sides;
}

}  // namespace lacuna::detail::solvers
