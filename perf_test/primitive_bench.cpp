// The core primitives, under the default schedule and under the portable one.

#include <harness/cases.hpp>
#include <harness/random.hpp>

#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

namespace lacuna::bench {
namespace primitives {

struct WriteRowSum {
  KOKKOS_FUNCTION void operator()(int /*set*/, std::int64_t row, float sum) const {
    sums[row] = sum;
  }
  float* sums;
};

struct WriteRow {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    rows[entry.index] = static_cast<int>(row);
  }
  int* rows;
};

struct RandomKey {
  KOKKOS_FUNCTION unsigned operator()(std::int64_t i) const { return random_bits(i) >> 7; }
  static constexpr int bits = 24;
};

/// Sums of these are exact in any order.
struct SmallInteger {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return random_bits(i) % 7 - 3; }
};

struct Number {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return i; }
};

template <class Backend>
Job row_sums(const Matrix& matrix) {
  const Matrix a(Exec(), matrix.pattern());
  detail::generate(Exec(), "bench::random", a.values().data(), a.nnz(), SmallInteger{});
  const auto sums = uninitialised<float>(a.shape().stacked_rows());
  const auto workspace = std::make_shared<Workspace<>>();
  const auto run = [=] {
    experimental::reduce_rows<Backend>(Exec(), "bench::row_sums", experimental::rows_of(a),
                                       detail::ReadValues<float>{a.values().data()},
                                       experimental::Sum<float>{}, WriteRowSum{sums.data()},
                                       workspace.get());
  };
  const auto is_right = [=] {
    const auto offsets = to_host(a.pattern().offsets());
    const auto values = to_host(a.values());
    std::vector<float> expected(sums.size());
    for (std::size_t row = 0; row < expected.size(); ++row) {
      expected[row] =
          std::accumulate(values.begin() + offsets[row], values.begin() + offsets[row + 1], 0.0F);
    }
    return to_host(sums) == expected;
  };
  return {bytes_of(a.pattern().offsets(), a.values(), sums), static_cast<double>(a.nnz()), run,
          is_right};
}

template <class Backend>
Job row_of_each_entry(const Matrix& a) {
  const auto rows = uninitialised<int>(a.nnz());
  const auto run = [=] {
    experimental::for_each_entry<Backend>(Exec(), "bench::rows", experimental::rows_of(a),
                                          WriteRow{rows.data()});
  };
  const auto is_right = [=] {
    const auto offsets = to_host(a.pattern().offsets());
    int k = 0;
    for (const int row : to_host(rows)) {
      if (k < offsets.at(row) || k >= offsets.at(row + 1)) return false;
      ++k;
    }
    return true;
  };
  return {bytes_of(a.pattern().offsets(), rows), static_cast<double>(a.nnz()), run, is_right};
}

/// The time includes making the keys, since a sort uses them up.
template <bool IsPortable>
Job sort_random_keys() {
  const std::int64_t count = std::int64_t{1} << (on_gpu ? 26 : 24);
  const auto memory = uninitialised<unsigned>(4 * count);
  unsigned* const data = memory.data();
  const auto buffers = std::make_shared<detail::SortBuffers<unsigned, unsigned>>();
  const auto workspace = std::make_shared<Workspace<>>();
  const auto run = [=] {
    const Exec exec;
    *buffers = {data, data + count, data + 2 * count, data + 3 * count, count};
    detail::generate(exec, "bench::keys", buffers->keys, count, RandomKey{});
    detail::generate(exec, "bench::values", buffers->values, count, Number{});
    if constexpr (IsPortable) {
      using Team = detail::StreamingTeam<Exec>;
      detail::portable_radix_sort<Team>(exec, *buffers, RandomKey::bits, workspace.get());
    } else {
      detail::sort_by_key(exec, *buffers, RandomKey::bits, workspace.get());
    }
  };
  const auto is_right = [=] {
    const auto host = to_host(memory);
    const unsigned* keys = host.data() + (buffers->keys - data);
    const unsigned* values = host.data() + (buffers->values - data);
    for (std::int64_t i = 0; i < count; ++i) {
      if (values[i] >= count || keys[i] != RandomKey{}(values[i])) return false;
      if (i > 0 && std::pair(keys[i - 1], values[i - 1]) >= std::pair(keys[i], values[i]))
        return false;
    }
    return true;
  };
  return {bytes_of(memory), static_cast<double>(count), run, is_right};
}

template <bool WithPortable>
void add_rows(Rows& rows, const Cases& cases) {
  using Portable = detail::PortableTeam<Exec, detail::device_team_size>;
  for (const Case& matrix : cases) {
    add_row(rows, "reduce_rows", matrix, "lacuna", row_sums<void>);
    if constexpr (WithPortable) {
      add_row(rows, "reduce_rows", matrix, "lacuna_portable", row_sums<Portable>);
      add_row(rows, "for_each_entry", matrix, "lacuna", row_of_each_entry<void>);
      add_row(rows, "for_each_entry", matrix, "lacuna_portable", row_of_each_entry<Portable>);
    }
  }
  rows.push_back({"sort_by_key/random24/lacuna", sort_random_keys<false>});
  if constexpr (WithPortable) {
    rows.push_back({"sort_by_key/random24/lacuna_portable", sort_random_keys<true>});
  }
}

}  // namespace primitives

void add_primitive_rows(Rows& rows, const Cases& cases) {
  primitives::add_rows<has_portable_rows>(rows, cases);
}

}  // namespace lacuna::bench
