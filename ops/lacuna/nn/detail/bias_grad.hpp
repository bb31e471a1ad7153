#pragma once

// Sums pieces down their columns, part by part, and then adds up each channel's partial sums.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/nn/detail/bias_pieces.hpp>
#include <lacuna/nn/detail/host/sum_pieces.hpp>
#include <lacuna/nn/detail/partial_sums.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

/// A GPU's teams, or a CPU's tasks: enough to fill a large one. More would only add partial sums.
inline constexpr std::int64_t bias_grad_teams = 1024;
inline constexpr std::int64_t bias_grad_tasks = 256;
/// Pieces for a thread, at least, so that the partial sums are few beside the input.
inline constexpr std::int64_t least_device_pieces = 16;
inline constexpr std::int64_t least_host_pieces = 64;

/// Pieces of any size, stride and alignment.
template <class T>
struct AnyPieces {
  using Item = std::int64_t;
  static constexpr int in_flight = 4;

  KOKKOS_FORCEINLINE_FUNCTION Pack<T, pack_size<T>> read(std::int64_t column, Item number) const {
    const Offsets<2> item = pieces.items(number);
    const auto size = static_cast<int>(max<std::int64_t>(pieces.size_of(column, item), 0));
    const T* pixel = dy + (size > 0 ? column * pieces.column_step[0] + item[0] : 0);
    Pack<T, pack_size<T>> pack;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < pack_size<T>; ++k) {
      pack[k] = k < size ? load_constant(pixel + k * pieces.strides[0]) : T{};
    }
    return pack;
  }

  BiasPieces<1> pieces;
  const T* dy;
};

/// Pieces that are each one load, and take few instructions to find.
template <class T>
struct PackedPieces {
  using Item = int;
  static constexpr int in_flight = 4;

  static bool suit(const BiasPieces<1>& pieces, const T* dy) {
    return pieces.grid.row.extent > 0 && pieces.strides[0] == 1 &&
           pieces.items.size() <= max_value<int> / 2 &&
           is_pack_aligned(dy, pieces.column_step[0], pieces.grid.row_stride,
                           pieces.grid.row.stride);
  }

  PackedPieces(const BiasPieces<1>& pieces, const T* elements)
      : dy(elements),
        column_step(pieces.column_step[0]),
        item_step(pieces.grid.row.stride),
        row_gap(pieces.grid.row_stride - pieces.grid.row.extent * item_step),
        row(pieces.grid.row.extent) {}

  KOKKOS_FORCEINLINE_FUNCTION Pack<T, pack_size<T>> read(std::int64_t column, Item number) const {
    const T* const first =
        dy + (column * column_step + number * item_step + row.quotient(number) * row_gap);
    return load_constant(reinterpret_cast<const Pack<T, pack_size<T>>*>(first));
  }

  const T* dy;
  std::int64_t column_step;
  std::int64_t item_step;
  std::int64_t row_gap;
  Divider row;
};

/// An output is a column, with a sum for each element of a piece. Both kinds of `Pieces` are added
/// in the same order, so alignment does not show in the bits.
template <class T, class Pieces>
struct PackTerms {
  using Sum = Accumulator<T>;
  using Item = typename Pieces::Item;
  static constexpr int count = pack_size<T>;
  static constexpr unsigned resident_teams = 8;

  KOKKOS_FUNCTION void add(const Share& share, Sum (&sums)[count]) const {
    const auto end = static_cast<Item>(share.end);
    LACUNA_IMPL_NO_UNROLL
    for (Item first = static_cast<Item>(share.begin) + share.slot; first < end;
         first += Pieces::in_flight * share.slots) {
      Pack<T, count> packs[Pieces::in_flight];
      // Past the end they read the last piece again, so that no branch holds a load back.
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Pieces::in_flight; ++k) {
        packs[k] = pieces.read(share.output(), min<Item>(first + k * share.slots, end - 1));
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Pieces::in_flight; ++k) {
        const bool exists = first + k * share.slots < end;
        LACUNA_IMPL_UNROLL
        for (int i = 0; i < count; ++i) sums[i] += exists ? static_cast<Sum>(packs[k][i]) : 0;
      }
    }
  }

  KOKKOS_FUNCTION void store(int part, std::int64_t column, int k, Sum total) const {
    const std::int64_t place = column * count + k;
    if (place < part_size) partial_sums[part * part_size + place] = total;
  }

  Pieces pieces;
  Sum* partial_sums;
  std::int64_t part_size;
};

