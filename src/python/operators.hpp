#pragma once

// The operators. Each takes its arrays in the order of `_operators.py`, and calls a compiled entry.

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/graph/aggregate.hpp>
#include <lacuna/linalg/lu.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>
#include <lacuna/sparse/attention.hpp>
#include <lacuna/sparse/softmax.hpp>

#include <optional>
#include <string>
#include <tuple>

#include "pattern.hpp"

namespace lacuna::python {

// The compiled types whose indices are those of a Pattern.
template <class T, class Ordinal = int, class Offset = int>
using IfInt = std::conditional_t<std::is_same_v<Ordinal, int> && std::is_same_v<Offset, int>,
                                 std::tuple<T>, std::tuple<>>;
#define LACUNA_IMPL_ITEM(...) , IfInt<__VA_ARGS__>()
#define LACUNA_IMPL_LIST(...) decltype(std::tuple_cat(std::tuple<>() __VA_ARGS__))
using Halves = LACUNA_IMPL_LIST(LACUNA_IMPL_FOR_HALF_MATRICES(LACUNA_IMPL_ITEM));
using Reals = LACUNA_IMPL_LIST(, Halves() LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_ITEM));
using SparseScalars = LACUNA_IMPL_LIST(LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_ITEM));
using ProductScalars = LACUNA_IMPL_LIST(, Halves(), SparseScalars());
using DenseScalars = LACUNA_IMPL_LIST(LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_ITEM));
static_assert(std::tuple_size_v<Reals> > 0,
              "the Python module needs a real type with int indices in LACUNA_INSTANTIATE");

/// Every axis before the last counts value sets.
template <class T>
CsrMatrix<T> matrix_of(const Call& call, const Tensor<T>& values) {
  const std::int64_t sets = values.axes.first(values.axes.rank() - 1).size();
  detail::require_fit<int>(call.op, "value sets", sets, "count");
  return {call.pattern().csr, Kokkos::View<T*, Memory>(values.data, values.axes.size()),
          static_cast<int>(sets)};
}

template <class T>
std::optional<CsrMatrix<T>> matrix_if_given(Call& call, const char* name) {
  const auto given = call.take_if_given<T>(name, values(2));
  return given ? std::optional(matrix_of(call, *given)) : std::nullopt;
}

/// The same Form, for the rank of `first` alone.
template <class T>
Form like(const Tensor<T>& first, Form form = vectors) {
  form.least_rank = form.most_rank = first.axes.rank() - int{form.axes == Form::numbers};
  return form;
}

template <class T>
detail::attention_impl::EdgeArrays<T> edge_arrays(Call& call) {
  const auto next = [&](const char* name, const Form& form) {
    return call.take_if_given<T>(name, form).value_or(Tensor<T>{});
  };
  return {next("edge_features", {2, 2, Form::other, Form::in_rows}), next("edge_weights", {2, 2}),
          next("edge_offset", {1, 1})};
}

