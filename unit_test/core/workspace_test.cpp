// Workspaces, and the options that carry them.

#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <support/busy_cuda_instance.hpp>
#include <support/comparisons.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/views.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace lacuna::test {
namespace {

using Options = detail::Options<Assume, BadIndex, Workspace<Memory>&>;

static_assert(std::is_convertible_v<BadIndex, Options>);
static_assert(std::is_convertible_v<Workspace<Memory>&, Options>);
static_assert(!std::is_convertible_v<Workspace<Memory>, Options>, "a temporary would dangle");
static_assert(!std::is_convertible_v<const Workspace<Memory>&, Options>);
static_assert(!std::is_convertible_v<RecordBadIndex<Memory>, Options>);
static_assert(!std::is_convertible_v<int, Options>);

TEST(Options, TakeAnySettingsInAnyOrder) {
  const Options defaults;
  EXPECT_EQ(defaults.get<Assume>(), Assume::nothing);
  EXPECT_EQ(defaults.get<BadIndex>(), BadIndex::error);
  EXPECT_EQ(defaults.get<Workspace<Memory>>(), nullptr);

  Workspace<Memory> workspace;
  Assume variable = Assume::canonical;
  Options given{workspace, variable};
  variable = Assume::valid;
  const Options copy = given;
  EXPECT_EQ(copy.get<Assume>(), Assume::canonical);
  EXPECT_NE(copy.get<Assume>(), variable);
  EXPECT_EQ(copy.get<BadIndex>(), BadIndex::error);
  EXPECT_EQ(copy.get<Workspace<Memory>>(), &workspace);

  EXPECT_EQ(Options(&workspace).get<Workspace<Memory>>(), &workspace);
  EXPECT_EQ(Options(defaults.get<Workspace<Memory>>()).get<Workspace<Memory>>(), nullptr);
}

/// Takes 1000 bytes, 5000 in an inner scope, and 300 after it.
std::array<char*, 3> take_nested(Workspace<Memory>* workspace) {
  const Exec exec;
  detail::Scratch outer(exec, workspace);
  char* first = outer.take<char>(1000);
  char* second = detail::Scratch(exec, workspace).take<char>(5000);
  return {first, second, outer.take<char>(300)};
}

TEST(Workspace, GrowsToWhatACallNeedsAndThenServesItLikeAStack) {
  Workspace<Memory> workspace;
  take_nested(&workspace);
  EXPECT_EQ(workspace.capacity(), 1024U + 5120U);
  const auto warm = take_nested(&workspace);
  EXPECT_EQ(warm[1], warm[0] + 1024);
  EXPECT_EQ(warm[2], warm[1]);
  EXPECT_EQ(take_nested(&workspace), warm);
}

TEST(Workspace, WithAnAllocatorBorrowsAlignedArraysAndKeepsNone) {
  const Kokkos::View<char*, Memory> memory("memory", 10000);
  std::size_t used = 3;
  int borrowed = 0;
  int most_borrowed = 0;
  Workspace<Memory> first([&](std::size_t bytes) {
    most_borrowed = std::max(most_borrowed, ++borrowed);
    used += bytes;
    return std::shared_ptr<void>(used > memory.size() ? nullptr : memory.data() + used - bytes,
                                 [&](void* /*array*/) { --borrowed; });
  });
  Workspace<Memory> workspace = std::move(first);
  const auto arrays = take_nested(&workspace);
  for (char* array : arrays) EXPECT_EQ(reinterpret_cast<std::uintptr_t>(array) % 128, 0U);
  EXPECT_GE(arrays[0], memory.data() + 3);
  EXPECT_GE(arrays[1], arrays[0] + 1000);
  EXPECT_GE(arrays[2], arrays[1] + 5000);
  EXPECT_LE(arrays[2] + 300, memory.data() + used);
  EXPECT_EQ(most_borrowed, 2);

  expect_refusal("MemoryError: lacuna::scratch", [&] { take_nested(&workspace); });
  EXPECT_EQ(borrowed, 0);
  workspace.reserve(Exec(), 1000);
  EXPECT_EQ(workspace.capacity(), 0U);
}

TEST(Workspace, NeverShrinksAndMovesItsBlock) {
  Workspace<Memory> first(Exec(), 10000);
  first.reserve(Exec(), 10);
  const auto before = take_nested(&first);
  Workspace<Memory> second = std::move(first);
  EXPECT_EQ(second.capacity(), 10000U);
  EXPECT_EQ(take_nested(&second), before);
}

TEST(Workspace, StaysUsableAfterAnAllocationFails) {
  const Exec exec;
  Workspace<Memory> workspace;
  expect_refusal("MemoryError: lacuna::scratch::block: cannot allocate", [&] {
    detail::Scratch scratch(exec, &workspace);
    scratch.take<char>(128);
    scratch.take<char>(std::int64_t{1} << 60);
  });
  take_nested(&workspace);
  EXPECT_EQ(workspace.capacity(), 1024U + 5120U);
}

#ifdef LACUNA_IMPL_SCRATCH_POOL
TEST(ScratchPool, WaitsForNoInstance) {
  const OwnInstance first;
  const OwnInstance second;
  const auto take = [](const Exec& exec) {
    return detail::Scratch<Exec, Memory>(exec, nullptr).take<char>(1 << 20);
  };
  const BusyInstance busy(first.get());
  char* const held = take(first.get());
  // The block is free only once the first instance gets there.
  EXPECT_NE(take(second.get()), held);
  second.get().fence();
  EXPECT_EQ(take(first.get()), held);
  EXPECT_TRUE(busy.is_still_busy());
}

TEST(ScratchPool, KeepsSomeMemoryButNoMoreThanItsShare) {
  const Exec exec;
  const std::size_t share = exec.cuda_device_prop().totalGlobalMem / detail::scratch_pool_share;
  const auto kept_after = [&](std::size_t bytes) {
    detail::Scratch<Exec, Memory>(exec, nullptr).take<char>(static_cast<std::int64_t>(bytes));
    exec.fence();
    std::uint64_t kept = 0;
    cudaMemPoolGetAttribute(detail::scratch_pool(exec), cudaMemPoolAttrReservedMemCurrent, &kept);
    return kept;
  };
  EXPECT_GE(kept_after(share / 4), share / 4);
  EXPECT_LE(kept_after(3 * share), share);
}
#endif

TEST(Allocation, RefusesASizeThatWouldWrap) {
  expect_refusal("MemoryError: test::array", [] {
    detail::allocate<double, Memory>(Exec(), "test::array", std::int64_t{1} << 61);
  });
  expect_refusal("MemoryError: lacuna::scratch", [] {
    const Exec exec;
    detail::Scratch<Exec, Memory>(exec, nullptr).take<double>(std::int64_t{1} << 61);
  });
}

}  // namespace
}  // namespace lacuna::test
