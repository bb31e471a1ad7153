#pragma once

#include <lacuna/detail/message.hpp>
#include <lacuna/error.hpp>

#include <exception>
#include <new>

namespace lacuna::detail {

/// For a handler. Throws what it has caught, as one of Lacuna's errors.
[[noreturn]] inline void rethrow_as_error(const char* label) {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc& error) {
    throw MemoryError(concat(label, ": Kokkos ran out of memory: ", error.what()));
  } catch (const std::exception& error) {
    throw Error(concat(label, ": Kokkos failed: ", error.what()));
  }
}

/// Runs `call`, which asks Kokkos to launch, copy or wait, and lets none of its exceptions escape.
template <class Call>
void with_kokkos_errors(const char* label, const Call& call) {
  try {
    call();
  } catch (const std::exception&) {
    rethrow_as_error(label);
  }
}

}  // namespace lacuna::detail
