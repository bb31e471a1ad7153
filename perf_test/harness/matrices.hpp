#pragma once

#include <harness/types.hpp>

#include <string>
#include <vector>

namespace lacuna::bench {

/// stencil, uniform, rmat, arrow, batch.
std::vector<std::string> generated_names();

/// One of those or shuffled_stencil, with random values: at full size on a GPU, and about a quarter
/// of it on a CPU. `size` multiplies the entries, to the nearest cube or power of two.
Matrix generate_matrix(const std::string& name, double size = 1);

/// gencast, weathernext and mini, which join the nodes of an icosphere that are within some hops;
/// mesh_1_hop and mesh_2_hops, likewise; window, causal and blocks, over a sequence; pruned, a
/// layer that is 30% full; or the pattern of a generated matrix.
CsrPattern<> generate_mask(const std::string& name);

/// A smaller one of the same kind, whose square fits in memory.
Matrix generate_matrix_to_square(const std::string& name);

/// Members as in `batch`.
Matrix generate_batch(int members);

/// A matrix file, in single precision. Complex values are replaced by their real parts.
Matrix load_matrix(const std::string& path);

/// For the peers that run in Python. A pattern goes to `stem.offsets` and `stem.columns`.
void export_numbers(const std::string& path, const std::vector<int>& numbers);
void export_pattern(const std::string& stem, const CsrPattern<>& pattern);

}  // namespace lacuna::bench
