// What an AttentionPlan chooses, and what it promises.

#include "sparse/attention/runner.hpp"
#include "support/tool_events.hpp"

#include <algorithm>

namespace lacuna::test {
namespace {

auto set_up_for(const Csr& matrix, const detail::WindowRule& rule) {
  Workspace<>* const none = nullptr;
  return detail::attention_impl::make_set_up(Exec(), device_csr(matrix).pattern(), &rule, none);
}

std::vector<std::string> block_kernels_of(const std::function<void()>& call) {
  std::vector<std::string> labels = events_of(call).kernels;
  const auto is_other = [](const std::string& label) {
    return label.find("blocks") == std::string::npos;
  };
  labels.erase(std::remove_if(labels.begin(), labels.end(), is_other), labels.end());
  return labels;
}

bool has_block_kernels() {
  return detail::attention_impl::block_kernels<Exec, float>(Exec(), 32, 32).launch != nullptr;
}

TEST(AttentionPlans, FindTheNeighboursOfAMeshThatIsNumberedAtRandom) {
  const auto set_up = set_up_for(shuffled_grid(48, 3), {64, 4, 1, 512, true});
  // Squares of 8 x 8 points would give 13 once padded, and the given order gives under 2.
  EXPECT_GT(set_up.by_query.windows.work_per_column, 13);
  EXPECT_EQ(set_up.by_query.rest.rows.entries(), 0);
  EXPECT_EQ(set_up.by_key.windows.masks, set_up.by_query.windows.masks)
      << "a symmetric pattern needs one set";
}

TEST(AttentionPlans, LeaveRowsThatShareNothingToTheOtherKernel) {
  Csr matrix;
  matrix.shape = {256, 8192};
  for (int row = 0; row < 256; ++row) {
    for (int k = 0; k < 64; ++k) matrix.columns.push_back(row < 128 ? k : (row - 128) * 64 + k);
    matrix.offsets.push_back(matrix.nnz());
  }
  matrix.values.resize(matrix.columns.size());
  const auto set_up = set_up_for(matrix, {64, 4, 1, 512, true});
  EXPECT_EQ(set_up.by_query.windows.piece_count, 2);
  EXPECT_EQ(set_up.by_query.rest.rows.rows(), 128);
}

TEST(AttentionPlans, SplitALongWindowIntoEqualPieces) {
  const auto windows =
      set_up_for(random_sparse({8, 64000}, 1, 1), {64, 4, 100, 512, true}).by_query.windows;
  EXPECT_EQ(windows.piece_count, 100);
  EXPECT_EQ(windows.split_count, 1);
}

TEST(AttentionPlans, OrderTheRowsOfAMeshThatIsTooThinForWindows) {
  const AttentionInputs inputs = attention_inputs(shuffled_grid(40, 1), {8, 8, 2});
  const auto ordering = [](const Exec& /*exec*/, int /*key_width*/, int /*value_width*/) {
    return detail::attention_impl::SweepKernels<Exec, float>{{64, inf, 1024, 2, true}};
  };
  EXPECT_EQ(detail::extent_of(
                set_up_for(inputs.pattern, ordering(Exec(), 8, 8).rule).by_query.rest.origins),
            1600);
  const auto run = [&](const AttentionInputs& given, Layout layout) {
    const DeviceAttention<FloatMatrix> call(given, layout);
    call.run_on<void>(ordering);
    return call.results();
  };
  expect_like_reference({runner_of<float>("ordered", run)}, inputs);
}

TEST(AttentionPlans, GiveTheBitsOfTheFillingCallAgainWithoutAllocating) {
  // Enough reuse for windows even on a CPU with narrow vectors.
  const AttentionInputs inputs = attention_inputs(shuffled_grid(32, 12), {32, 32, 2});
  Workspace<> workspace;
  AttentionPlan<> plan;
  const DeviceAttention<FloatMatrix> call(inputs);
  const auto run = [&] {
    call.forward(Exec(), plan, workspace);
    call.backward(Exec(), plan, workspace);
  };
  run();
  const AttentionResults first = call.results();
  EXPECT_EQ(events_of(run).allocations, std::vector<std::string>());
  EXPECT_EQ(block_kernels_of(run).empty(), !has_block_kernels());
  const AttentionResults later = call.results();
  EXPECT_EQ(first.out.values, later.out.values);
  EXPECT_EQ(first.dq.values, later.dq.values);
  EXPECT_EQ(first.dk.values, later.dk.values);
  EXPECT_EQ(first.dbias, later.dbias);
  EXPECT_TRUE(block_kernels_of([&] {
                call.forward(Exec());
                call.backward(Exec());
              }).empty());
}

TEST(AttentionPlans, ServeOtherTypesAndWidthsThanTheFillingCalls) {
  const Csr grid = shuffled_grid(20, 14);
  const auto pattern = device_csr(grid).pattern();
  const auto runner = [&](const auto& matrix, AttentionPlan<>& plan) {
    using Matrix = std::decay_t<decltype(matrix)>;
    auto result = runner_of<typename Matrix::value_type>(
        "shared plan", [&](const AttentionInputs& inputs, Layout layout) {
          DeviceAttention<Matrix> call(inputs, layout);
          call.bias = Matrix(pattern, call.bias.values());
          call.dbias = Matrix(pattern, call.dbias.values());
          call.forward(Exec(), plan);
          call.backward(Exec(), plan);
          return call.results();
        });
    result.rounds_weights = result.stored_epsilon > 0;
    return result;
  };
  AttentionPlan<> of_float;
  AttentionPlan<> of_half;
  const AttentionRunners all{runner(FloatMatrix(), of_float), runner(CsrMatrix<half>(), of_float),
                             runner(DoubleMatrix(), of_float), runner(CsrMatrix<half>(), of_half),
                             runner(FloatMatrix(), of_half)};
  const auto run_wide = [&] { expect_like_reference(all, attention_inputs(grid, {64, 64})); };
  EXPECT_EQ(block_kernels_of(run_wide).empty(), !has_block_kernels());
  expect_like_reference(all, attention_inputs(grid, {2, 3, 2}));
}

}  // namespace
}  // namespace lacuna::test
