#pragma once

#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/base/scratch_pool.hpp>
#include <lacuna/error.hpp>
#include <lacuna/workspace.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace lacuna::detail {

/// A GPU's cache line.
inline constexpr std::size_t scratch_line = 128;

/// The workspace that `Scratch::take<T>(count)` uses up: whole lines.
template <class T>
std::size_t scratch_bytes(std::int64_t count) {
  if (count > max_value<std::int64_t> / static_cast<std::int64_t>(sizeof(T))) {
    throw MemoryError("lacuna::scratch: cannot allocate over 2^63 bytes");
  }
  return divide_up(static_cast<std::size_t>(count) * sizeof(T), scratch_line) * scratch_line;
}

/// Temporary arrays that last until the end of a scope. Scopes nest like a stack.
///
/// They come from the caller's workspace if there is one and it has room.
template <class Exec, class MemorySpace>
class Scratch {
 public:
  Scratch(const Exec& exec, Workspace<MemorySpace>* workspace)
      : exec_(exec), workspace_(workspace), mark_(workspace ? workspace->in_use_ : 0) {}

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  ~Scratch() {
    others_.release(exec_);
    if (!workspace_) return;
    workspace_->in_use_ = mark_;
    if (mark_ > 0) return;
    try {
      workspace_->reserve(exec_, std::exchange(workspace_->peak_, 0));
    } catch (const MemoryError&) {
      // The call has its result; the next one allocates what it lacks.
    }
  }

  /// An uninitialised array. Throws MemoryError.
  template <class T>
  T* take(std::int64_t count) {
    const std::size_t bytes = scratch_bytes<T>(count);
    if (bytes == 0) return nullptr;
    if (workspace_ && workspace_->allocator_) return static_cast<T*>(borrow(bytes));
    const std::size_t start = workspace_ ? workspace_->in_use_ : 0;
    if (workspace_ && start == 0) workspace_->reserve(exec_, bytes);

    char* memory = nullptr;
    if (workspace_ && start + bytes <= workspace_->capacity()) {
      memory = workspace_->block_.data() + start;
    } else {
      memory = others_.take(exec_, bytes);
    }
    if (workspace_) {
      workspace_->in_use_ = start + bytes;
      workspace_->peak_ = max(workspace_->peak_, start + bytes);
    }
    return static_cast<T*>(static_cast<void*>(memory));
  }

  /// A workspace of `bytes` from this scope, so that the passes that get it cannot run out of
  /// memory once the first has written. Throws MemoryError.
  Workspace<MemorySpace> set_aside(std::size_t bytes) {
    Workspace<MemorySpace> part;
    if (bytes > 0) part.block_ = Block(take<char>(static_cast<std::int64_t>(bytes)), bytes);
    return part;
  }

 private:
  using Block = Kokkos::View<char*, MemorySpace>;

  void* borrow(std::size_t bytes) {
    // With room to start on a line, whatever the allocator's alignment.
    std::size_t room = bytes + scratch_line;
    void* memory = borrowed_.emplace_back(workspace_->allocator_(room)).get();
    if (!memory) throw cannot_allocate<MemorySpace>(scratch_label, static_cast<std::int64_t>(room));
    return std::align(scratch_line, bytes, memory, room);
  }

  const Exec& exec_;
  Workspace<MemorySpace>* workspace_;
  std::size_t mark_;
  ScratchBlocks<Exec, MemorySpace> others_;
  std::vector<std::shared_ptr<void>> borrowed_;
};

}  // namespace lacuna::detail
