#pragma once

#include "sparse/attention/cases.hpp"

#include <lacuna/sparse/attention.hpp>

#include <limits>
#include <optional>
#include <type_traits>

namespace lacuna::test {

/// Edge features and their projection, or room for the gradients of those.
template <class Scalar>
struct DeviceEdges {
  DeviceEdges(const AttentionInputs& inputs, Layout layout, bool is_blank)
      : given(inputs.edges.value_or(reference::EdgeInputs{})),
        features(tensor({inputs.pattern.nnz(), given.columns}, given.features, is_blank), layout),
        weights(
            tensor({inputs.k.heads * inputs.k.features, given.columns}, given.weights, is_blank),
            layout),
        offset(tensor({size_of(given.offset)}, given.offset, is_blank), layout),
        exists(inputs.edges.has_value()) {}

  static Tensor tensor(const Indices& shape, const Values& values, bool is_blank) {
    return is_blank ? poisoned_tensor(shape) : Tensor{shape, values};
  }

  template <class Setting>
  Setting setting() const {
    if (!exists) return {};
    const auto a = features.template view<2>();
    const auto w = weights.template view<2>();
    return given.offset.empty() ? Setting(a, w) : Setting(a, w, offset.template view<1>());
  }
  reference::EdgeInputs results() const {
    return {given.columns, features.elements(), weights.elements(), offset.elements()};
  }

  reference::EdgeInputs given;
  DeviceTensor<Scalar> features, weights, offset;
  bool exists;
};

/// The arguments of both passes in the default memory space, with poison in the outputs.
template <class Matrix>
struct DeviceAttention {
  using Scalar = typename Matrix::value_type;
  using Real = detail::Accumulator<Scalar>;
  using Ordinal = typename Matrix::ordinal_type;
  using Offset = typename Matrix::offset_type;

  static DenseOperand blank(const DenseOperand& like, std::int64_t width) {
    const std::int64_t size = like.members * like.rows * like.heads * width;
    return {like.members, like.rows, like.heads, width, Values(size, double{poison})};
  }

  explicit DeviceAttention(const AttentionInputs& given, Layout layout = Layout::right)
      : inputs(given),
        bias(device_csr<Matrix>(given.pattern)),
        dbias(poisoned_like(bias)),
        q(given.q, layout),
        k(given.k, layout),
        v(given.v, layout),
        dout(given.dout, layout),
        out(blank(given.dout, given.v.features), layout),
        log_sum_exp(blank(given.q, 1), layout),
        dq(blank(given.q, given.q.features), layout),
        dk(blank(given.k, given.k.features), layout),
        dv(blank(given.v, given.v.features), layout),
        edges(given, layout, false),
        dedges(given, layout, true) {}

  auto bias_setting() const {
    using Bias = decltype(AttentionBias(bias));
    return inputs.has_bias ? Bias(bias) : Bias();
  }
  /// Those that both passes take, and `others`.
  template <class Options, class... Others>
  Options settings(Others&&... others) const {
    return {bias_setting(),
            inputs.scale ? AttentionScale(*inputs.scale) : AttentionScale(),
            inputs.negative_slope ? AdditiveScores(*inputs.negative_slope) : AdditiveScores(),
            AttentionDropout(inputs.dropout_rate, inputs.seed),
            edges.template setting<EdgeFeatures<Scalar>>(),
            others...};
  }
  auto edge_gradients() const { return dedges.template setting<EdgeFeaturesGrad<Scalar>>(); }

  template <class... Settings>
  void forward(const Exec& exec, Settings&... others) const {
    attention(exec, bias.pattern(), q.matrices(), k.matrices(), v.matrices(), out.matrices(),
              log_sum_exp.vectors(),
              settings<AttentionOptions<Scalar, Ordinal, Offset>>(others...));
  }
  template <class... Settings>
  void backward(const Exec& exec, Settings&... others) const {
    attention_grad(exec, bias.pattern(), q.matrices(), k.matrices(), v.matrices(), out.matrices(),
                   log_sum_exp.vectors(), dout.matrices(), dq.matrices(), dk.matrices(),
                   dv.matrices(),
                   settings<AttentionGradOptions<Scalar, Ordinal, Offset>>(
                       AttentionBiasGrad(dbias), edge_gradients(), others...));
  }

