#pragma once

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/nn/detail/bias_pieces.hpp>
#include <lacuna/nn/detail/host/streaming.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T plus(const T& a, const T& b) {
  return static_cast<T>(static_cast<Accumulator<T>>(a) + static_cast<Accumulator<T>>(b));
}

/// A task is some items in some columns.
template <class T>
struct AddToPieces {
  /// Enough pieces to pay for a task's pattern of biases.
  static constexpr std::int64_t items_per_task = 32;

  void operator()(std::int64_t task) const {
    const std::int64_t column = task % pieces.column_count;
    const std::int64_t begin = task / pieces.column_count * items_per_task;
    T pattern[host_pieces.length];
    const T* const biases = pieces.crosses() ? biases_of(column, pattern) : nullptr;
    for (std::int64_t i = begin; i < min(begin + items_per_task, pieces.items.size()); ++i) {
      const Offsets<3> item = pieces.items(i);
      T* const to = y + column * pieces.column_step[0] + item[0];
      const T* const from = x + column * pieces.column_step[1] + item[1];
      const std::int64_t size = pieces.size_of(column, item);
      if (size <= 0) continue;
      if (pieces.crosses()) {
        add(to, from, size, [&](std::int64_t k) { return biases[k]; });
      } else {
        add(to, from, size, [own = bias[column]](std::int64_t /*k*/) { return own; });
      }
    }
    if (streams) finish_streaming();
  }

  /// One for each element of a column's pieces: a part of `bias`, or else `pattern`.
  const T* biases_of(std::int64_t column, T* pattern) const {
    const std::int64_t first = column * pieces.length;
    const std::int64_t size = min(pieces.length, pieces.run_length - first);
    if (pieces.inner == 1 && bias.stride == 1 && first + size <= pieces.channels) {
      return bias.data + first;
    }
    std::int64_t channel = first / pieces.inner % pieces.channels;
    std::int64_t within = first % pieces.inner;
    for (std::int64_t k = 0; k < size; ++k) {
      pattern[k] = bias[channel];
      if (++within < pieces.inner) continue;
      within = 0;
      if (++channel == pieces.channels) channel = 0;
    }
    return pattern;
  }

  template <class Bias>
  void add(T* to, const T* from, std::int64_t size, const Bias& bias_at) const {
    const std::int64_t to_stride = pieces.strides[0];
    const std::int64_t from_stride = pieces.strides[1];
    if (to_stride != 1 || from_stride != 1) {
      for (std::int64_t k = 0; k < size; ++k)
        to[k * to_stride] = plus(from[k * from_stride], bias_at(k));
      return;
    }
    std::int64_t done = 0;
    if constexpr (std::is_same_v<T, Accumulator<T>>) {
      if (streams) {
        for (; done < min(elements_before_line(to), size); ++done)
          to[done] = from[done] + bias_at(done);
        done = add_lines(from, done, size, bias_at, [=](std::int64_t k, const Vector<T>& sums) {
          stream_vector(to + k, sums);
        });
      } else if (pieces.crosses() && pieces.column_count > 1) {
        // The hardware does not foresee the jump to the column's next piece.
        done = add_lines(from, done, size, bias_at,
                         [=, period = pieces.period](std::int64_t k, const Vector<T>& sums) {
                           prefetch(from + k + period);
                           prefetch(to + k + period);
                           store_vector(to + k, sums);
                         });
      }
    }
    for (std::int64_t k = done; k < size; ++k) to[k] = plus(from[k], bias_at(k));
  }

  /// Calls `store(k, sums)` for the vectors of whole cache lines. Returns where the rest begins.
  template <class Bias, class Store>
  static std::int64_t add_lines(const T* from, std::int64_t first, std::int64_t size,
                                const Bias& bias_at, const Store& store) {
    constexpr int line = cache_line / sizeof(T);
    const std::int64_t end = first + (size - first) / line * line;
    for (std::int64_t k = first; k < end; k += vector_lanes<T>) {
      store(k, load_vector(from + k) + make_vector<T>([&](int lane) { return bias_at(k + lane); }));
    }
    return end;
  }

  BiasPieces<2> pieces;
  const T* x;
  Strided<const T> bias;
  T* y;
  bool streams;
};

/// For aligned tensors without gaps, in one order: the load and the store of map_indices, on packs.
template <class T>
struct AddToPacks {
  static constexpr int size = pack_size<T>;
  using Values = Pack<T, size>;

