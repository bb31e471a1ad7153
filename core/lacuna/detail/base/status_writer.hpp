#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/status.hpp>

#include <cstdint>

namespace lacuna::detail {

/// A kernel's side of RecordStatus. It does nothing if the caller gave none.
struct StatusWriter {
  KOKKOS_FUNCTION void operator()(std::int64_t member, Status status) const {
    if (statuses.data) statuses[member] = status;
  }
  Strided<Status> statuses;
};

/// Throws ShapeError.
template <class MemorySpace>
StatusWriter status_writer(const char* op, const RecordStatus<MemorySpace>& record,
                           std::int64_t members) {
  if (!record.statuses()) return {{nullptr, 0}};
  const auto& view = *record.statuses();
  require_extent(op, "the View of RecordStatus", extent_of(view), members, "one for each member");
  return {{view.data(), stride_of(view)}};
}

inline Footprint footprint_of(const StatusWriter& status, std::int64_t members) {
  Axes axes;
  axes.push_back({status.statuses.data ? members : 0, status.statuses.stride});
  return Tensor<Status>{status.statuses.data, axes};
}

}  // namespace lacuna::detail