  /// Both passes, with kernels of the test's choice. The windows are used only if `choose` is
  /// given.
  template <class Backend>
  void run_on(detail::attention_impl::ChooseBlockKernels<Exec, Scalar> choose = nullptr,
              AttentionPrecision precision = AttentionPrecision::full) const {
    namespace impl = detail::attention_impl;
    const auto read = [](const auto& x) { return detail::read_tensor(x.matrices()); };
    const auto write = [](const auto& x) { return detail::write_tensor(x.matrices()); };
    const auto given = impl::inputs_of(bias.pattern(), q.matrices(), k.matrices(), v.matrices(),
                                       settings<AttentionOptions<Scalar>>(precision));
    const auto saved = detail::write_tensor(log_sum_exp.vectors());
    Workspace<> workspace;
    AttentionPlan<> plan;
    auto* const used_plan = choose ? &plan : nullptr;
    if (!choose) choose = impl::block_kernels<Exec, Scalar>;
    impl::forward<Backend>(Exec(), given, write(out), &saved, used_plan, &workspace, choose);
    impl::backward<Backend>(Exec(), given,
                            {read(out),
                             {saved.data, saved.axes},
                             read(dout),
                             write(dq),
                             write(dk),
                             write(dv),
                             edge_gradients().arrays()},
                            inputs.wants_dbias ? std::optional(dbias) : std::nullopt, used_plan,
                            &workspace, choose);
    Exec().fence();
  }

  AttentionResults results() const {
    const auto read = [](const auto& tensor, DenseOperand extents) {
      extents.values = tensor.elements();
      return extents;
    };
    return {read(out, inputs.dout), read(log_sum_exp, blank(inputs.q, 1)),
            read(dq, inputs.q),     read(dk, inputs.k),
            read(dv, inputs.v),     host_values(dbias.values()),
            dedges.results()};
  }

  AttentionInputs inputs;
  Matrix bias;
  Matrix dbias;
  DeviceOperand<Scalar> q, k, v, dout, out;
  DeviceOperand<Real> log_sum_exp;
  DeviceOperand<Scalar> dq, dk, dv;
  DeviceEdges<Scalar> edges, dedges;
};

template <class Scalar>
AttentionRunner runner_of(const char* name, const decltype(AttentionRunner::run)& run) {
  using Limits = std::numeric_limits<detail::Accumulator<Scalar>>;
  // A probability that is subnormal may be 0, and thousands of them may meet in a sum.
  const double least = 0x1p16 * Limits::min();
  if (std::is_same_v<Scalar, bfloat16>)
    return {name, run, Limits::epsilon(), 0x1p-7, least, 0x1.fep127};
  if (sizeof(Scalar) == 2) return {name, run, Limits::epsilon(), 0x1p-10, 0x1p-24, 65504};
  return {name, run, Limits::epsilon(), 0, least, Limits::max()};
}

/// Without a plan.
template <class Matrix, class Backend = void>
AttentionRunner attention_runner(const char* name) {
  return runner_of<typename Matrix::value_type>(
      name, [](const AttentionInputs& inputs, Layout layout) {
        const DeviceAttention<Matrix> call(inputs, layout);
        if constexpr (std::is_void_v<Backend>) {
          call.forward(Exec());
          call.backward(Exec());
        } else {
          call.template run_on<Backend>();
        }
        return call.results();
      });
}

/// With a plan that keeps every window it can, and splits all but the shortest.
template <class Matrix,
          auto Choose = detail::attention_impl::block_kernels<Exec, typename Matrix::value_type>>
AttentionRunner block_runner(const char* name,
                             AttentionPrecision precision = AttentionPrecision::full) {
  using Scalar = typename Matrix::value_type;
  AttentionRunner runner =
      runner_of<Scalar>(name, [=](const AttentionInputs& inputs, Layout layout) {
        const DeviceAttention<Matrix> call(inputs, layout);
        call.template run_on<void>(
            [](const Exec& exec, int key_width, int value_width) {
              auto kernels = Choose(exec, key_width, value_width);
              kernels.rule.column_cost = 0;
              kernels.rule.longest_piece = 4;
              return kernels;
            },
            precision);
        return call.results();
      });
  runner.rounds_weights = sizeof(Scalar) == 2;
  if (precision == AttentionPrecision::tf32) runner.epsilon = 0x1p-11;
  return runner;
}

}  // namespace lacuna::test
