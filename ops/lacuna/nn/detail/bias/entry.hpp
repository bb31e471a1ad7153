#pragma once

// The checks of bias_add and bias_grad, and their choice of kernel.

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/nn/channels.hpp>
#include <lacuna/nn/detail/bias/host.hpp>
#include <lacuna/nn/detail/bias/team.hpp>
#include <lacuna/nn/detail/sums.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::nn {

inline int channel_axis(Channels channels, int rank) {
  return channels == Channels::first ? 1 : rank - 1;
}

inline void require_channels(const char* op, const char* name, const Axes& bias,
                             const char* tensor_name, const Axes& tensor, int axis) {
  if (bias[0].extent != tensor[axis].extent) {
    throw ShapeError(message(op, name, " has extent ", bias[0].extent, " but ", tensor_name, " is ",
                             tensor.to_string(), ", with ", tensor[axis].extent, " channels"));
  }
}

/// Whether the elements fill their span.
inline bool is_dense(const Axes& axes) {
  const Axes flat = merged(in_memory_order(SharedAxes<1>{axes}, 0))[0];
  return flat.rank() == 1 && flat[0].stride == 1;
}

/// Whether two tensors of one shape have their elements at the same offsets.
inline bool have_same_places(const Axes& a, const Axes& b) {
  const SharedAxes<2> both = merged(SharedAxes<2>{a, b});
  return both[0] == both[1];
}

template <class Backend = void, class Exec, class T>
void run_bias_add(const Exec& exec, const Tensor<const T>& x, const Tensor<const T>& bias,
                  const Tensor<T>& y, Channels channels) {
  constexpr const char* op = "bias_add";
  const Region region("lacuna::bias_add");
  const int axis = channel_axis(channels, x.axes.rank());
  require_channels(op, "bias", bias.axes, "x", x.axes, axis);
  require_extents(op, "y", y.axes, x.axes, "the shape of x");
  require_apart(op, "y", y, "bias", bias);
  const bool are_alike = have_same_places(y.axes, x.axes);
  if (y.data != x.data || !are_alike) require_apart(op, "y", y, "x, unless it is x", x);

  const std::int64_t count = x.axes.size();
  if (count == 0) return;
  const Strided<const T> biases{bias.data, bias.axes[0].stride};
  if constexpr (is_host<BackendFor<Exec, Backend>>) {
    // In place, the line has just been read.
    const bool streams = y.data != x.data && count * sizeof(T) >= least_streamed_bytes;
    const AddToPieces<T> add{
        {{y.axes, x.axes}, axis, host_pieces}, x.data, biases, y.data, streams};
    for_each_index(exec, "lacuna::bias_add::pieces",
                   add.pieces.column_count * divide_up(add.pieces.items.size(), add.items_per_task),
                   add);
  } else if (is_dense(y.axes) && are_alike && is_pack_aligned(x.data) && is_pack_aligned(y.data)) {
    add_to_packs(exec, x.data, biases, y.data, count, y.axes[axis]);
  } else {
    Axes spread = x.axes.scaled(0);
    spread[axis].stride = biases.stride;
    const Walk<3> walk(in_memory_order(SharedAxes<3>{y.axes, x.axes, spread}, 0));
    map_indices(exec, "lacuna::bias_add::elements", count, AddWalked<T>{x.data, bias.data, walk},
                typename AddWalked<T>::Store{y.data});
  }
}

// The gradient sums pieces down their columns, part by part, and then adds up each channel's
// partial sums.

/// A GPU's teams, or a CPU's tasks: enough to fill a large one. More would only add partial sums.
inline constexpr std::int64_t bias_grad_teams = 1024;
inline constexpr std::int64_t bias_grad_tasks = 256;
/// Pieces for a thread, at least, so that the partial sums are few beside the input.
inline constexpr std::int64_t least_device_pieces = 16;
inline constexpr std::int64_t least_host_pieces = 64;

/// For a tensor that is not empty.
template <class Backend, class T>
struct BiasGradPlan {
  static constexpr bool on_teams = !is_host<Backend>;

