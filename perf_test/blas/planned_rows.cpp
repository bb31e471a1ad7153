// spmm and sddmm with a plan and without, on meshes and graphs, at the widths of their models.

#include <blas/lacuna_runs.hpp>
#include <blas/problems.hpp>
#include <harness/cases.hpp>
#include <harness/matrices.hpp>

#include <lacuna/detail/algorithm/reduce.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::bench {
namespace planned {

struct Input {
  std::string name;
  std::function<CsrPattern<>()> pattern;
  std::vector<int> widths;
};

std::vector<Input> usual_inputs() {
  const auto generated = [](const std::string& name, const std::vector<int>& widths) {
    const auto kept = std::make_shared<std::optional<CsrPattern<>>>();
    return Input{name, [=] { return *kept ? **kept : kept->emplace(generate_mask(name)); }, widths};
  };
  if (!on_gpu) {
    return {generated("mini", {64, 256}), generated("pruned", {256}),
            generated("shuffled_stencil", {64})};
  }
  return {generated("gencast", {64, 512}),     generated("weathernext", {768}),
          generated("pruned", {1024}),         generated("stencil", {64}),
          generated("shuffled_stencil", {64}), generated("rmat", {64}),
          generated("uniform", {64})};
}

template <class Real>
struct Operands {
  Operands(const CsrPattern<>& pattern, int width)
      : a(with_integer_values<Real>(pattern, 1)),
        raw(raw_form(a)),
        dense(dense_operands(raw, width, false, false)) {}

  Run lacuna(bool is_spmm, bool planned) const {
    return is_spmm ? lacuna_product(a, dense, SumOrder::usual,
                                    planned ? Kept::plan_and_workspace : Kept::workspace)
                   : lacuna_sddmm(a, dense, planned);
  }
  Job job(bool is_spmm, const Run& run) const {
    return is_spmm ? product_job(raw, dense, run) : sddmm_job(raw, dense, run);
  }
  const Real* result(bool is_spmm) const { return is_spmm ? dense.y.data() : raw.values.data(); }

  CsrMatrix<Real> a;
  RawMatrixOf<Real> raw;
  DenseOperands<Real> dense;
};

template <class Real>
struct CountsAsWrong {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const auto distance = static_cast<float>(found[i]) - exact[i];
    return distance * distance <= tolerance * tolerance * (exact[i] * exact[i] + 0x1p22F) ? 0 : 1;
  }
  const Real* found;
  const float* exact;
  float tolerance;
};

/// `make(operands)` gives the run. It is checked against the call in `float` without a plan, whose
/// own row has an independent check.
template <class Real, class Make>
Job compared_job(const CsrPattern<>& pattern, int width, bool is_spmm, const Make& make) {
  const Operands<Real> own(pattern, width);
  Job job = own.job(is_spmm, make(own));
  job.is_right = [=] {
    const Operands<float> control(pattern, width);
    control.lacuna(is_spmm, false)();
    // Integers are exact, but for those above 2^11 in half. A peer may round its partial sums.
    const CountsAsWrong<Real> is_wrong{own.result(is_spmm), control.result(is_spmm),
                                       sizeof(Real) == 2 ? 0x1p-8F : 0};
    return detail::reduce_indices<Memory>(Exec(), "bench::check",
                                          is_spmm ? detail::extent_of(own.dense.y) : pattern.nnz(),
                                          experimental::Sum<std::int64_t>{}, is_wrong) == 0;
  };
  return job;
}

template <class Real>
void add_rows(Rows& rows, const Input& input, int width, bool is_spmm, const std::string& suffix) {
  const auto add = [&](const std::string& name, const auto& make) {
    rows.push_back({detail::concat(is_spmm ? "wide_spmm/" : "wide_sddmm/", input.name, "_", width,
                                   "/", name, suffix),
                    [=] {
                      if (name + suffix != "lacuna_unplanned") {
                        return compared_job<Real>(input.pattern(), width, is_spmm, make);
                      }
                      const Operands<Real> own(input.pattern(), width);
                      return own.job(is_spmm, make(own));
                    }});
  };
  add("lacuna", [=](const Operands<Real>& own) { return own.lacuna(is_spmm, true); });
  add("lacuna_unplanned", [=](const Operands<Real>& own) { return own.lacuna(is_spmm, false); });
  std::vector<Peer> rivals{blas_peers().front()};
#ifdef LACUNA_BENCH_CUBLAS
  if (input.name == "pruned") rivals.push_back(cublas_peer());
#endif
  // cuSPARSE's 16-bit sums over this graph's longest rows fail the check.
  if (input.name == "rmat" && is_spmm && sizeof(Real) == 2) rivals.clear();
  for (const Peer& peer : rivals) {
    const auto& operators = std::get<DenseOperators<Real>>(peer.dense);
    if (const auto make = is_spmm ? operators.product : operators.sddmm) {
      add(peer.name, [=](const Operands<Real>& own) { return make(own.raw, own.dense); });
    }
  }
}

}  // namespace planned

void add_planned_product_rows(Rows& rows, const Cases& graphs) {
  using namespace planned;
  std::vector<Input> inputs = graphs.empty() ? usual_inputs() : std::vector<Input>();
  for (const Case& graph : graphs) {
    inputs.push_back({graph.name, [=] { return graph.matrix().pattern(); }, {64, 256}});
  }
  for (const Input& input : inputs) {
    for (const int width : input.widths) {
      for (const bool is_spmm : {true, false}) {
        add_rows<float>(rows, input, width, is_spmm, "");
        add_rows<half>(rows, input, width, is_spmm, "_half");
        if (input.name == "gencast" || input.name == "mini") {
          add_rows<double>(rows, input, width, is_spmm, "_double");
        }
      }
    }
  }
}

}  // namespace lacuna::bench
