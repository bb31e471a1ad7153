// Attention and its gradient, for citizen_test.cpp.

#include <lacuna/sparse/attention.hpp>

#include <pipeline/planned_calls.hpp>
#include <support/matrices.hpp>

#include <string>

namespace lacuna::test {
namespace {

template <int Width>
struct PlannedAttention {
  using Block = Kokkos::View<float**, Kokkos::LayoutLeft, Memory>;
  static constexpr std::int64_t order = 2500;

  static FloatMatrix skewed() {
    Indices lengths(order, 3);
    lengths[1] = order;
    return device_csr(random_matrix({order, order}, lengths, Order::canonical));
  }

  void run(const Exec& exec) {
    const Block x(inputs.data(), order, Width);
    const auto output = [&](int n) { return Block(outputs.data() + n * x.size(), order, Width); };
    attention(exec, bias.pattern(), x, x, x, output(0), log_sum_exp,
              {AttentionBias(bias), workspace});
    attention_grad(exec, bias.pattern(), x, x, x, output(0), log_sum_exp, x, output(1), output(2),
                   output(3), {AttentionBias(bias), AttentionBiasGrad(dbias), plan, workspace});
  }
  std::string results() const { return bytes_of(outputs) + bytes_of(dbias.values()); }

  Workspace<> workspace;
  AttentionPlan<> plan;
  FloatMatrix bias = skewed();
  FloatMatrix dbias = poisoned_like(bias);
  Array<float> inputs = device_values<float>(random_reals(order * Width, 1, 1));
  Array<float> outputs = poisoned<float>(4 * order * Width);
  Array<float> log_sum_exp = poisoned<float>(order);
};

const RegisterFamily<PlannedAttention<10>> narrow_attention("narrow attention");
const RegisterFamily<PlannedAttention<48>> wide_attention("wide attention");

}  // namespace
}  // namespace lacuna::test