/// A gradient has one more option, which only Python reads.
template <class... Wanted>
void attention(Call& call, bool heads_first, std::optional<double> scale, bool tf32,
               std::optional<double> slope, double dropout, std::optional<std::int64_t> seed,
               Wanted... /*wanted*/) {
  namespace impl = detail::attention_impl;
  call.heads_first = heads_first;
  if (dropout > 0 && call.is_captured()) {
    throw ArgumentError(detail::message(call.op, "a CUDA graph would repeat one draw of dropout"));
  }
  call.with_type(Reals{}, [&](auto zero) {
    using T = decltype(zero);
    using Real = detail::Accumulator<T>;
    const auto q = call.take<const T>("q", vectors);
    impl::Inputs<T, int, int, Memory> inputs{
        call.pattern().csr,
        q,
        call.take<const T>("k", like(q)),
        call.take<const T>("v", like(q)),
        scale,
        tf32,
        matrix_if_given<const T>(call, "bias"),
        slope ? AdditiveScores(*slope).negative_slope() : slope,
        AttentionDropout(dropout, 0).rate(),
        static_cast<std::uint64_t>(seed.value_or(0)),
        edge_arrays<const T>(call)};
    if (inputs.edges->features.axes.rank() == 0) inputs.edges.reset();
    auto* const plan = call.if_kept(call.pattern().attention[sizeof(T)]);
    const Form sums = like(q, {1, 3, Form::numbers});
    if constexpr (sizeof...(Wanted) > 0) {
      impl::Gradients<Tensor, T> gradients{
          call.take<const T>("out", like(q)),  call.take<const Real>("log_sum_exp", sums),
          call.take<const T>("dout", like(q)), call.take<T>("dq", like(q)),
          call.take<T>("dk", like(q)),         call.take<T>("dv", like(q))};
      const auto dbias = matrix_if_given<T>(call, "dbias");
      gradients.edges = edge_arrays<T>(call);
      impl::backward(call.exec(), inputs, gradients, dbias, plan, call.workspace);
    } else {
      const auto out = call.take<T>("out", like(q));
      const auto log_sum_exp = call.take_if_given<Real>("log_sum_exp", sums);
      impl::forward(call.exec(), inputs, out, log_sum_exp ? &*log_sum_exp : nullptr, plan,
                    call.workspace);
    }
  });
}

/// Calls `product(matrix, a, b)`, once for each member if the members have values of their own.
template <class T, class A, class B, class Product>
void for_each_member(const Call& call, const Tensor<T>& values, const Tensor<A>& a,
                     const Tensor<B>& b, const Product& product) {
  if (values.axes.rank() < 3) return product(matrix_of(call, values), a, b);
  const std::int64_t members = values.axes[0].extent;
  if (call.pattern().csr.shape().batch() != 1 || a.axes.rank() != 4 ||
      a.axes[0].extent != members || b.axes[0].extent != members) {
    throw ShapeError(detail::message(call.op,
                                     "values with 3 axes need a single pattern, and arrays ",
                                     "with 4 axes and the same batch of ", members));
  }
  for (std::int64_t member = 0; member < members; ++member) {
    const auto slice = [member](auto tensor) {
      if (tensor.data) tensor.data += member * tensor.axes[0].stride;
      tensor.axes[0].extent = 1;
      return tensor;
    };
    product(matrix_of(call, slice(values)), slice(a), slice(b));
  }
}

inline void spmm(Call& call, bool heads_first, bool transpose) {
  call.heads_first = heads_first;
  call.with_type(ProductScalars{}, [&](auto zero) {
    using T = decltype(zero);
    const auto given = call.take<const T>("values", values(3));
    const auto x = call.take<const T>("x", vectors);
    const detail::ProductSettings<Exec, CsrMatrix<T>> settings(
        SpmmOptions<CsrMatrix<T>>{call.if_kept(call.pattern().products), call.workspace});
    for_each_member(call, given, x, call.take<T>("the result", like(x)),
                    [&](const auto& a, const auto& from, const auto& to) {
                      detail::multiply_dense(call.exec(),
                                             {"the matrix", "the matrix", "x", "the result"}, 1, a,
                                             transpose ? Op::transpose : Op::none, {"x", from}, 0,
                                             {"the result", to}, settings);
                    });
  });
}

inline void sddmm(Call& call, bool heads_first, nb::handle /*sets*/) {
  call.heads_first = heads_first;
  call.with_type(ProductScalars{}, [&](auto zero) {
    using T = decltype(zero);
    const auto a = call.take<const T>("a", vectors);
    const auto b = call.take<const T>("b", like(a));
    // The operator would sum over an axis that only one side has.
    const Shape& shape = call.pattern().csr.shape();
    const auto left = detail::axis_rule(shape)(a);
    const auto right = detail::axis_rule(shape)(b);
    if (shape.batch() != 1)
      detail::require_axis(call.op, "a", "members", left.member.extent, shape.batch());
    detail::require_axis(call.op, "b", "members", right.member.extent, left.member.extent);
    detail::require_axis(call.op, "b", "heads", right.head.extent, left.head.extent);
    for_each_member(call, call.take<T>("the result", values(3)), a, b,
                    [&](const auto& c, const auto& first, const auto& second) {
                      detail::run_sddmm(call.exec(), 1, {"a", first}, {"b", second}, 0, c,
                                        call.if_kept(call.pattern().products), call.workspace);
                    });
  });
}

