#pragma once

#include <lacuna/blas/spmm.hpp>
#include <lacuna/tpetra/detail/call.hpp>
#include <lacuna/tpetra/local.hpp>
#include <lacuna/tpetra/settings.hpp>

namespace lacuna::tpetra {

/// The Op is applied to the matrix.
template <class Matrix = Tpetra::CrsMatrix<>>
struct SpmmOptions : detail::Options<Op, Plan<Matrix>&, Traffic&,
                                     Workspace<detail::distributed::SpaceOf<Matrix>>&> {
  using SpmmOptions::Options::Options;
};

/// `c = alpha * op(a) * b + beta * c`.
///
/// `b` lies on the domain map of `a` and its halo is imported; `c` lies on the row map. If the Op
/// transposes, the two change maps and the halo of `c` is exported. `c` is not read if `beta` is 0.
/// Throws ShapeError, ArgumentError.
template <class Exec, class... Types>
void spmm(const Exec& exec, typename Tpetra::CrsMatrix<Types...>::scalar_type alpha,
          const Tpetra::CrsMatrix<Types...>& a, const Tpetra::MultiVector<Types...>& b,
          typename Tpetra::CrsMatrix<Types...>::scalar_type beta, Tpetra::MultiVector<Types...>& c,
          const detail::NonDeduced<SpmmOptions<Tpetra::CrsMatrix<Types...>>>& options = {}) {
  namespace distributed = detail::distributed;
  using distributed::Halo;
  using distributed::Side;
  using Matrix = Tpetra::CrsMatrix<Types...>;
  using Value = typename Matrix::impl_scalar_type;
  const detail::Region region("lacuna::tpetra::spmm");
  const Op op = options.template get<Op>();
  const bool transposes = detail::transposes(op);
  const std::int64_t width = distributed::width_of(b);

  distributed::Call<Exec, Matrix> call(exec, "tpetra::spmm", a.getCrsGraph(), options,
                                       options.template get<Traffic>());
  call.begin({{{"the number of columns of b", width}, {"the Op", static_cast<int>(op)}}},
             [&](auto& checks) {
               checks.input("a", a);
               checks.input("b", b, transposes ? Side::row : Side::domain, width);
               checks.output("c", c, transposes ? Side::domain : Side::row, width);
               call.reserve(transposes ? Halo::first_sum : Halo::first_input, b);
             });

  const auto multiply = [&](const auto& from, Value kept, auto& to) {
    lacuna::spmm(
        exec, Value(alpha), Operand(call.local(a), op), local_view(from, Tpetra::Access::ReadOnly),
        kept, local_view(to, Tpetra::Access::ReadWrite), {call.product_plan(), call.workspace()});
  };
  if (transposes) {
    auto& share = call.share_of(Halo::first_sum, c);
    call.compute_shares([&] { multiply(b, call.has_halo() ? Value{} : Value(beta), share); });
    call.export_sum(share, c, beta);
  } else {
    const auto& local_b = call.imported(Halo::first_input, b);
    call.compute([&] { multiply(local_b, Value(beta), c); });
  }
}

}  // namespace lacuna::tpetra
