#pragma once

#include <lacuna/sparse/attention.hpp>
#include <lacuna/tpetra/detail/call.hpp>
#include <lacuna/tpetra/detail/heads.hpp>
#include <lacuna/tpetra/local.hpp>
#include <lacuna/tpetra/settings.hpp>

namespace lacuna::tpetra {

template <class Matrix = Tpetra::CrsMatrix<>>
struct AttentionOptions
    : detail::Options<Heads, AttentionScale, AttentionBias<Matrix>, Plan<Matrix>&, Traffic&,
                      Workspace<detail::distributed::SpaceOf<Matrix>>&> {
  using AttentionOptions::Options::Options;
};

template <class Matrix = Tpetra::CrsMatrix<>>
struct AttentionGradOptions
    : detail::Options<Heads, AttentionScale, AttentionBias<Matrix>, AttentionBiasGrad<Matrix>,
                      Plan<Matrix>&, Traffic&, Workspace<detail::distributed::SpaceOf<Matrix>>&> {
  using AttentionGradOptions::Options::Options;
};

}  // namespace lacuna::tpetra

namespace lacuna::detail::distributed {

/// `log_sum_exp` is null if it is not wanted.
template <class Exec, class Matrix, class Vectors>
void attend_into(const Exec& exec, const GraphOf<Matrix>& graph, const Vectors& q, const Vectors& k,
                 const Vectors& v, Vectors& out, NonDeduced<Vectors>* log_sum_exp,
                 const tpetra::AttentionOptions<Matrix>& options) {
  constexpr const char* op = "tpetra::attention";
  const Region region("lacuna::tpetra::attention");
  const int heads = options.template get<tpetra::Heads>().count();
  const Matrix* bias = options.template get<tpetra::AttentionBias<Matrix>>().matrix();

  Call<Exec, Matrix> call(exec, op, graph, options, options.template get<tpetra::Traffic>());
  call.begin(attention_terms(k, v, heads), [&](auto& checks) {
    prepare_attention(op, call, checks, q, k, v, heads, bias);
    checks.output("out", out, Side::row, width_of(v));
    if (log_sum_exp) checks.output("log_sum_exp", *log_sum_exp, Side::row, heads);
  });
  const Vectors& local_k = call.imported(Halo::first_input, k);
  const Vectors& local_v = call.imported(Halo::second_input, v);

  const auto run = [&](const auto&... saved) {
    lacuna::attention(
        exec, call.set_up().pattern, read_heads(q, heads), read_heads(local_k, heads),
        read_heads(local_v, heads), write_heads(out, heads), saved...,
        {options.template get<AttentionScale>(), local_setting<AttentionBias>(call, bias),
         call.attention_plan(), call.workspace()});
  };
  call.compute([&] {
    if (!log_sum_exp) return run();
    run(tpetra::local_view(*log_sum_exp, Tpetra::Access::ReadWrite));
  });
}

}  // namespace lacuna::detail::distributed

