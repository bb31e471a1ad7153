#pragma once

#include <support/views.hpp>

#include <stdexcept>

namespace lacuna::test {

#ifdef KOKKOS_ENABLE_CUDA

/// An instance that does not synchronise with the default one: work sent to the wrong one races.
class OwnInstance {
 public:
  const Exec& get() const { return exec_; }

 private:
  struct Stream {
    Stream() {
      if (cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking) != cudaSuccess) {
        throw std::runtime_error("cannot create a CUDA stream");
      }
    }
    ~Stream() { cudaStreamDestroy(handle); }
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    cudaStream_t handle = nullptr;
  };

  Stream stream_;
  Exec exec_{stream_.handle};
};

#else

class OwnInstance {
 public:
  const Exec& get() const { return exec_; }

 private:
  Exec exec_;
};

#endif

}  // namespace lacuna::test
