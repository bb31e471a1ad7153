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
};

/// With a bias, in as many sets as `pattern` has. Every number is exact in half precision.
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
};

using AttentionRunners = std::vector<AttentionRunner>;

void expect_like_reference(const AttentionRunners& runners, const AttentionInputs& inputs,
                           Layout layout = Layout::right);

void check_row_shapes(const AttentionRunners& runners);
void check_widths(const AttentionRunners& runners);
void check_heads_and_members(const AttentionRunners& runners);
void check_extreme_scores(const AttentionRunners& runners);
void check_masked_vectors(const AttentionRunners& runners);
void check_shifted_scores(const AttentionRunners& runners);
void check_same_bits(const AttentionRunners& runners);

}  // namespace lacuna::test
