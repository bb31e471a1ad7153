#pragma once

// From the caller's device and stream to an execution-space instance.

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <map>

namespace lacuna::python {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;

#ifdef KOKKOS_ENABLE_CUDA

inline void require_success(const char* op, cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Error(
      detail::message(op, "this build runs on CUDA, which says: ", cudaGetErrorString(status)));
}

template <int>
__global__ void empty_kernel() {}

/// Makes a GPU current for a while, or keeps the current one if `given` is -1.
struct OnDevice {
  OnDevice(const char* op, int given) {
    require_success(op, cudaGetDevice(&previous));
    device = given < 0 ? previous : given;
    // Also where it is current, since a new thread has no context before that.
    require_success(op, cudaSetDevice(device));
  }
  ~OnDevice() {
    if (previous != device) cudaSetDevice(previous);
  }
  int previous = 0;
  int device = 0;
};

/// Runs `make`, which starts Kokkos or an instance. That would abort on the wrong GPU, and take
/// most of the data cache from every other kernel of the process.
template <class Make>
void make_instance(const char* op, const Make& make) {
  cudaFuncAttributes built{};
  require_success(op, cudaFuncGetAttributes(&built, empty_kernel<0>));
  if (built.ptxVersion / 10 != built.binaryVersion / 10) {
    throw Error(detail::message(op, "Lacuna was built for sm_", built.ptxVersion,
                                " but the GPU is sm_", built.binaryVersion));
  }
  cudaFuncCache caches = cudaFuncCachePreferNone;
  cudaDeviceGetCacheConfig(&caches);
  make();
  cudaDeviceSetCacheConfig(caches);
}

/// Where the last call on a pattern ended. Its plans serve one stream at a time.
struct LastUse {
  ~LastUse() {
    if (event) cudaEventDestroy(event);
  }

  cudaEvent_t event = nullptr;
  cudaStream_t stream = nullptr;
};

/// Puts one call's work on the caller's stream.
class Queue {
 public:
  /// `device` is -1 for arrays on the CPU. `last` may be null.
  Queue(const char* op, int device, std::uintptr_t stream, LastUse* last)
      : on_(op, Exec().cuda_device()),
        stream_(reinterpret_cast<cudaStream_t>(stream)),
        last_(last) {
    if (device >= 0 && device != on_.device) {
      throw ArgumentError(detail::message(op, "the arrays are on GPU ", device,
                                          ", but Kokkos is on GPU ", on_.device,
                                          "; use a process for each"));
    }
    // A new instance waits for the device, which would end a capture. So graphs branch off to this.
    if (!side) {
      require_success(op, cudaEventCreateWithFlags(&branch, cudaEventDisableTiming));
      require_success(op, cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
      instance_on(op, side);
    }
    require_success(op, cudaStreamIsCapturing(stream_, &capture_));
    exec_ = &instance_on(op, is_captured() ? side : stream_);
    if (is_captured()) {
      follow(side, stream_);
    } else if (last && last->event && (last->stream != stream_ || stream_ == cudaStreamPerThread)) {
      if (!last->stream) cudaEventRecord(last->event, nullptr);
      cudaStreamWaitEvent(stream_, last->event);
    }
  }

  ~Queue() {
    if (is_captured()) {
      follow(stream_, side);
    } else if (last_) {
      if (!last_->event) cudaEventCreateWithFlags(&last_->event, cudaEventDisableTiming);
      last_->stream = stream_;
      // Any stream but the default one may be gone by the next call.
      if (stream_) cudaEventRecord(last_->event, stream_);
    }
  }

  const Exec& exec() const { return *exec_; }
  bool is_captured() const { return capture_ != cudaStreamCaptureStatusNone; }

 private:
  static void follow(cudaStream_t later, cudaStream_t earlier) {
    cudaEventRecord(branch, earlier);
    cudaStreamWaitEvent(later, branch);
  }

  /// Instances are never freed, since Kokkos would wait for streams that their owners have closed.
  static const Exec& instance_on(const char* op, cudaStream_t stream) {
    static auto& instances = *new std::map<cudaStream_t, Exec>{{nullptr, Exec()}};
    if (!instances.count(stream))
      make_instance(op, [&] { instances.emplace(stream, Exec(stream)); });
    return instances.at(stream);
  }

  static inline cudaStream_t side = nullptr;
  static inline cudaEvent_t branch = nullptr;
  OnDevice on_;
  cudaStream_t stream_;
  LastUse* last_;
  cudaStreamCaptureStatus capture_ = cudaStreamCaptureStatusNone;
  const Exec* exec_ = nullptr;
};

#else

struct OnDevice {
  OnDevice(const char* /*op*/, int /*given*/) {}
  int device = 0;
};

template <class Make>
void make_instance(const char* /*op*/, const Make& make) {
  make();
}

struct LastUse {};

class Queue {
 public:
  Queue(const char* op, int device, std::uintptr_t /*stream*/, LastUse* /*last*/) {
    if (device < 0) return;
    throw ArgumentError(detail::message(op, "the arrays are on a GPU, but this build of Lacuna ",
                                        "runs on the CPU; install it with a Kokkos for CUDA"));
  }
  const Exec& exec() const { return exec_; }
  static bool is_captured() { return false; }

 private:
  Exec exec_;
};

#endif

}  // namespace lacuna::python