inline void softmax(Call& call, bool zero_masked_rows) {
  call.with_type(Reals{}, [&](auto zero) {
    using T = decltype(zero);
    const auto x = matrix_of(call, call.take<const T>("values", values(3)));
    lacuna::softmax(call.exec(), x, matrix_of(call, call.take<T>("the result", values(3))),
                    {zero_masked_rows ? MaskedRows::zeros : MaskedRows::nan, call.workspace});
  });
}

inline void softmax_grad(Call& call) {
  call.with_type(Reals{}, [&](auto zero) {
    using T = decltype(zero);
    const auto y = matrix_of(call, call.take<const T>("y", values(3)));
    const auto dy = matrix_of(call, call.take<const T>("dy", values(3)));
    lacuna::softmax_grad(call.exec(), y, dy, matrix_of(call, call.take<T>("dx", values(3))),
                         call.workspace);
  });
}

inline Reduction reduction_named(const char* op, const std::string& name) {
  if (name == "sum") return Reduction::sum;
  if (name == "mean") return Reduction::mean;
  if (name == "max") return Reduction::max;
  if (name == "min") return Reduction::min;
  throw ArgumentError(
      detail::message(op, "reduce is '", name, "' but must be sum, mean, max or min"));
}

template <class... Wanted>
void aggregate(Call& call, bool heads_first, const std::string& reduce, bool per_entry,
               Wanted... /*wanted*/) {
  namespace impl = detail::graph;
  call.heads_first = heads_first;
  call.with_type(Reals{}, [&](auto zero) {
    using T = decltype(zero);
    const Form messages = per_entry ? entry_vectors : vectors;
    const auto x = call.take<const T>("x", messages);
    const impl::MessageInputs<T, int, int, Memory> inputs{
        reduction_named(call.op, reduce),
        call.pattern().csr,
        matrix_if_given<const T>(call, "weights"),
        call.take_if_given<const T>("vector_weights", entry_vectors),
        x,
        per_entry ? impl::By::entry : impl::By::column};
    if constexpr (sizeof...(Wanted) > 0) {
      const impl::MessageGradients<T, int, int, Memory> gradients{
          call.take<const T>("y", vectors), call.take<const T>("dy", vectors),
          call.take<T>("dx", messages), matrix_if_given<T>(call, "dweights"),
          call.take_if_given<T>("dvector_weights", entry_vectors)};
      impl::run_aggregate_grad(call.exec(), inputs, gradients, call.if_kept(call.pattern().columns),
                               call.workspace);
    } else {
      impl::run_aggregate(call.exec(), inputs, call.take<T>("the result", vectors), call.workspace);
    }
  });
}

/// It becomes NumPy's LinAlgError.
struct Unsolved : Error {
  using Error::Error;
};

struct PositionIfFailed {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return statuses[i] == Status::ok ? -1 : i;
  }
  const Status* statuses;
};

/// Calls `solve(record)`. If it `checks`, it waits, and throws for the first system that failed.
template <class Solve>
void solve_systems(Call& call, std::int64_t systems, bool checks, const Solve& solve) {
  if (!checks) return solve(RecordStatus<>());
  auto* const statuses = call.scratch.take<Status>(systems);
  solve(RecordStatus<>(Kokkos::View<Status*, Memory>(statuses, systems)));
  const std::int64_t first = first_position(call, systems, PositionIfFailed{statuses});
  if (first < 0) return;
  const Status status = detail::read_back<Memory>(call.exec(), statuses + first);
  throw Unsolved(
      detail::message(call.op, "system ", first,
                      status == Status::singular     ? " is singular to working precision"
                      : status == Status::not_finite ? " holds a NaN or an infinity, or overflows"
                                                     : " makes elimination unstable",
                      "; with check=False its solution is NaN, and the others are kept"));
}

