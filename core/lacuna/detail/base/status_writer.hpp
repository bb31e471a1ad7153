#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/status.hpp>

#include <cstdint>

namespace lacuna::detail {

/// A kernel's side of a MemberRecord. It does nothing if the caller gave none.
template <class T>
struct MemberWriter {
  KOKKOS_FUNCTION void operator()(std::int64_t member, T value) const {
    if (to.data) to[member] = value;
  }
  Strided<T> to;
};

using StatusWriter = MemberWriter<Status>;

inline constexpr const char* status_name = "the View of RecordStatus";

/// Throws ShapeError.
template <class T, class MemorySpace>
MemberWriter<T> member_writer(const char* op, const char* name,
                              const MemberRecord<T, MemorySpace>& record, std::int64_t members) {
  if (!record.view()) return {{nullptr, 0}};
  const auto& view = *record.view();
  require_extent(op, name, extent_of(view), members, "one for each member");
  return {{view.data(), stride_of(view)}};
}

template <class MemorySpace>
StatusWriter status_writer(const char* op, const RecordStatus<MemorySpace>& record,
                           std::int64_t members) {
  return member_writer(op, status_name, record, members);
}

/// For members without unknowns.
template <class Exec, class T>
void report_all(const Exec& exec, const char* label, const MemberWriter<T>& writer,
                std::int64_t members, T value) {
  map_indices(exec, label, writer.to.data ? members : 0, Constant<T>{value}, writer);
}

template <class T>
Footprint footprint_of(const MemberWriter<T>& writer, std::int64_t members) {
  Axes axes;
  axes.push_back({writer.to.data ? members : 0, writer.to.stride});
  return Tensor<T>{writer.to.data, axes};
}

}  // namespace lacuna::detail
