// Attention and its gradient, for citizen_test.cpp.

#include <lacuna/sparse/attention.hpp>

#include <pipeline/planned_calls.hpp>
#include <support/matrices.hpp>

#include <algorithm>
#include <string>

namespace lacuna::test {
namespace {

/// Some long rows go to windows, and the longest and many short ones stay out of them.
template <class Scalar, int Width>
struct PlannedAttention {
  using Block = Kokkos::View<Scalar**, Kokkos::LayoutLeft, Memory>;
  using Matrix = CsrMatrix<Scalar>;
  static constexpr std::int64_t order = 2500;

  static Matrix skewed() {
    Indices lengths(order, 3);
    std::fill_n(lengths.begin(), 128, 600);
    lengths.back() = order;
    return device_csr<Matrix>(random_matrix({order, order}, lengths, Order::canonical));
  }

  void run(const Exec& exec) {
    const Block x(inputs.data(), order, Width);
    const auto output = [&](int n) { return Block(outputs.data() + n * x.size(), order, Width); };
    attention(exec, bias.pattern(), x, x, x, output(0), log_sum_exp,
              {AttentionBias(bias), plan, workspace});
    attention_grad(exec, bias.pattern(), x, x, x, output(0), log_sum_exp, x, output(1), output(2),
                   output(3), {AttentionBias(bias), AttentionBiasGrad(dbias), plan, workspace});
  }
  std::string results() const { return bytes_of(outputs) + bytes_of(dbias.values()); }

  Workspace<> workspace;
  AttentionPlan<> plan;
  Matrix bias = skewed();
  Matrix dbias = poisoned_like(bias);
  Array<Scalar> inputs = device_values<Scalar>(random_reals(order * Width, 1, 1));
  Array<Scalar> outputs = poisoned<Scalar>(4 * order * Width);
  Array<float> log_sum_exp = poisoned<float>(order);
};

const RegisterFamily<PlannedAttention<float, 10>> narrow_attention("narrow attention");
const RegisterFamily<PlannedAttention<float, 48>> wide_attention("wide attention");
const RegisterFamily<PlannedAttention<half, 64>> half_attention("attention in half");

}  // namespace
}  // namespace lacuna::test