namespace lacuna::tpetra {

/// lacuna::attention, `out = softmax(scale * q * k^T + bias) * v`, over the entries of `graph`.
///
/// `q` and `out` lie on the row map. `k` and `v` lie on the domain map, and their halos are
/// imported. `k` has as many columns as `q`, and `out` as many as `v`. Throws ShapeError,
/// ArgumentError.
template <class Exec, class... Types>
void attention(
    const Exec& exec, const detail::distributed::GraphOf<Tpetra::CrsMatrix<Types...>>& graph,
    const Tpetra::MultiVector<Types...>& q, const Tpetra::MultiVector<Types...>& k,
    const Tpetra::MultiVector<Types...>& v, Tpetra::MultiVector<Types...>& out,
    const detail::NonDeduced<AttentionOptions<Tpetra::CrsMatrix<Types...>>>& options = {}) {
  detail::distributed::attend_into(exec, graph, q, k, v, out, nullptr, options);
}

/// The same, and what attention_grad needs: `log_sum_exp`, on the row map with a column per head.
template <class Exec, class... Types>
void attention(
    const Exec& exec, const detail::distributed::GraphOf<Tpetra::CrsMatrix<Types...>>& graph,
    const Tpetra::MultiVector<Types...>& q, const Tpetra::MultiVector<Types...>& k,
    const Tpetra::MultiVector<Types...>& v, Tpetra::MultiVector<Types...>& out,
    Tpetra::MultiVector<Types...>& log_sum_exp,
    const detail::NonDeduced<AttentionOptions<Tpetra::CrsMatrix<Types...>>>& options = {}) {
  detail::distributed::attend_into(exec, graph, q, k, v, out, &log_sum_exp, options);
}

/// lacuna::attention_grad: the gradients of `q`, `k` and `v`, given `dout`, the gradient of `out`.
///
/// `out`, `log_sum_exp`, the heads, the scale and the bias are those of the forward call. Each
/// gradient has the map and the columns of its argument. The halos of `k` and `v` are imported, and
/// those of `dk` and `dv` exported. Throws ShapeError, ArgumentError.
template <class Exec, class... Types>
void attention_grad(
    const Exec& exec, const detail::distributed::GraphOf<Tpetra::CrsMatrix<Types...>>& graph,
    const Tpetra::MultiVector<Types...>& q, const Tpetra::MultiVector<Types...>& k,
    const Tpetra::MultiVector<Types...>& v, const Tpetra::MultiVector<Types...>& out,
    const Tpetra::MultiVector<Types...>& log_sum_exp, const Tpetra::MultiVector<Types...>& dout,
    Tpetra::MultiVector<Types...>& dq, Tpetra::MultiVector<Types...>& dk,
    Tpetra::MultiVector<Types...>& dv,
    const detail::NonDeduced<AttentionGradOptions<Tpetra::CrsMatrix<Types...>>>& options = {}) {
  namespace distributed = detail::distributed;
  using distributed::Halo;
  using distributed::Side;
  using Matrix = Tpetra::CrsMatrix<Types...>;
  constexpr const char* op = "tpetra::attention_grad";
  const detail::Region region("lacuna::tpetra::attention_grad");
  const int heads = options.template get<Heads>().count();
  const Matrix* bias = options.template get<AttentionBias<Matrix>>().matrix();
  const Matrix* dbias = options.template get<AttentionBiasGrad<Matrix>>().matrix();
  const std::int64_t key_width = distributed::width_of(q);
  const std::int64_t value_width = distributed::width_of(v);

  distributed::Call<Exec, Matrix> call(exec, op, graph, options, options.template get<Traffic>());
  call.begin(distributed::attention_terms(k, v, heads), [&](auto& checks) {
    distributed::prepare_attention(op, call, checks, q, k, v, heads, bias);
    checks.input("out", out, Side::row, value_width);
    checks.input("log_sum_exp", log_sum_exp, Side::row, heads);
    checks.input("dout", dout, Side::row, value_width);
    checks.output("dq", dq, Side::row, key_width);
    checks.output("dk", dk, Side::domain, key_width);
    checks.output("dv", dv, Side::domain, value_width);
    if (dbias) checks.output("the bias gradient", *dbias);
    call.reserve(Halo::first_sum, dk);
    call.reserve(Halo::second_sum, dv);
  });
  if (dbias) distributed::forget_norm(*dbias);
  const auto& local_k = call.imported(Halo::first_input, k);
  const auto& local_v = call.imported(Halo::second_input, v);
  auto& dk_share = call.share_of(Halo::first_sum, dk);
  auto& dv_share = call.share_of(Halo::second_sum, dv);

  const auto read = [&](const auto& x) { return distributed::read_heads(x, heads); };
  const auto write = [&](auto& x) { return distributed::write_heads(x, heads); };
  call.compute_shares([&] {
    lacuna::attention_grad(exec, call.set_up().pattern, read(q), read(local_k), read(local_v),
                           read(out), local_view(log_sum_exp, Tpetra::Access::ReadOnly), read(dout),
                           write(dq), write(dk_share), write(dv_share),
                           {options.template get<AttentionScale>(),
                            distributed::local_setting<lacuna::AttentionBias>(call, bias),
                            distributed::local_setting<lacuna::AttentionBiasGrad>(call, dbias),
                            call.attention_plan(), call.workspace()});
  });
  call.export_sum(dk_share, dk);
  call.export_sum(dv_share, dv);
}

}  // namespace lacuna::tpetra
