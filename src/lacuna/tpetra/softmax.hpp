#pragma once

#include <lacuna/sparse/softmax.hpp>
#include <lacuna/tpetra/detail/call.hpp>
#include <lacuna/tpetra/settings.hpp>

namespace lacuna::tpetra {

template <class Matrix = Tpetra::CrsMatrix<>>
struct SoftmaxOptions
    : detail::Options<MaskedRows, Plan<Matrix>&, Workspace<detail::distributed::SpaceOf<Matrix>>&> {
  using SoftmaxOptions::Options::Options;
};

template <class Matrix = Tpetra::CrsMatrix<>>
struct SoftmaxGradOptions
    : detail::Options<Plan<Matrix>&, Workspace<detail::distributed::SpaceOf<Matrix>>&> {
  using SoftmaxGradOptions::Options::Options;
};

/// lacuna::softmax over each row of `x`. No values are exchanged.
///
/// `y` must share the graph of `x`, and may be `x`. Throws ArgumentError.
template <class Exec, class... Types>
void softmax(const Exec& exec, const Tpetra::CrsMatrix<Types...>& x, Tpetra::CrsMatrix<Types...>& y,
             const detail::NonDeduced<SoftmaxOptions<Tpetra::CrsMatrix<Types...>>>& options = {}) {
  const detail::Region region("lacuna::tpetra::softmax");
  detail::distributed::Call<Exec, Tpetra::CrsMatrix<Types...>> call(exec, "tpetra::softmax",
                                                                    x.getCrsGraph(), options);
  call.begin({}, [&](auto& checks) {
    checks.input("x", x);
    checks.input("y", y);
  });
  detail::distributed::forget_norm(y);
  call.compute([&] {
    lacuna::softmax(exec, call.local(x), call.local(y),
                    {options.template get<MaskedRows>(), call.workspace()});
  });
}

/// lacuna::softmax_grad over each row of `y`, the result of softmax. No values are exchanged.
///
/// `dy` and `dx` must share the graph of `y`, and `dx` may be `y` or `dy`. Throws ArgumentError.
template <class Exec, class... Types>
void softmax_grad(
    const Exec& exec, const Tpetra::CrsMatrix<Types...>& y, const Tpetra::CrsMatrix<Types...>& dy,
    Tpetra::CrsMatrix<Types...>& dx,
    const detail::NonDeduced<SoftmaxGradOptions<Tpetra::CrsMatrix<Types...>>>& options = {}) {
  const detail::Region region("lacuna::tpetra::softmax_grad");
  detail::distributed::Call<Exec, Tpetra::CrsMatrix<Types...>> call(exec, "tpetra::softmax_grad",
                                                                    y.getCrsGraph(), options);
  call.begin({}, [&](auto& checks) {
    checks.input("y", y);
    checks.input("dy", dy);
    checks.input("dx", dx);
  });
  detail::distributed::forget_norm(dx);
  call.compute([&] {
    lacuna::softmax_grad(exec, call.local(y), call.local(dy), call.local(dx), call.workspace());
  });
}

}  // namespace lacuna::tpetra