  BiasGradPlan(const Axes& dy, int axis)
      : pieces({dy}, axis, on_teams ? device_pieces<T> : host_pieces), sums(plan_sums(pieces)) {
    const std::int64_t own = on_teams ? pieces.length : 1;
    const std::int64_t run = pieces.crosses() ? pieces.inner : own;
    part_size = on_teams && pieces.crosses() ? pieces.period : pieces.channels * run;
    partials = {sums.parts * (part_size / (pieces.channels * run)), pieces.channels, run};
  }

  static SumPlan plan_sums(const BiasPieces<1>& pieces) {
    const std::int64_t columns = pieces.column_count;
    if constexpr (on_teams) {
      // A team that has all the columns reads without gaps, which is worth some idle threads.
      const int across = 2 * columns <= Backend::size ? static_cast<int>(columns)
                                                      : adjacent_outputs_per_team(columns);
      return SumPlan(columns, pieces.items.size(), Backend::size, pieces.crosses() ? across : 1)
          .dealt_in_parts(bias_grad_teams, least_device_pieces, longest_plain_sum);
    } else {
      return SumPlan(columns, pieces.items.size(), 1, 1)
          .dealt_in_parts(bias_grad_tasks, least_host_pieces, longest_plain_sum);
    }
  }

  template <class Exec>
  void sum_parts(const Exec& exec, const T* dy, Accumulator<T>* partial_sums) const {
    constexpr const char* label = "lacuna::bias_grad::parts";
    if constexpr (!on_teams) {
      for_each_index(exec, label, sums.outputs * sums.parts,
                     SumPieces<T>{pieces, sums, dy, partial_sums, part_size});
    } else if (PackedPieces<T>::suit(pieces, dy)) {
      sum_on_teams<Backend>(exec, label, sums,
                            PackTerms<T, PackedPieces<T>>{{pieces, dy}, partial_sums, part_size});
    } else {
      sum_on_teams<Backend>(exec, label, sums,
                            PackTerms<T, AnyPieces<T>>{{pieces, dy}, partial_sums, part_size});
    }
  }

  BiasPieces<1> pieces;
  SumPlan sums;
  std::int64_t part_size;
  PartialShape partials;
};

template <class Exec, class T>
std::size_t bias_grad_bytes(const Axes& dy, Channels channels) {
  if (dy.size() == 0) return 0;
  const BiasGradPlan<BackendFor<Exec>, T> plan(dy, channel_axis(channels, dy.rank()));
  return scratch_bytes<Accumulator<T>>(plan.partials.size());
}

template <class Backend = void, class Exec, class T, class MemorySpace>
void run_bias_grad(const Exec& exec, const Tensor<const T>& dy, const Tensor<T>& dbias,
                   Channels channels, Workspace<MemorySpace>* workspace) {
  using Chosen = BackendFor<Exec, Backend>;
  constexpr const char* op = "bias_grad";
  const Region region("lacuna::bias_grad");
  const int axis = channel_axis(channels, dy.axes.rank());
  require_channels(op, "dbias", dbias.axes, "dy", dy.axes, axis);
  require_apart(op, "dbias", dbias, "dy", dy);

  Scratch scratch(exec, workspace);
  PartialShape partials{0, dbias.axes.size(), 1};
  if (partials.outputs == 0) return;
  Accumulator<T>* partial_sums = nullptr;
  if (dy.axes.size() > 0) {
    const BiasGradPlan<Chosen, T> plan(dy.axes, axis);
    partials = plan.partials;
    partial_sums = scratch.template take<Accumulator<T>>(partials.size());
    plan.sum_parts(exec, dy.data, partial_sums);
  }
  finish_sums<Chosen>(exec, "lacuna::bias_grad::finish", partial_sums, partials, dbias);
}

}  // namespace lacuna::detail::nn

namespace lacuna::detail {

#define LACUNA_IMPL_BIAS(Scalar)                                                      \
  LACUNA_IMPL_ENTRY(nn::run_bias_add<void, DefaultExec, Scalar>)                      \
  LACUNA_IMPL_ENTRY(nn::run_bias_grad<void, DefaultExec, Scalar, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(nn::bias_grad_bytes<DefaultExec, Scalar>)
LACUNA_IMPL_FOR_REALS(LACUNA_IMPL_BIAS)

}  // namespace lacuna::detail
