#pragma once

#include "support/matrices.hpp"
#include "support/views.hpp"

#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <cstring>
#include <functional>
#include <new>

namespace lacuna::test {

/// While it lives, Lacuna's allocation with this number, counted from 0, fails.
class FailingAllocation {
 public:
  explicit FailingAllocation(int number) {
    countdown() = number;
    Kokkos::Tools::Experimental::set_allocate_data_callback(on_allocation);
  }
  ~FailingAllocation() { Kokkos::Tools::Experimental::set_callbacks(earlier_); }
  FailingAllocation(const FailingAllocation&) = delete;
  FailingAllocation& operator=(const FailingAllocation&) = delete;

  bool has_happened() const { return countdown() < 0; }

 private:
  static int& countdown() {
    static int allocations_left = 0;
    return allocations_left;
  }

  static void on_allocation(Kokkos::Tools::SpaceHandle space, const char* label,
                            const void* address, std::uint64_t bytes) {
    const bool is_ours =
        std::strncmp(label, "lacuna::", 8) == 0 && std::strcmp(space.name, Memory::name()) == 0;
    if (!is_ours || countdown()-- != 0) return;
    // Kokkos reports an allocation once it has been made.
    Memory().deallocate(const_cast<void*>(address), bytes);
    throw std::bad_alloc();
  }

  Kokkos::Tools::Experimental::EventSet earlier_ = Kokkos::Tools::Experimental::get_callbacks();
};

/// Fails each allocation of `call` in turn. `output` must be untouched whenever that is an error.
inline void expect_no_write_before_an_allocation(const Array<float>& output,
                                                 const std::function<void()>& call) {
  int errors = 0;
  bool has_failed = true;
  for (int number = 0; has_failed; ++number) {
    SCOPED_TRACE(number);
    detail::fill(Exec(), "test::poison", output.data(), detail::extent_of(output), float{poison});
    const FailingAllocation failure(number);
    try {
      call();
    } catch (const MemoryError&) {
      ++errors;
      expect_untouched(output);
    }
    has_failed = failure.has_happened();
  }
  EXPECT_GT(errors, 0);
}

}  // namespace lacuna::test
