// Prints the microseconds that a call on four rows takes, for call_time.py.

#include <lacuna/blas/spmm.hpp>
#include <lacuna/sparse/attention.hpp>
#include <lacuna/sparse/dense.hpp>

#include <algorithm>
#include <cstdio>

namespace {

template <class Work>
void report(const char* name, const Work& work) {
  constexpr int calls = 200;
  double least = 1;
  for (int run = 0; run < 50; ++run) {
    const Kokkos::Timer timer;
    for (int call = 0; call < calls; ++call) work();
    Kokkos::fence();
    least = std::min(least, timer.seconds() / calls);
  }
  std::printf("%s %f\n", name, least * 1e6);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  using Matrix = Kokkos::View<float**, Kokkos::LayoutRight>;
  const Matrix ones("ones", 4, 4);
  const Matrix out("out", 4, 4);
  const Kokkos::View<float*> log_sum_exp("log_sum_exp", 4);
  Kokkos::deep_copy(ones, 1);
  const auto a = lacuna::to_csr(exec, ones);
  lacuna::AttentionPlan attention_plan;
  lacuna::ProductPlan product_plan;
  lacuna::Workspace workspace;
  report("attention", [&] {
    lacuna::attention(exec, a.pattern(), ones, ones, ones, out, log_sum_exp,
                      {attention_plan, workspace});
  });
  report("spmm", [&] { lacuna::spmm(exec, 1, a, ones, 0, out, {product_plan, workspace}); });
}
