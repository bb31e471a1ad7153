#pragma once

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/memory.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace lacuna {
namespace detail {
template <class Exec, class MemorySpace>
class Scratch;
}

/// Scratch memory that outlives a call. Pass it among an operator's options.
///
/// It grows to what a call needs, so the same call again neither allocates scratch nor waits to
/// free it. It serves one execution-space instance at a time, and must outlive the work queued with
/// it.
template <class MemorySpace = detail::DefaultMemorySpace>
class Workspace {
 public:
  using memory_space = MemorySpace;
  /// Returns that many bytes in `MemorySpace`, or null, or throws.
  using Allocator = std::function<std::shared_ptr<void>(std::size_t bytes)>;

  Workspace() = default;

  /// Keeps no memory, but borrows each array of scratch from `allocator`. It lets go of one as soon
  /// as the work on it is queued, so the allocator must reuse memory in the order of that work.
  explicit Workspace(Allocator allocator) : allocator_(std::move(allocator)) {}

  template <class Exec>
  Workspace(const Exec& exec, std::size_t bytes) {
    reserve(exec, bytes);
  }

  // Two copies would hand the same bytes to two instances.
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  Workspace(Workspace&& other) noexcept
      : block_(std::exchange(other.block_, {})), allocator_(std::exchange(other.allocator_, {})) {}
  Workspace& operator=(Workspace&& other) noexcept {
    block_ = std::exchange(other.block_, {});
    allocator_ = std::exchange(other.allocator_, {});
    return *this;
  }

  /// Grows to at least `bytes`, waiting for `exec` if there is an old block.
  ///
  /// The old block is freed first, to make room, so a MemoryError leaves the workspace empty.
  /// A workspace with an allocator stays empty.
  template <class Exec>
  void reserve(const Exec& exec, std::size_t bytes) {
    if (bytes <= capacity() || allocator_) return;
    if (capacity() > 0) detail::fence(exec, "lacuna::workspace::grow");
    block_ = {};
    block_ = detail::allocate_view<Block>(exec, "lacuna::workspace::block", bytes);
  }

  std::size_t capacity() const { return block_.extent(0); }

 private:
  template <class, class>
  friend class detail::Scratch;
  using Block = Kokkos::View<char*, MemorySpace>;

  Block block_;
  Allocator allocator_;
  // Bytes asked for by the call in progress, now and at most; either may exceed the capacity.
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
};

template <class Exec>
Workspace(const Exec&, std::size_t) -> Workspace<typename Exec::memory_space>;

}  // namespace lacuna
