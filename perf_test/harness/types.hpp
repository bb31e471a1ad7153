#pragma once

#include <lacuna/csr_matrix.hpp>

#include <support/views.hpp>

namespace lacuna::bench {

using test::Array;
using test::Exec;
using test::Memory;
using test::to_host;
using Matrix = CsrMatrix<float>;

inline constexpr bool on_gpu = !detail::runs_on_host<Exec>;

template <class T>
Array<T> uninitialised(std::int64_t count) {
  return detail::allocate<T, Memory>(Exec(), "bench::array", count);
}

template <class... Views>
double bytes_of(const Views&... views) {
  return (static_cast<double>(views.size() * sizeof(typename Views::value_type)) + ...);
}

}  // namespace lacuna::bench
