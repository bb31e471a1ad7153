#pragma once

// Kokkos inside a Python process: when it starts and ends, and which threads may call it.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <nanobind/nanobind.h>
#include <pthread.h>
#include <Kokkos_Core.hpp>

#include <array>
#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "stream.hpp"

namespace lacuna::python {

namespace nb = nanobind;

/// One thread's use of Kokkos, which serves them in turn. Make it with the GIL held.
class Turn {
 public:
  /// The first turn starts Kokkos on `device`, or on the current one if that is -1.
  Turn(const char* op, int device) : caller_(op), lock_(mutex) {
    if (state == State::unused) start(op, device);
    admit_thread();
  }

  /// Whether Kokkos' memory belongs to a parent process, which alone may free it.
  static bool is_forked() { return state == State::forked; }

  /// For Python's `atexit`. It lets the calls of daemon threads end, and refuses later ones.
  static void stop() {
    if (is_forked()) return;
    is_stopping = true;
    while (callers > 0) {
      const nb::gil_scoped_release release;
      std::this_thread::yield();
    }
    if (!std::exchange(owns_kokkos, false)) return;
    admit_thread();
    Kokkos::finalize();
  }

 private:
  enum class State { unused, running, forked };

  /// Counts until the thread has the GIL again, since Python kills one that asks for it too late.
  struct Caller {
    explicit Caller(const char* op) {
      if (is_stopping) throw Error(detail::message(op, "Python is exiting, and Kokkos has ended"));
      if (is_forked()) {
        throw Error(detail::message(op, "Kokkos' threads do not survive a fork; start the process ",
                                    "with 'spawn', or before the first call of Lacuna"));
      }
      ++callers;
    }
    ~Caller() { --callers; }
  };

  static void start(const char* op, int device) {
    if (!Kokkos::is_initialized()) {
      const OnDevice on(op, device);
      std::array<std::string, 3> words{"lacuna", "--kokkos-disable-warnings",
                                       detail::concat("--kokkos-device-id=", on.device)};
      std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data()};
      int count = words.size();
      make_instance(op, [&] { Kokkos::initialize(count, arguments.data()); });
      owns_kokkos = true;
    }
    pthread_atfork(nullptr, nullptr, [] { state = State::forked; });
    state = State::running;
  }

  static void admit_thread() {
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION < 40000
    // Kokkos 3 refuses a thread that lacks this pointer, which it gives to the first alone.
    static auto* const pool = Kokkos::Impl::t_openmp_instance;
    Kokkos::Impl::t_openmp_instance = pool;
#endif
  }

  // Recursive, since an allocator runs Python, which may run anything.
  static inline std::recursive_mutex mutex;
  static inline std::atomic<State> state = State::unused;
  static inline bool owns_kokkos = false;
  // The GIL guards these two.
  static inline int callers = 0;
  static inline bool is_stopping = false;

  Caller caller_;
  nb::gil_scoped_release release_;
  std::lock_guard<std::recursive_mutex> lock_;
};

}  // namespace lacuna::python
