#pragma once

// Attention's test cases, apart from the types they run with.

#include "blas/operands.hpp"
#include "reference/attention.hpp"

#include <cstdint>
#include <functional>
#include <vector>

namespace lacuna::test {

using reference::AttentionInputs;
using reference::AttentionResults;

struct AttentionSizes {
  std::int64_t key_width;
  std::int64_t value_width;
  std::int64_t heads = 1;
  /// For a single pattern; a batch has its own.
  std::int64_t members = 1;
  /// The heads that share one of the keys.
  std::int64_t group = 1;
};

Values random_sixty_fourths(std::int64_t count, unsigned seed);
/// Short rows, rows that a team splits, and rows that tiles cut; its transpose has them too.
Csr mixed_rows(const Shape& shape, int sets = 1);

/// With a bias, in as many sets as `pattern` has. Every number is exact in 16 bits.
AttentionInputs attention_inputs(Csr pattern, const AttentionSizes& sizes);

/// One back end with one set of types.
struct AttentionRunner {
  const char* name;
  std::function<AttentionResults(const AttentionInputs&, Layout)> run;
  /// Of the arithmetic, and of the type that results are stored in.
  double epsilon;
  double stored_epsilon;
  double least_stored;
  double highest_stored;
  /// Whether the weights are rounded to that type too.
  bool rounds_weights = false;
};

using AttentionRunners = std::vector<AttentionRunner>;

void expect_like_reference(const AttentionRunners& runners, const AttentionInputs& inputs,
                           Layout layout = Layout::right);

/// Fills some vectors with NaN, and masks all their entries.
void expect_masks_hide_vectors(const AttentionRunners& runners, AttentionInputs inputs);
/// Adds constants of every size to the rows. The bias must have a set for each head.
void expect_shifts_change_nothing(const AttentionRunner& runner, AttentionInputs inputs);
void expect_one_rounding_of_scores(const AttentionRunner& runner, int key_width, int value_width);

void check_row_shapes(const AttentionRunners& runners);
void check_widths(const AttentionRunners& runners);
void check_heads_and_members(const AttentionRunners& runners);
void check_extreme_scores(const AttentionRunners& runners);
void check_masked_vectors(const AttentionRunners& runners);
void check_shifted_scores(const AttentionRunners& runners);
void check_same_bits(const AttentionRunners& runners);

/// With `columns` features for each entry.
AttentionInputs with_edges(AttentionInputs inputs, std::int64_t columns, bool has_offset = true);
AttentionInputs with_dropout(AttentionInputs inputs, double rate, std::uint64_t seed = 7);

void check_additive_scores(const AttentionRunners& runners);
void check_dropout(const AttentionRunners& runners);
void check_edge_features(const AttentionRunners& runners);
void check_block_dropout(const AttentionRunners& runners);

void check_block_widths(const AttentionRunners& runners);
void check_block_patterns(const AttentionRunners& runners);
void check_block_isolation(const AttentionRunners& runners);
void check_block_scores(const AttentionRunners& runners);
/// The first runner allows TF32 and the second does not. Returns whether their results differ.
bool check_tf32(const AttentionRunner& rough, const AttentionRunner& full);

}  // namespace lacuna::test