  struct Load {
    KOKKOS_FUNCTION Values operator()(std::int64_t pack) const {
      return load_once(reinterpret_cast<const Values*>(x) + pack);
    }
    const T* x;
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t pack, Values values) const {
    const std::int64_t run = inner.quotient(pack * size);
    const std::int64_t channel = channel_of(run);
    const T* own = &bias[channel];
    // The elements from the pack's first to the end of its channel, and the channels from there on.
    int left = static_cast<int>(min<std::int64_t>((run + 1) * inner.divisor() - pack * size, size));
    int channels_left = static_cast<int>(min<std::int64_t>(channels.divisor() - channel, size));
    if (left == size) {
      const T same = load_constant(own);
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < size; ++k) values[k] = plus(values[k], same);
    } else if (has_bias_packs) {
      const Values each = load_constant(reinterpret_cast<const Values*>(own));
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < size; ++k) values[k] = plus(values[k], each[k]);
    } else {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < size; ++k) {
        values[k] = plus(values[k], load_constant(own));
        if (--left > 0) continue;
        left = static_cast<int>(min<std::int64_t>(inner.divisor(), size));
        own = --channels_left > 0 ? own + bias.stride : bias.data;
        if (channels_left == 0)
          channels_left = static_cast<int>(min<std::int64_t>(channels.divisor(), size));
      }
    }
    store_once(reinterpret_cast<Values*>(y) + pack, values);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t channel_of(std::int64_t run) const {
    return run - channels.quotient(run) * channels.divisor();
  }

  Strided<const T> bias;
  T* y;
  Divider inner;
  Divider channels;
  bool has_bias_packs;
};

/// For the elements after the last pack.
template <class T>
struct AddToRest {
  KOKKOS_FUNCTION void operator()(std::int64_t k) const {
    const std::int64_t i = first + k;
    add.y[i] = plus(x[i], add.bias[add.channel_of(add.inner.quotient(i))]);
  }
  AddToPacks<T> add;
  const T* x;
  std::int64_t first;
};

template <class Exec, class T>
void add_to_packs(const Exec& exec, const T* x, const Strided<const T>& bias, T* y,
                  std::int64_t count, const Axis& channel) {
  using Add = AddToPacks<T>;
  const std::int64_t inner = channel.extent > 1 ? channel.stride : count;
  const Add add{bias, y, Divider(inner), Divider(channel.extent),
                inner == 1 && bias.stride == 1 && is_pack_aligned(bias.data, channel.extent)};
  const std::int64_t rest = count % Add::size;
  map_indices_beside(exec, "lacuna::bias_add::packs", count / Add::size, typename Add::Load{x}, add,
                     rest, AddToRest<T>{add, x, count - rest});
}

/// For any tensors: the load and the store of map_indices.
template <class T>
struct AddWalked {
  struct Item {
    T x;
    T bias;
    std::int64_t place;
  };

  KOKKOS_FUNCTION Item operator()(std::int64_t i) const {
    const Offsets<3> offsets = walk(i);
    return {x[offsets[1]], bias[offsets[2]], offsets[0]};
  }

  struct Store {
    KOKKOS_FUNCTION void operator()(std::int64_t /*i*/, const Item& item) const {
      y[item.place] = plus(item.x, item.bias);
    }
    T* y;
  };

  const T* x;
  const T* bias;
  Walk<3> walk;
};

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

template <class Team, class Exec, class T>
void add_bias(const Exec& exec, const Tensor<const T>& x, const Strided<const T>& bias,
              const Tensor<T>& y, int channel_axis) {
  const std::int64_t count = x.axes.size();
  if (count == 0) return;
  if constexpr (is_host<Team>) {
    // In place, the line has just been read.
    const bool streams = y.data != x.data && count * sizeof(T) >= least_streamed_bytes;
    const AddToPieces<T> add{
        {{y.axes, x.axes}, channel_axis, host_pieces}, x.data, bias, y.data, streams};
    for_each_index(exec, "lacuna::bias_add::pieces",
                   add.pieces.column_count * divide_up(add.pieces.items.size(), add.items_per_task),
                   add);
  } else if (is_dense(y.axes) && have_same_places(x.axes, y.axes) && is_pack_aligned(x.data) &&
             is_pack_aligned(y.data)) {
    add_to_packs(exec, x.data, bias, y.data, count, y.axes[channel_axis]);
  } else {
    Axes spread = x.axes.scaled(0);
    spread[channel_axis].stride = bias.stride;
    const Walk<3> walk(in_memory_order(SharedAxes<3>{y.axes, x.axes, spread}, 0));
    map_indices(exec, "lacuna::bias_add::elements", count, AddWalked<T>{x.data, bias.data, walk},
                typename AddWalked<T>::Store{y.data});
  }
}

}  // namespace lacuna::detail::nn
