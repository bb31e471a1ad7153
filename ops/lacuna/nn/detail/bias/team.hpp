#pragma once

// The bias and its gradient on a GPU.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/nn/detail/bias/common.hpp>
#include <lacuna/nn/detail/sums.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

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

// The partial sums of a gradient.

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

}  // namespace lacuna::detail::nn
