// Attention with additive scores, with edge features and with dropout.

#include <graph/graphs.hpp>
#include <harness/matrices.hpp>

#include <lacuna/sparse/attention.hpp>

#include <memory>
#include <type_traits>

namespace lacuna::bench::graphs {
namespace {

/// Where the two passes differ from plain attention.
struct Layer {
  int heads;
  int width;
  bool is_additive = false;
  int edge_features = 0;
  double dropout = 0;
  bool is_planned = true;
};

constexpr double negative_slope = 0.2;

template <class Scalar>
struct LayerCall {
  using Rows = Kokkos::View<Scalar**, Kokkos::LayoutRight, Memory>;

  LayerCall(const CsrPattern<>& on, const Layer& given) : pattern(on), layer(given) {}

  Vectors<Scalar> vectors(std::int64_t lines, int width) {
    return random_vectors<Scalar>(lines, layer.heads, width, ++seed);
  }
  Vectors<Scalar> of_edges(std::int64_t lines) {
    return random_vectors<Scalar>(lines, 1, layer.edge_features, ++seed);
  }
  static Rows as_rows(const Vectors<Scalar>& x) { return Rows(x.data(), x.extent(1), x.extent(3)); }

  void run(bool with_gradient) {
    const auto scores = layer.is_additive ? AdditiveScores(negative_slope) : AdditiveScores();
    const bool has_edges = layer.edge_features > 0;
    const auto edges = has_edges ? EdgeFeatures(as_rows(a), as_rows(w)) : EdgeFeatures<Scalar>();
    const AttentionDropout dropout(layer.dropout, 1);
    attention(Exec(), pattern, q, k, v, out, log_sum_exp,
              {scores, edges, dropout, layer.is_planned ? &plan : nullptr, workspace});
    if (!with_gradient) return;
    attention_grad(
        Exec(), pattern, q, k, v, out, log_sum_exp, dout, dq, dk, dv,
        {scores, edges, dropout, plan, workspace,
         has_edges ? EdgeFeaturesGrad(as_rows(da), as_rows(dw)) : EdgeFeaturesGrad<Scalar>()});
  }

  /// Some rows of `out`, and of `dq` too, by the plain formulas.
  bool is_right(bool with_gradient) const;

