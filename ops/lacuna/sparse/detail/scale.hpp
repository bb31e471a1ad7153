#pragma once

// Scaling and conjugation.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/detail/rows/team_tile.hpp>
#include <lacuna/detail/team/team.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Team, class Offset, class Load, class OfMember, class Store>
struct MapMembersInTeam {
  static constexpr int items = device_items_per_thread;
  using Steps = TeamTile<Team, items, Offset>;
  using Shared = typename Steps::RowStorage;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Tile<Offset> tile = tiles[team.number()];
    if (tile.size == 0) return;
    const Steps steps(team, tile);
    // Loaded first, so that they arrive while the members are found.
    ItemOf<Load> loaded[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      loaded[k] = steps.striped_below(k, tile.size) ? load(steps.striped_entry(k)) : ItemOf<Load>{};
    }
    const std::int64_t first = member_rows.quotient(tile.first_row);
    const auto last = static_cast<int>(member_rows.quotient(tile.first_row + tile.rows) - first);
    if (last == 0) {
      const auto own = of_member(first);
      return store_all(steps, tile, loaded, [&](int /*k*/) { return own; });
    }
    steps.number_spans(shared, last, [&](int member) {
      return tile.row_begin(
          static_cast<int>((first + member) * member_rows.divisor() - tile.first_row));
    });
    // A store between two of these loads would make the second wait for the first.
    decltype(of_member(first)) own[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) own[k] = of_member(first + shared.rows[steps.striped(k)]);
    store_all(steps, tile, loaded, [&](int k) { return own[k]; });
  }

  template <class Own>
  KOKKOS_FORCEINLINE_FUNCTION void store_all(const Steps& steps, const Tile<Offset>& tile,
                                             const ItemOf<Load> (&loaded)[items],
                                             const Own& own) const {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      if (steps.striped_below(k, tile.size)) store(steps.striped_entry(k), own(k), loaded[k]);
    }
  }

  Tiles<Offset> tiles;
  Divider member_rows;
  Load load;
  OfMember of_member;
  Store store;
};

/// Calls `store(entry, of_member(member), load(entry))` once for each entry, without finding its
/// row.
template <class Backend = void, class Exec, class Offset, class MemorySpace, class Load,
          class OfMember, class Store>
void map_members(const Exec& exec, const char* label,
                 const experimental::RowPartition<Offset, MemorySpace>& rows,
                 std::int64_t member_rows, const Load& load, const OfMember& of_member,
                 const Store& store) {
  const auto tiles = rows.tiles();
  if (rows.entries() == 0 || tiles.count() == 0) return;
  using Team = BackendFor<Exec, Backend>;
  if constexpr (is_host<Team>) {
    for_each_host_tile(exec, label, tiles.count(), [=](int number) {
      const auto tile = tiles[number];
      for_each_member(tile, member_rows, [&](const MemberPart& part) {
        const auto own = of_member(part.member);
        for (int i = part.begin; i < part.end; ++i)
          store(tile.first + i, own, load(tile.first + i));
      });
    });
  } else {
    Team::launch(exec, label, tiles.count(),
                 MapMembersInTeam<Team, Offset, Load, OfMember, Store>{tiles, Divider(member_rows),
                                                                       load, of_member, store});
  }
}

/// A real factor stays real beside complex values: as a complex one, it would turn an infinite part
/// into NaN.
template <class Factor, class Scalar>
struct FactorType {
  using type = Accumulator<Scalar>;
};
template <class Factor, class Real>
struct FactorType<Factor, Kokkos::complex<Real>> {
  using type = std::conditional_t<std::is_convertible_v<Factor, Real> && !is_complex<Factor>, Real,
                                  Kokkos::complex<Real>>;
};
template <class Factor, class Scalar>
using FactorFor = typename FactorType<Factor, Scalar>::type;

template <class Scalar, class Factor>
struct WriteScaled {
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Scalar& value) const {
    values[i] = static_cast<Scalar>(factor * static_cast<Accumulator<Scalar>>(value));
  }
  Scalar* values;
  Factor factor;
};

template <class Scalar, class Factor>
struct WriteScaledByMember {
  KOKKOS_FUNCTION void operator()(experimental::Entry entry, const Factor& factor,
                                  const Accumulator<Scalar>& value) const {
    write(entry, static_cast<FactorFor<Factor, Scalar>>(factor) * value);
  }
  WriteValues<Scalar> write;
};

template <class Scalar>
struct WriteConjugate {
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Scalar& value) const {
    values[i] = conjugate_of(value);
  }
  Scalar* values;
};

template <class Factor, class Scalar>
constexpr void check_factor() {
  static_assert((is_complex<Scalar> || !is_complex<Factor>)&&(!std::is_integral_v<Scalar> ||
                                                              std::is_integral_v<Factor>),
                "lacuna::scale: the matrix's scalar type cannot hold the product with this factor");
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void scale_values(const Exec& exec, const Accumulator<Scalar>& alpha,
                  [[maybe_unused]] bool alpha_is_real,
                  const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& a,
                  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& b) {
  const Region region("lacuna::scale");
  require_output_like("scale", "b", b, "a", a);
  const auto scale_by = [&](auto factor) {
    map_indices(exec, "lacuna::scale::values", extent_of(a.values()),
                ReadArray<Scalar>{a.values().data()},
                WriteScaled<Scalar, decltype(factor)>{b.values().data(), factor});
  };
  if constexpr (is_complex<Scalar>) {
    if (alpha_is_real) return scale_by(alpha.real());
  }
  scale_by(alpha);
}

template <class Exec, class Factor, class Scalar, class Ordinal, class Offset, class MemorySpace>
void scale_members(const Exec& exec, const Tensor<const Factor>& alpha,
                   const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& a,
                   const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& b) {
  const Region region("lacuna::scale");
  require_output_like("scale", "b", b, "a", a);
  require_extent("scale", "alpha", alpha.axes[0].extent, a.shape().batch(), "the batch");
  require_apart("scale", "b", b.values(), "alpha", alpha);
  map_members(exec, "lacuna::scale::members", experimental::rows_of(a), a.shape().rows(),
              ReadValues<Scalar>{a.values().data()},
              Strided<const Factor>{alpha.data, alpha.axes[0].stride},
              WriteScaledByMember<Scalar, Factor>{{b.values().data()}});
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void conjugate_values(const Exec& exec,
                      const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& a,
                      const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& b) {
  const Region region("lacuna::conjugate");
  require_output_like("conjugate", "b", b, "a", a);
  map_indices(exec, "lacuna::conjugate::values", extent_of(a.values()),
              ReadArray<Scalar>{a.values().data()}, WriteConjugate<Scalar>{b.values().data()});
}

#define LACUNA_IMPL_SCALE(Scalar, Ordinal, Offset)                                          \
  LACUNA_IMPL_ENTRY(scale_values<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(                                                                        \
      scale_members<DefaultExec, Scalar, Scalar, Ordinal, Offset, DefaultMemorySpace>)      \
  LACUNA_IMPL_ENTRY(conjugate_values<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_SCALE)

}  // namespace lacuna::detail