/// For a tensor that is not empty.
template <class Team, class T>
struct BiasGradPlan {
  BiasGradPlan(const Axes& dy, int channel_axis)
      : pieces({dy}, channel_axis, !is_host<Team> ? device_pieces<T> : host_pieces),
        sums(plan_sums(pieces)) {
    const std::int64_t own = !is_host<Team> ? pieces.length : 1;
    const std::int64_t run = pieces.crosses() ? pieces.inner : own;
    part_size = !is_host<Team> && pieces.crosses() ? pieces.period : pieces.channels * run;
    partials = {sums.parts * (part_size / (pieces.channels * run)), pieces.channels, run};
  }

  static SumPlan plan_sums(const BiasPieces<1>& pieces) {
    if constexpr (!is_host<Team>) {
      // A team that has all the columns reads without gaps, which is worth some idle threads.
      const std::int64_t columns = pieces.column_count;
      const int across =
          2 * columns <= Team::size ? static_cast<int>(columns) : lanes_across(columns);
      return SumPlan(columns, pieces.items.size(), Team::size, pieces.crosses() ? across : 1)
          .dealt_in_parts(bias_grad_teams, least_device_pieces, longest_plain_sum);
    } else {
      return SumPlan(pieces.column_count, pieces.items.size(), 1, 1)
          .dealt_in_parts(bias_grad_tasks, least_host_pieces, longest_plain_sum);
    }
  }

  BiasPieces<1> pieces;
  SumPlan sums;
  std::int64_t part_size;
  PartialShape partials;
};

template <class Team, class T>
std::size_t bias_grad_bytes(const Axes& dy, int channel_axis) {
  if (dy.size() == 0) return 0;
  return scratch_bytes<Accumulator<T>>(BiasGradPlan<Team, T>(dy, channel_axis).partials.size());
}

template <class Team, class Exec, class T, class MemorySpace>
void sum_channels(const Exec& exec, const Tensor<const T>& dy, int channel_axis,
                  const Tensor<T>& dbias, Workspace<MemorySpace>* workspace) {
  Scratch scratch(exec, workspace);
  PartialShape partials{0, dbias.axes.size(), 1};
  if (partials.outputs == 0) return;
  Accumulator<T>* partial_sums = nullptr;
  if (dy.axes.size() > 0) {
    constexpr const char* label = "lacuna::bias_grad::parts";
    const BiasGradPlan<Team, T> plan(dy.axes, channel_axis);
    partials = plan.partials;
    partial_sums = scratch.template take<Accumulator<T>>(partials.size());
    if constexpr (!is_host<Team>) {
      const auto sum = [&](const auto& pieces) {
        using Terms = PackTerms<T, std::decay_t<decltype(pieces)>>;
        sum_on_teams<Team>(exec, label, plan.sums, Terms{pieces, partial_sums, plan.part_size});
      };
      if (PackedPieces<T>::suit(plan.pieces, dy.data)) {
        sum(PackedPieces<T>(plan.pieces, dy.data));
      } else {
        sum(AnyPieces<T>{plan.pieces, dy.data});
      }
    } else {
      for_each_index(exec, label, plan.sums.outputs * plan.sums.parts,
                     SumPieces<T>{plan.pieces, plan.sums, dy.data, partial_sums, plan.part_size});
    }
  }
  finish_sums<Team>(exec, "lacuna::bias_grad::finish", partial_sums, partials, dbias);
}

}  // namespace lacuna::detail::nn
