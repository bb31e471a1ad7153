#pragma once

// A correlation of any size, stride, dilation and layout.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/nn/detail/correlation.hpp>
#include <lacuna/nn/detail/patches.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

/// Targets that share a thread, and so each tap's load and index arithmetic.
inline constexpr int general_height = 7;

/// The kernel's sums are plain or wide. Padding is a pixel of zero, unless it is left out.
enum class Summing { plain, wide, wide_without_padding };

/// A thread has a few targets in one column. They are `up` rows apart, so they use the same taps.
/// `Index` holds positions and offsets within a plane.
template <class T, class Index, Summing How>
struct GeneralCorrelation {
  using Sum = Accumulator<T>;
  using Unsigned = std::make_unsigned_t<Index>;
  static constexpr int height = general_height;

  /// The totals of the pieces of wide sums that have ended.
  struct Earlier {
    /// Few enough wide additions that a GPU which is slow at them hardly notices.
    static constexpr int taps_per_piece = 256;

    KOKKOS_FORCEINLINE_FUNCTION void end_tap(Sum (&sums)[height]) {
      if (++taps < taps_per_piece) return;
      taps = 0;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < height; ++k) {
        totals[k] += sums[k];
        sums[k] = 0;
      }
    }

    WideSum<Sum> totals[height] = {};
    int taps = 0;
  };

  /// With patches for so many of the target's channels.
  GeneralCorrelation(const Correlation& given, const CorrelationArrays<T>& data,
                     std::int64_t channels)
      : shape(given),
        arrays(data),
        rows(given.target.row.extent, height, given.rows.up),
        patches({given.target.batch.extent, channels, rows.count(), given.target.column.extent},
                given.target),
        rows_up(given.rows.up),
        columns_up(given.columns.up) {}

  /// A position's source along an axis, unless it falls between two.
  struct Reached {
    KOKKOS_FORCEINLINE_FUNCTION Reached(Index reach, const Divider& up) : source(reach) {
      if (up.divisor() == 1) return;
      const auto distance = static_cast<Index>(up.quotient(reach < 0 ? -reach : reach));
      source = reach < 0 ? -distance : distance;
      is_whole = source * static_cast<Index>(up.divisor()) == reach;
    }
    Index source;
    bool is_whole = true;
  };

  KOKKOS_FORCEINLINE_FUNCTION static bool has(const Axis& axis, Index position) {
    return static_cast<Unsigned>(position) < static_cast<Unsigned>(axis.extent);
  }
  /// Meaningless, but harmless, for a position that the axis does not have.
  KOKKOS_FORCEINLINE_FUNCTION static Unsigned offset(const Axis& axis, Index position) {
    return static_cast<Unsigned>(position) * static_cast<Unsigned>(axis.stride);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t number) const { write(patches[number]); }

  KOKKOS_FORCEINLINE_FUNCTION void write(const Patch<std::int64_t>& patch) const {
    const Index first_row = rows.first_of(static_cast<Index>(patch.row));
    const auto column = static_cast<Index>(patch.column);
    const ChannelStart start = shape.start_of(patch.channel);
    Sum sums[height] = {};
    Earlier earlier;
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t term = 0; term < shape.terms; ++term) {
      add_plane(arrays.source + start.source + patch.image * shape.source.batch.stride +
                    term * shape.source.channel.stride,
                arrays.filter + start.filter + term * shape.filter.multiple.stride, first_row,
                column, sums, earlier);
    }
    const ImageAxes& target = shape.target;
    T* const top = arrays.target + patch.image * target.batch.stride +
                   patch.channel * target.channel.stride + offset(target.column, column);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < height; ++k) {
      const Index row = first_row + k * static_cast<Index>(rows_up.divisor());
      if constexpr (How != Summing::plain) sums[k] = static_cast<Sum>(earlier.totals[k] + sums[k]);
      if (has(target.row, row)) top[offset(target.row, row)] = static_cast<T>(sums[k]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_plane(const T* plane, const T* taps, Index first_row,
                                             Index target_column, Sum (&sums)[height],
                                             [[maybe_unused]] Earlier& earlier) const {
    const ImageAxes& source = shape.source;
    const FilterAxes& filter = shape.filter;
    LACUNA_IMPL_NO_UNROLL
    for (Index b = 0; b < static_cast<Index>(filter.column.extent); ++b) {
      const Reached column(shape.columns.reach(target_column, b), columns_up);
      if (!column.is_whole) continue;
      const auto readable_rows =
          static_cast<Unsigned>(has(source.column, column.source) ? source.row.extent : 0);
      const Unsigned along = offset(source.column, column.source);
      LACUNA_IMPL_NO_UNROLL
      for (Index a = 0; a < static_cast<Index>(filter.row.extent); ++a) {
        const Reached row(shape.rows.reach(first_row, a), rows_up);
        if (!row.is_whole) continue;
        const T tap = taps[a * filter.row.stride + b * filter.column.stride];
        T pixels[height] = {};
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < height; ++k) {
          const Index own = row.source + k * static_cast<Index>(shape.rows.down);
          const Unsigned place = offset(source.row, own) + along;
          if (static_cast<Unsigned>(own) < readable_rows) pixels[k] = plane[place];
        }
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < height; ++k) {
          if constexpr (How == Summing::wide_without_padding) {
            const Index own = row.source + k * static_cast<Index>(shape.rows.down);
            if (static_cast<Unsigned>(own) >= readable_rows) continue;
          }
          sums[k] = multiply_add(static_cast<Sum>(pixels[k]), static_cast<Sum>(tap), sums[k]);
        }
        if constexpr (How != Summing::plain) earlier.end_tap(sums);
      }
    }
  }

  Correlation shape;
  CorrelationArrays<T> arrays;
  AxisCut rows;
  Patches patches;
  Divider rows_up;
  Divider columns_up;
};

template <class Index, Summing How = Summing::plain, class Exec, class T>
void correlate_generally(const Exec& exec, const char* label, const Correlation& shape,
                         const CorrelationArrays<T>& arrays) {
  const GeneralCorrelation<T, Index, How> kernel(shape, arrays, shape.target.channel.extent);
  for_each_index(exec, label, kernel.patches.count(), kernel);
}

}  // namespace lacuna::detail::nn
