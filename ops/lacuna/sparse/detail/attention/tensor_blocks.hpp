#pragma once

// The sizes of the tensor-core kernels, and their launch.

#include <lacuna/sparse/detail/attention/blocks.hpp>
#include <lacuna/sparse/detail/attention/tensor_kernel.hpp>

#include <type_traits>

namespace lacuna::detail::attention_impl {

template <class Team, class Scalar, BlockPass Pass, int Width, int Columns>
struct TensorKernel {
  using Sweep = TensorSweep<Team, Scalar, Pass, Width, Columns>;
  using Shared = typename Sweep::Shared;
  static constexpr unsigned threads = tensor_team_size;
  static constexpr unsigned fitting_teams = tensor_teams<Team>(sizeof(Shared), 1);
  /// Besides its sums, a thread needs addresses, and in `float` the parts of its operands.
  static constexpr unsigned registers = Sweep::registers + (sizeof(Scalar) == 2 ? 32 : 112);
  static constexpr unsigned resident_teams = tensor_teams<Team>(sizeof(Shared), registers);

  KOKKOS_FUNCTION void operator()(Shared& shared) const {
    Sweep(sweep, shared, sweep.task(Team::number() / Sweep::parts), Team::number() % Sweep::parts)
        .run();
  }

  BlockSweep<Scalar> sweep;
};

/// A null pointer to the kernel with the longest steps that fit the shared memory.
template <class Team, class Scalar, BlockPass Pass, int Width, int Columns = 128 / sizeof(Scalar)>
constexpr auto* fitted_kernel() {
  using Kernel = TensorKernel<Team, Scalar, Pass, Width, Columns>;
  // In `float`, two teams with short steps are faster than one with long ones.
  if constexpr (Kernel::fitting_teams >= (sizeof(Scalar) == 2 ? 1 : 2) || Columns == 16) {
    return static_cast<Kernel*>(nullptr);
  } else {
    return fitted_kernel<Team, Scalar, Pass, Width, Columns / 2>();
  }
}

template <class Team, class Exec, class Scalar, int Width>
struct TensorKernels {
  template <BlockPass Pass>
  using Kernel = std::remove_pointer_t<decltype(fitted_kernel<Team, Scalar, Pass, Width>())>;

  static bool fit(const Exec& exec) {
    return Team::grants(exec, max(sizeof(typename Kernel<BlockPass::forward>::Shared),
                                  max(sizeof(typename Kernel<BlockPass::queries>::Shared),
                                      sizeof(typename Kernel<BlockPass::keys>::Shared))));
  }

  template <BlockPass Pass>
  static void launch_pass(const Exec& exec, const char* label, const BlockSweep<Scalar>& sweep) {
    static_assert(Kernel<Pass>::resident_teams > 0,
                  "lacuna: a kernel does not fit the shared memory");
    Team::launch(exec, label, static_cast<int>(sweep.tasks() * Kernel<Pass>::Sweep::parts),
                 Kernel<Pass>{sweep});
  }

  static void launch(const Exec& exec, const char* label, const BlockSweep<Scalar>& sweep) {
    if (goes_forward(sweep.pass)) {
      launch_pass<BlockPass::forward>(exec, label, sweep);
    } else if (sweep.pass == BlockPass::queries) {
      launch_pass<BlockPass::queries>(exec, label, sweep);
    } else {
      launch_pass<BlockPass::keys>(exec, label, sweep);
    }
    join_pieces(exec, label, sweep);
  }
};

template <class Team, class Exec, class Scalar, int Width = 64>
SweepKernels<Exec, Scalar> tensor_block_kernels(const Exec& exec, int key_width, int value_width) {
  constexpr bool is_float = sizeof(Scalar) == 4;
  constexpr int most_width = is_float && Team::multiprocessor_kib < 228 ? 128 : 256;
  // Two or three pieces for each team that a large GPU runs at once.
  constexpr int wanted_pieces = 768;
  // Where the gradient breaks even on Hopper; the forward pass does so sooner.
  constexpr double column_cost = is_float ? 12 : 1.25;
  const WindowRule rule{tensor_window_rows, column_cost, wanted_pieces, is_float ? 256 : 512, true};
  if (max(key_width, value_width) > Width) {
    if constexpr (Width < most_width) {
      return tensor_block_kernels<Team, Exec, Scalar, 2 * Width>(exec, key_width, value_width);
    }
    return {rule};
  }
  using Kernels = TensorKernels<Team, Exec, Scalar, Width>;
  if (min(key_width, value_width) == 0 || !Kernels::fit(exec)) return {rule};
  const auto padded = [](int width) { return is_float ? divide_up(width, 32) * 32 : Width; };
  // Wider vectors take two teams in the pass over the keys, which both find the dot products.
  constexpr double repetition = Width > 128 ? 1.75 : 1;
  return {rule, Kernels::launch,
          repetition * static_cast<double>(padded(key_width) + padded(value_width)) /
              (key_width + value_width)};
}

}  // namespace lacuna::detail::attention_impl
