#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <vector>

namespace lacuna::detail {

using Task = std::function<void(std::size_t)>;

/// Calls `task(0)` to `task(count - 1)`, in any order and on any threads, and returns when all are
/// done. It is how code without Kokkos borrows Kokkos' threads. The task never throws.
using ParallelFor = void (*)(std::size_t count, const Task& task);

/// A ParallelFor for callers without threads.
inline void run_in_sequence(std::size_t count, const Task& task) {
  for (std::size_t index = 0; index < count; ++index) task(index);
}

/// Runs tasks that may throw, then rethrows from the lowest index, so that which error is seen does
/// not depend on the threads.
inline void run_tasks(ParallelFor parallel_for, std::size_t count, const Task& task) {
  std::vector<std::exception_ptr> errors(count);
  parallel_for(count, [&](std::size_t index) {
    try {
      task(index);
    } catch (...) {
      errors[index] = std::current_exception();
    }
  });
  for (const auto& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

/// Keeps apart the buffers that neighbouring tasks append to.
inline constexpr std::size_t cache_line_bytes = 64;

/// One task's entries stay in the second-level cache.
inline constexpr std::int64_t entries_per_task = 8192;
/// Enough tasks to occupy more threads than one reading thread can feed.
inline constexpr std::int64_t entries_per_block = 32 * entries_per_task;

/// Calls `visit(first, count)` for each block of `total` entries, in order.
template <class Visit>
void for_each_block(std::int64_t total, const Visit& visit) {
  for (std::int64_t first = 0; first < total; first += entries_per_block) {
    visit(first, std::min(entries_per_block, total - first));
  }
}

/// Calls `visit(first, count)` for each task's share of `total` entries, in parallel.
template <class Visit>
void for_each_share(ParallelFor parallel_for, std::int64_t total, const Visit& visit) {
  run_tasks(parallel_for, (total + entries_per_task - 1) / entries_per_task, [&](std::size_t task) {
    const std::int64_t first = static_cast<std::int64_t>(task) * entries_per_task;
    visit(first, std::min(entries_per_task, total - first));
  });
}

}  // namespace lacuna::detail
