#pragma once

// The bad-index settings, for an operator that needs more of them than IndexCheck gives.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/settings.hpp>

#include <cstdint>

namespace lacuna::detail {

inline constexpr std::int64_t no_bad_index = RecordBadIndex<>::none;

template <class MemorySpace, class Options>
bool throws_on_bad_index(const Options& options) {
  return !options.template get<RecordBadIndex<MemorySpace>>().position().data() &&
         options.template get<BadIndex>() == BadIndex::error;
}

/// Records a position that the host knows, if the options ask for that. Returns whether they ask
/// for an error instead.
template <class MemorySpace, class Exec, class Options>
bool settle_bad_index(const Exec& exec, const Options& options, std::int64_t position) {
  if (auto* record = options.template get<RecordBadIndex<MemorySpace>>().position().data()) {
    fill(exec, "lacuna::index_check::record", record, 1, position);
  }
  return position != no_bad_index && throws_on_bad_index<MemorySpace>(options);
}

}  // namespace lacuna::detail
