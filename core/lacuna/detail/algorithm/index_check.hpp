#pragma once

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/settings.hpp>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>

namespace lacuna::detail {

/// What a kernel calls with the position of a bad index. The lowest position is kept.
struct BadIndexSink {
  KOKKOS_FUNCTION void operator()(std::int64_t position) const {
    // Unsigned, so that "none" (-1) is above every position.
    if (first) Kokkos::atomic_fetch_min(first, static_cast<std::uint64_t>(position));
  }
  std::uint64_t* first;
};

/// Refuses a RecordBadIndex whose View lies inside one of the named arguments.
template <class MemorySpace, class Options>
void require_record_apart(const char* op, const Options& options,
                          std::initializer_list<std::pair<const char*, Footprint>> arguments) {
  const auto position = options.template get<RecordBadIndex<MemorySpace>>().position();
  if (!position.data()) return;
  for (const auto& [name, argument] : arguments) {
    require_apart(op, "the View of RecordBadIndex", position, name, argument);
  }
}

/// Carries out an operator's BadIndex and RecordBadIndex settings.
template <class Exec, class MemorySpace>
class IndexCheck {
 public:
  static std::size_t workspace_bytes() { return scratch_bytes<std::uint64_t>(1); }

  template <class Options>
  IndexCheck(const Exec& exec, const Options& options, Scratch<Exec, MemorySpace>& scratch)
      : exec_(exec) {
    std::int64_t* first = options.template get<RecordBadIndex<MemorySpace>>().position().data();
    throws_ = !first && options.template get<BadIndex>() == BadIndex::error;
    if (throws_) first = scratch.template take<std::int64_t>(1);
    if (first) fill(exec, "lacuna::index_check::reset", first, 1, none);
    first_ = first;
  }

  BadIndexSink sink() const { return {reinterpret_cast<std::uint64_t*>(first_)}; }

  /// The position that the operator must throw about, if any. Waits only if there could be one.
  std::optional<std::int64_t> error_position() const {
    const std::int64_t position = throws_ ? read_back<MemorySpace>(exec_, first_) : none;
    return position == none ? std::nullopt : std::optional(position);
  }

 private:
  static constexpr std::int64_t none = RecordBadIndex<MemorySpace>::none;

  const Exec& exec_;
  std::int64_t* first_;
  bool throws_;
};

}  // namespace lacuna::detail
