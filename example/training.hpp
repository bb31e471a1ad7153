#pragma once

// The dense steps of training a network to tell each node's community.

#include "communities.hpp"

#include <cmath>
#include <cstdio>
#include <exception>

namespace example {

using Dense = Kokkos::View<float**, Kokkos::LayoutRight>;

/// Even nodes are trained on, and odd ones held out.
KOKKOS_INLINE_FUNCTION bool is_held_out(int node) { return node % 2 == 1; }

/// The mean cross-entropy of the training nodes, and its gradient.
inline double cross_entropy(const Dense& logits, const Kokkos::View<int*>& truth,
                            const Dense& gradient) {
  const float weight = 2.0F / static_cast<float>(truth.size());
  double loss = 0;
  Kokkos::parallel_reduce(
      "example::loss", truth.size(),
      KOKKOS_LAMBDA(int node, double& sum) {
        if (is_held_out(node)) return;
        float total = 0;
        for (int c = 0; c < communities; ++c) total += std::exp(logits(node, c));
        for (int c = 0; c < communities; ++c) {
          const float wanted = c == truth(node) ? 1 : 0;
          gradient(node, c) = weight * (std::exp(logits(node, c)) / total - wanted);
        }
        sum += weight * (std::log(total) - logits(node, truth(node)));
      },
      loss);
  return loss;
}

inline double held_out_accuracy(const Dense& logits, const Kokkos::View<int*>& truth) {
  int right = 0;
  Kokkos::parallel_reduce(
      "example::accuracy", truth.size(),
      KOKKOS_LAMBDA(int node, int& count) {
        int best = 0;
        for (int c = 1; c < communities; ++c)
          best = logits(node, c) > logits(node, best) ? c : best;
        count += is_held_out(node) && best == truth(node) ? 1 : 0;
      },
      right);
  return 2.0 * right / static_cast<double>(truth.size());
}

/// Gradient descent with momentum; `velocity` has the new gradient in it already.
inline void descend(const Dense& weights, const Dense& velocity) {
  constexpr float rate = 0.5F;
  Kokkos::parallel_for(
      "example::descend", weights.size(),
      KOKKOS_LAMBDA(int i) { weights.data()[i] -= rate * velocity.data()[i]; });
}

inline Dense random_weights(int rows, int columns, Dice& dice) {
  Dense weights("weights", rows, columns);
  const auto host = Kokkos::create_mirror_view(weights);
  for (int i = 0; i < rows * columns; ++i) {
    host.data()[i] = static_cast<float>(dice(201) - 100) / 1000;
  }
  Kokkos::deep_copy(weights, host);
  return weights;
}

/// Trains on the graph in the file that the command line names, or else on a generated one.
inline int run(int argc, char** argv, bool (*train)(const Graph&, Dice&)) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    Dice dice;
    const Graph graph = argc > 1 ? graph_in_file(argv[1], dice) : planted_graph(4000, dice);
    if (train(graph, dice)) return 0;
    std::fprintf(stderr, "the network has learnt little from the links\n");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 1;
}

}  // namespace example