/// `b` is `[batch][set][row][side]`, with the first two only where the matrix has them.
template <class T, class A>
void solve_with(Call& call, const A& a, std::int64_t rows, std::optional<std::int64_t> batch,
                std::optional<std::int64_t> sets, LuPlan<>* plan, bool adjoint, bool checks) {
  const int row = int{batch.has_value()} + int{sets.has_value()};
  const auto arranged = [&](auto tensor) {
    const Axes given = std::exchange(tensor.axes, {});
    for (const int axis : {batch ? 0 : -1, row, sets ? row - 1 : -1, row + 1}) {
      tensor.axes.push_back(detail::in_range(axis, given.rank()) ? given[axis] : detail::Axis{});
    }
    return tensor;
  };
  const detail::solvers::SideArguments<T> sides{
      arranged(call.take<const T>("b", {row + 1, row + 2})),
      arranged(call.take<T>("x", {row + 1, row + 2})), false};
  // The operator's own message would name these axes as a C++ caller has them.
  const Axes& b = sides.b.axes;
  if (batch.value_or(1) != 1) detail::require_axis(call.op, "b", "systems", b[0].extent, *batch);
  if (sets.value_or(1) != 1) detail::require_axis(call.op, "b", "systems", b[2].extent, *sets);
  detail::require_axis(call.op, "b", "rows", b[1].extent, rows);
  solve_systems(call, batch.value_or(1) * sets.value_or(1), checks, [&](const auto& record) {
    detail::solvers::run_on_matrix(call.exec(), a,
                                   {call.op, &sides, adjoint ? Op::adjoint : Op::none},
                                   SolveOptions<>{record, plan, call.workspace});
  });
}

inline void solve(Call& call, bool adjoint, bool checks) {
  call.with_type(SparseScalars{}, [&](auto zero) {
    using T = decltype(zero);
    const auto given = call.take<const T>("values", values(2));
    const auto a = matrix_of(call, given);
    solve_with<T>(call, a, a.shape().rows(),
                  a.shape().rank() == 3 ? std::optional(a.shape().batch()) : std::nullopt,
                  given.axes.rank() == 2 ? std::optional(a.sets()) : std::nullopt,
                  a.shape().batch() == 1 ? call.if_kept(call.pattern().lu) : nullptr, adjoint,
                  checks);
  });
}

inline void solve_dense(Call& call, bool adjoint, bool checks) {
  call.with_type(DenseScalars{}, [&](auto zero) {
    using T = decltype(zero);
    const auto [data, axes] = call.take<const T>("a", {2, 3});
    const bool has_batch = axes.rank() == 3;
    const detail::Axis batch = has_batch ? axes[0] : detail::Axis{};
    const Axes own = axes.from(int{has_batch});
    const Kokkos::LayoutStride layout(batch.extent, batch.stride, own[0].extent, own[0].stride,
                                      own[1].extent, own[1].stride);
    solve_with<T>(call, Kokkos::View<const T***, Kokkos::LayoutStride, Memory>(data, layout),
                  own[0].extent, has_batch ? std::optional(batch.extent) : std::nullopt,
                  std::nullopt, nullptr, adjoint, checks);
  });
}

inline void tridiagonal_solve(Call& call, int axis, bool periodic, bool adjoint, bool checks) {
  call.with_type(DenseScalars{}, [&](auto zero) {
    using T = decltype(zero);
    const Form any{1, detail::most_view_axes};
    const detail::tridiagonal::Operands<T> operands{
        {call.take<const T>("lower", any), call.take<const T>("main", any),
         call.take<const T>("upper", any), call.take<const T>("b", any)},
        call.take<T>("x", any),
        Along(axis),
        adjoint ? Op::adjoint : Op::none,
        periodic ? Boundary::periodic : Boundary::open,
        false};
    const Axes& axes = operands.output.axes;
    const Axes systems = axes.without(detail::checked_axis(call.op, "b", axes, axis));
    solve_systems(call, systems.size(), checks, [&](const auto& record) {
      detail::tridiagonal::solve(call.exec(), operands, true, record, call.workspace);
    });
  });
}

}  // namespace lacuna::python
