#pragma once

// On a CPU each thread takes whole members, in a work area of its own.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/linalg/detail/svd/decompose.hpp>
#include <lacuna/linalg/detail/svd/thread_group.hpp>
#include <lacuna/linalg/detail/svd/work.hpp>

#include <cstdint>

namespace lacuna::detail::svd_impl {
inline namespace LACUNA_IMPL_HOST_ABI {

/// A member in each SIMD lane: no sums across lanes, and one rotation's arithmetic serves them all.
template <class Scalar>
using MembersInLanes = StripFormat<NumberFor<Scalar, HostReal<RealOf<Scalar>>>>;

/// One member at a time, with its rows in the lanes.
template <class Scalar>
using RowsInLanes = StripFormat<NumberFor<Scalar>, 1, NumberFor<Scalar, HostReal<RealOf<Scalar>>>>;

template <class Exec, class Scalar, class Format>
class HostSolver {
  static constexpr int lanes = lanes_of<RealOf<typename Format::Number>>;
  /// Two cache lines, which are fetched together, so that no thread's area slows another's.
  static constexpr std::int64_t area_unit = 128;

 public:
  HostSolver(const char* op, const Exec& exec, const Extents& extents)
      : layout_(op, extents, StripOrder::by_columns),
        packs_(divide_up<std::int64_t>(extents.batch, lanes)),
        workers_(min<std::int64_t>(packs_, exec.concurrency())) {
    for (int part = 0; part < part_count; ++part) {
      offsets_[part] = area_;
      area_ += layout_.bytes(part);
    }
    area_ = divide_up(area_, area_unit) * area_unit;
  }

  std::int64_t scratch_size() const { return workers_ * area_; }

  void run(const Exec& exec, const Problem<Scalar>& problem, char* scratch) const {
    for_each_index(exec, "lacuna::svd::members", workers_,
                   [&](std::int64_t worker) { work_through(problem, scratch, worker); });
  }

 private:
  void work_through(const Problem<Scalar> problem, char* scratch, std::int64_t worker) const {
    char* parts[part_count];
    for (int part = 0; part < part_count; ++part) {
      parts[part] = scratch + worker * area_ + offsets_[part];
    }
    StoredWork<Format> work(layout_, parts, 0, 1);
    const std::int64_t end = packs_ * (worker + 1) / workers_;
    for (std::int64_t pack = packs_ * worker / workers_; pack < end; ++pack) {
      decompose(SingleThread<PlainLoop>{}, work, problem, pack * lanes);
    }
  }

  WorkLayout<Format> layout_;
  /// Of as many members as there are lanes.
  std::int64_t packs_;
  std::int64_t workers_;
  std::int64_t offsets_[part_count] = {};
  std::int64_t area_ = 0;
};

/// That is faster if half the lanes are filled and their work fits a core's second cache.
template <class Scalar>
bool suits_members_in_lanes(const Extents& extents) {
  constexpr std::int64_t cache_bytes = 1 << 20;
  constexpr std::int64_t most_entries =
      cache_bytes / sizeof(typename MembersInLanes<Scalar>::Strip);
  return 2 * extents.batch >= vector_lanes<RealOf<Scalar>> && extents.rows <= most_entries &&
         extents.rows * max(extents.cols, extents.left_cols) + extents.cols * extents.cols <=
             most_entries;
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::svd_impl
