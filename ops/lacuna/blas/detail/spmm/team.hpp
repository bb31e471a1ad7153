#pragma once

// spmv on a GPU, in tiles of equal work.

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

/// A GPU thread's share of a tile. Positions past its end get column 0: they belong to no row, so
/// their terms may be anything.
template <class Steps, class Offset, class Ordinal, class Scalar, int Items>
KOKKOS_FORCEINLINE_FUNCTION void load_entries(const Steps& steps, const Tile<Offset>& tile,
                                              const Ordinal* all_columns, const Scalar* all_values,
                                              Ordinal (&columns)[Items], Scalar (&values)[Items]) {
  LACUNA_IMPL_UNROLL
  for (int k = 0; k < Items; ++k) {
    const bool exists = steps.striped_below(k, tile.size);
    columns[k] = exists ? load_once(all_columns + steps.striped_entry(k).index) : Ordinal{};
    values[k] = exists ? load_once(all_values + steps.striped_entry(k).index) : Scalar{};
  }
}

/// For one matrix and one contiguous vector, where an entry need not know its row.
template <class Scalar, class Ordinal>
struct SingleTerm {
  static constexpr unsigned resident_teams = sizeof(Scalar) == 4 ? 8 : 0;
  static constexpr bool loads_tiles = true;

  KOKKOS_FUNCTION Scalar operator()(experimental::Entry entry) const {
    return conjugate_if(conjugate, values[entry.index]) * x[columns[entry.index]];
  }

  template <class Steps, class Offset, int Items>
  KOKKOS_FORCEINLINE_FUNCTION void load_tile(const Steps& steps, const Tile<Offset>& tile,
                                             Scalar (&terms)[Items], Nothing /*rows*/) const {
    Ordinal places[Items];
    load_entries(steps, tile, columns, values, places, terms);
    issue_loads();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) terms[k] = conjugate_if(conjugate, terms[k]) * x[places[k]];
  }

  const Scalar* values;
  const Ordinal* columns;
  const Scalar* x;
  bool conjugate;
};

/// For any operands, one entry at a time.
template <class Arrays>
struct AnyTerm {
  KOKKOS_FUNCTION auto operator()(std::int64_t row, experimental::Entry entry) const {
    const auto inputs = arrays.inputs(entry.set, row);
    const auto column = static_cast<std::int64_t>(load_once(arrays.columns + entry.index));
    return conjugate_if(arrays.conjugate, load_once(inputs.values + entry.index)) *
           load_constant(inputs.x + column * arrays.x.row.stride);
  }
  Arrays arrays;
};

template <class Scalar, class Ordinal>
struct StackedTerm : AnyTerm<ProductArrays<Scalar, Ordinal>> {
  static constexpr unsigned resident_teams = sizeof(Scalar) == 4 ? 7 : 0;
  static constexpr bool loads_tiles = true;
  using AnyTerm<ProductArrays<Scalar, Ordinal>>::arrays;

  template <class Steps, class Offset, int Items>
  KOKKOS_FORCEINLINE_FUNCTION void load_tile(const Steps& steps, const Tile<Offset>& tile,
                                             Scalar (&terms)[Items],
                                             typename Steps::RowStorage& rows) const {
    const auto inputs = arrays.inputs(tile.first.set, tile.first_row);
    Ordinal columns[Items];
    load_entries(steps, tile, arrays.columns, inputs.values, columns, terms);
    if (tile.size == 0) return;
    const auto gather = [&](const auto& members_on) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Items; ++k) {
        const Scalar* x = inputs.x + members_on(k) * arrays.x.member.stride;
        terms[k] = conjugate_if(arrays.conjugate, terms[k]) *
                   load_constant(x + static_cast<std::int64_t>(columns[k]) * arrays.x.row.stride);
      }
    };

    const std::int64_t first_member = arrays.stacking.member(tile.first_row);
    const int last_row = span_count(tile) - 1;
    const Place last = arrays.stacking(0, tile.first_row + last_row);
    if (last.member == first_member) return gather([](int /*k*/) { return 0; });
    if (last.member == first_member + 1) {
      const int second = tile.row_begin(last_row - static_cast<int>(last.row));
      return gather([&](int k) { return steps.striped_below(k, second) ? 0 : 1; });
    }
    steps.find_rows(rows);
    // A division has a branch, so all come before the loads.
    LACUNA_IMPL_NO_UNROLL
    for (int k = 0; k < Items; ++k) {
      auto& row = rows.rows[steps.striped(k)];
      row = static_cast<std::uint16_t>(arrays.stacking.member(tile.first_row + row) - first_member);
    }
    gather([&](int k) { return rows.rows[steps.striped(k)]; });
  }
};

template <class Backend, class Product, class Arrays, class Term>
void reduce_terms(const Product& product, const Arrays& arrays, const Term& term) {
  experimental::reduce_rows<Backend>(product.exec, "lacuna::spmv::rows", product.rows(), term,
                                     experimental::Sum<Accumulator<typename Product::Scalar>>{},
                                     StoreRowSum<Arrays>{arrays}, product.workspace);
}

template <class Team, class Product, class Scalar, class Ordinal>
void tiled_spmv(const Product& product, const ProductArrays<Scalar, Ordinal>& arrays) {
  if (arrays.is_plain && arrays.x.member.stride == 0 && arrays.x.row.is_contiguous()) {
    reduce_terms<Team>(product, arrays,
                       SingleTerm<Scalar, Ordinal>{arrays.values, arrays.columns, arrays.x.data,
                                                   arrays.conjugate});
  } else {
    reduce_terms<Team>(product, arrays, StackedTerm<Scalar, Ordinal>{{arrays}});
  }
}

/// An entry's row selects from `x`, and its column from `y`.
template <class Arrays>
struct ScatterTerm {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const Place place = arrays.stacking(entry.set, row);
    const auto value =
        conjugate_if(arrays.conjugate, arrays.values[place.head * arrays.set_stride + entry.index]);
    const auto column = static_cast<std::int64_t>(arrays.columns[entry.index]);
    add_atomically(arrays.y.at({place.member, column, place.head}),
                   arrays.scaling(value * *arrays.x.at(place), {}));
  }
  Arrays arrays;
};

/// The product with the transpose of `product.pattern`, by atomics, without transposing it.
template <class Team, class Product>
void scattering_spmv(const Product& product) {
  using Arrays = ArraysOf<typename Product::Matrix>;
  copy_dense(product.exec, "lacuna::spmv::scale", {}, product.y, product.beta);
  experimental::for_each_entry<Team>(product.exec, "lacuna::spmv::scatter", product.rows(),
                                     ScatterTerm<Arrays>{{product, product.x, product.y, {}}});
}

}  // namespace lacuna::detail
