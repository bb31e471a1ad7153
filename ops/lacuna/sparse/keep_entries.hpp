#pragma once

#include <lacuna/sparse/detail/derived.hpp>
#include <lacuna/sparse/map_values.hpp>
#include <lacuna/sparse/record_sources.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna {
namespace detail {

struct IsNotZero {
  template <class T>
  KOKKOS_FUNCTION bool operator()(const T& value) const {
    return static_cast<Accumulator<T>>(value) != Accumulator<T>{};
  }
};

/// Whether `keeps` holds for an entry's value in any set.
template <class Scalar, class Keeps>
struct KeepsValue {
  KOKKOS_FUNCTION bool operator()(std::int64_t k) const {
    bool any = keeps(values[k]);
    for (int set = 1; set < sets && !any; ++set) any = keeps(values[set * nnz + k]);
    return any;
  }
  Strided<const Scalar> values;
  std::int64_t nnz;
  int sets;
  Keeps keeps;
};

/// The same for a predicate that takes the position. A pattern's `Scalar` is void.
template <class Scalar, class Ordinal, class Keeps>
struct FlagPosition {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    EntryPosition at = locate(row, entry);
    bool any = false;
    if constexpr (std::is_void_v<Scalar>) {
      any = keeps(at);
    } else {
      for (; at.set < sets && !any; ++at.set)
        any = keeps(at, load_constant(values + at.set * nnz + at.entry));
    }
    flags[entry.index] = any;
  }
  const Scalar* values;
  std::int64_t nnz;
  int sets;
  Locator<Ordinal> locate;
  Keeps keeps;
  bool* flags;
};

/// The values are asked about first, since a generic predicate may not compile for a position.
template <class A, class Keeps>
constexpr bool reads_values() {
  if constexpr (has_values<A>) {
    using Value = const typename A::value_type&;
    return std::disjunction_v<std::is_invocable<const Keeps&, EntryPosition, Value>,
                              std::is_invocable<const Keeps&, Value>>;
  }
  return false;
}

template <class Exec, class A, class Keeps>
void flag_entries(const Exec& exec, const A& a, const Keeps& keeps, bool* flags) {
  using Ordinal = typename A::ordinal_type;
  constexpr const char* label = "lacuna::keep_entries::flags";
  const auto& pattern = pattern_of(a);
  if constexpr (is_view<Keeps>) {
    static_assert(rank_of<Keeps> == 1 && can_access_all<Exec, Keeps>,
                  "lacuna::keep_entries: a mask must have rank 1, in memory that exec can access");
    require_extent("keep_entries", "the mask", extent_of(keeps), a.nnz(), "the entries of a");
    generate(exec, label, flags, a.nnz(),
             KeepsValue<typename Keeps::non_const_value_type, IsNotZero>{
                 {keeps.data(), stride_of(keeps)}, 0, 1, {}});
  } else if constexpr (reads_values<A, Keeps>()) {
    using Scalar = std::remove_const_t<typename A::value_type>;
    if constexpr (std::is_invocable_v<const Keeps&, EntryPosition, const Scalar&>) {
      experimental::for_each_entry(
          exec, label, experimental::rows_of(pattern),
          FlagPosition<Scalar, Ordinal, Keeps>{a.values().data(), a.nnz(), a.sets(),
                                               locator_of(pattern), keeps, flags});
    } else {
      generate(exec, label, flags, a.nnz(),
               KeepsValue<Scalar, Keeps>{{a.values().data(), 1}, a.nnz(), a.sets(), keeps});
    }
  } else {
    experimental::for_each_entry(
        exec, label, experimental::rows_of(pattern),
        FlagPosition<void, Ordinal, Keeps>{nullptr, 0, 1, locator_of(pattern), keeps, flags});
  }
}

}  // namespace detail

/// The entries of a CsrMatrix or a CsrPattern for which `keeps` is true, in their order.
///
/// `keeps` is a View with an element for each entry, or a predicate. That takes an EntryPosition,
/// or for a matrix a value, or both. An entry stays if it holds in any value set. Waits for `exec`.
/// Throws ShapeError.
template <class Exec, class A, class Keeps>
[[nodiscard]] auto keep_entries(const Exec& exec, const A& a, const Keeps& keeps,
                                const detail::SourcesOptionsFor<A>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("keep_entries", Exec, typename A::memory_space);
  const detail::Region region("lacuna::keep_entries");
  auto* const workspace = options.template get<Workspace<typename A::memory_space>>();
  detail::Scratch scratch(exec, workspace);
  bool* const flags = detail::take_flags(exec, scratch, a.nnz());
  detail::flag_entries(exec, a, keeps, flags);
  const auto record =
      options.template get<RecordSources<typename A::offset_type, typename A::memory_space>>();
  const auto lasting = record.is_given() ? detail::Lasting::everything : detail::Lasting::pattern;
  return detail::result_like(exec, a,
                             detail::select_entries(exec, "keep_entries", detail::pattern_of(a),
                                                    flags, nullptr, scratch, lasting, workspace),
                             options);
}

/// `a` without the entries that are zero in every value set.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> drop_zeros(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<SourcesOptions<Offset, MemorySpace>>& options = {}) {
  return keep_entries(exec, a, detail::IsNotZero{}, options);
}

}  // namespace lacuna
