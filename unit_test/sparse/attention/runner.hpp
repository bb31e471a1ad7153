#pragma once

#include "sparse/attention/cases.hpp"

#include <lacuna/sparse/attention.hpp>

#include <limits>
#include <optional>
#include <type_traits>

namespace lacuna::test {

/// The arguments of both passes in the default memory space, with poison in the outputs.
template <class Matrix>
struct DeviceAttention {
  using Scalar = typename Matrix::value_type;
  using Real = detail::Accumulator<Scalar>;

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
        dv(blank(given.v, given.v.features), layout) {}

  auto bias_setting() const {
    using Bias = decltype(AttentionBias(bias));
    return inputs.has_bias ? Bias(bias) : Bias();
  }
  AttentionScale scale_setting() const {
    return inputs.scale ? AttentionScale(*inputs.scale) : AttentionScale();
  }

  template <class... Settings>
  void forward(const Exec& exec, Settings&... settings) const {
    attention(exec, bias.pattern(), q.matrices(), k.matrices(), v.matrices(), out.matrices(),
              log_sum_exp.vectors(), {bias_setting(), scale_setting(), settings...});
  }
  template <class... Settings>
  void backward(const Exec& exec, Settings&... settings) const {
    attention_grad(exec, bias.pattern(), q.matrices(), k.matrices(), v.matrices(), out.matrices(),
                   log_sum_exp.vectors(), dout.matrices(), dq.matrices(), dk.matrices(),
                   dv.matrices(),
                   {bias_setting(), scale_setting(), AttentionBiasGrad(dbias), settings...});
  }

  /// Both passes, on a back end that is not the execution space's own.
  template <class Backend>
  void run_on() const {
    namespace impl = detail::attention_impl;
    const auto read = [](const auto& x) { return detail::read_tensor(x.matrices()); };
    const auto write = [](const auto& x) { return detail::write_tensor(x.matrices()); };
    const auto given = impl::inputs_of(bias.pattern(), q.matrices(), k.matrices(), v.matrices(),
                                       AttentionOptions<Scalar>(bias_setting(), scale_setting()));
    const auto saved = detail::write_tensor(log_sum_exp.vectors());
    Workspace<> workspace;
    AttentionPlan<> plan;
    impl::forward<Backend>(Exec(), given, write(out), &saved, &workspace);
    impl::backward<Backend>(
        Exec(), given,
        {read(out), {saved.data, saved.axes}, read(dout), write(dq), write(dk), write(dv)},
        std::optional(dbias), &plan, &workspace);
    Exec().fence();
  }

  AttentionResults results() const {
    const auto read = [](const auto& tensor, DenseOperand extents) {
      extents.values = tensor.elements();
      return extents;
    };
    return {read(out, inputs.dout), read(log_sum_exp, blank(inputs.q, 1)),
            read(dq, inputs.q),     read(dk, inputs.k),
            read(dv, inputs.v),     host_values(dbias.values())};
  }

  AttentionInputs inputs;
  Matrix bias;
  Matrix dbias;
  DeviceOperand<Scalar> q, k, v, dout, out;
  DeviceOperand<Real> log_sum_exp;
  DeviceOperand<Scalar> dq, dk, dv;
};

template <class Matrix, class Backend = void>
AttentionRunner attention_runner(const char* name) {
  using Scalar = typename Matrix::value_type;
  using Limits = std::numeric_limits<detail::Accumulator<Scalar>>;
  const auto run = [](const AttentionInputs& inputs, Layout layout) {
    const DeviceAttention<Matrix> call(inputs, layout);
    if constexpr (std::is_void_v<Backend>) {
      call.forward(Exec());
      call.backward(Exec());
    } else {
      call.template run_on<Backend>();
    }
    return call.results();
  };
  constexpr bool is_half = sizeof(Scalar) == 2;
  // A probability that is subnormal may be 0, and thousands of them may meet in a sum.
  return {name,
          run,
          Limits::epsilon(),
          is_half ? 0x1p-10 : 0,
          is_half ? 0x1p-24 : 0x1p16 * Limits::min(),
          is_half ? 65504 : Limits::max()};
}

}  // namespace lacuna::test