  CsrPattern<> pattern;
  Layer layer;
  std::uint64_t seed = 0;
  std::int64_t rows = pattern.shape().rows();
  std::int64_t cols = pattern.shape().cols();
  int key_width = layer.is_additive ? 1 : layer.width;
  Vectors<Scalar> q = vectors(rows, key_width), dq = vectors(rows, key_width);
  Vectors<Scalar> k = vectors(cols, key_width), dk = vectors(cols, key_width);
  Vectors<Scalar> v = vectors(cols, layer.width), dv = vectors(cols, layer.width);
  Vectors<Scalar> out = vectors(rows, layer.width), dout = vectors(rows, layer.width);
  Vectors<Scalar> a = of_edges(pattern.nnz()), da = of_edges(pattern.nnz());
  Vectors<Scalar> w = of_edges(layer.heads * layer.width), dw = of_edges(layer.heads * layer.width);
  Kokkos::View<float***, Kokkos::LayoutRight, Memory> log_sum_exp{
      "bench::log_sum_exp", 1, static_cast<std::size_t>(rows),
      static_cast<std::size_t>(layer.heads)};
  AttentionPlan<> plan;
  Workspace<> workspace;
};

template <class Scalar>
bool LayerCall<Scalar>::is_right(bool with_gradient) const {
  const HostPattern given(pattern);
  const auto queries = to_host(q);
  const auto keys = to_host(k);
  const auto values = to_host(v);
  const auto features = to_host(a);
  const auto weights = to_host(w);
  const auto results = to_host(out);
  const auto slopes = to_host(dout);
  const auto gradients = to_host(dq);
  const double scale = 1 / std::sqrt(key_width);
  const double tolerance = sizeof(Scalar) == 2 ? 1e-2 : 1e-4;
  const auto dropout = detail::attention_impl::Dropout<double>::of(layer.dropout, 1);
  return given.all_sampled([&](int row) {
    const std::int64_t head = row % layer.heads;
    const auto at = [&](std::int64_t line, int width) {
      return (line * layer.heads + head) * width;
    };
    // Of the first feature. Each is a sum over the entries, weighted by the exponentials.
    double total = 0;
    double value = 0;
    double slope = 0;
    double key = 0;
    double slope_and_key = 0;
    for (std::int64_t entry = given.offsets[row]; entry < given.offsets[row + 1]; ++entry) {
      const int column = given.columns[entry];
      const auto with_edge = [&](const auto& x, int width, int f) {
        double sum = x[at(column, width) + f];
        for (int c = 0; c < layer.edge_features; ++c) {
          sum += weights[(head * width + f) * layer.edge_features + c] *
                 features[entry * layer.edge_features + c];
        }
        return sum;
      };
      double score = 0;
      double own_slope = 0;
      for (int f = 0; f < key_width; ++f)
        score += scale * queries[at(row, key_width) + f] * with_edge(keys, key_width, f);
      for (int f = 0; f < layer.width; ++f)
        own_slope += slopes[at(row, layer.width) + f] * with_edge(values, layer.width, f);
      double factor = scale * with_edge(keys, key_width, 0);
      if (layer.is_additive) {
        score = queries[at(row, 1)] + keys[at(column, 1)];
        factor = score > 0 ? 1 : negative_slope;
        score *= factor;
      }
      const double weight = std::exp(score);
      const double kept =
          dropout.stream({0, 0, head}).keeps(row, column, false) ? weight * dropout.factor : 0;
      total += weight;
      key += weight * factor;
      value += kept * with_edge(values, layer.width, 0);
      slope += kept * own_slope;
      slope_and_key += kept * own_slope * factor;
    }
    if (total == 0) total = 1;
    return is_near(results[at(row, layer.width)], value / total, tolerance) &&
           (!with_gradient || is_near(gradients[at(row, key_width)],
                                      (slope_and_key - slope * key / total) / total, tolerance));
  });
}

template <class Scalar>
void add_layer(Rows& rows, const std::string& op, const Case& graph, const char* implementation,
               const Layer& layer) {
  for (const bool with_gradient : {false, true}) {
    if (with_gradient && !layer.is_planned) continue;
    const auto job = [=]() -> Job {
      const auto call = std::make_shared<LayerCall<Scalar>>(graph.matrix().pattern(), layer);
      const double bytes = bytes_of(call->pattern.offsets(), call->pattern.columns(), call->q,
                                    call->k, call->v, call->out, call->a);
      return {with_gradient ? 3 * bytes : bytes, static_cast<double>(call->pattern.nnz()),
              [=] { call->run(with_gradient); }, [=] { return call->is_right(with_gradient); }};
    };
    rows.push_back({detail::concat(op, with_gradient ? "_both/" : "_forward/", graph.name, "_",
                                   layer.heads, "x", layer.width, "/", implementation),
                    job});
  }
}

}  // namespace

void add_gat_rows(Rows& rows, const Case& graph) {
  add_layer<float>(rows, "gat", graph, "lacuna", {8, 8, true});
  add_layer<float>(rows, "gat", graph, "lacuna", {2, 64, true});
}

void add_edge_rows(Rows& rows, const Case& mesh) {
  // Models that run on a CPU use float.
  using Scalar = std::conditional_t<on_gpu, half, float>;
  add_layer<Scalar>(rows, "edges", mesh, "lacuna", {16, 64, false, 11});
  add_layer<Scalar>(rows, "edges", mesh, "lacuna_without", {16, 64});
}

void add_dropout_rows(Rows& rows) {
  using Scalar = std::conditional_t<on_gpu, half, float>;
  const std::string name = on_gpu ? "gencast" : "mini";
  const Case mask = made_once(name, [=] { return Matrix(Exec(), generate_mask(name)); });
  const int heads = on_gpu ? 4 : 1;
  add_layer<Scalar>(rows, "dropout", mask, "lacuna", {heads, 128, false, 0, 0.1});
  add_layer<Scalar>(rows, "dropout", mask, "lacuna_without", {heads, 128});
  add_layer<Scalar>(rows, "dropout", mask, "lacuna_unplanned", {heads, 128, false, 0, 0.1, false});
}

}  // namespace lacuna::bench::graphs
