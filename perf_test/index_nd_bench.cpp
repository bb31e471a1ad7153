// gather_nd and scatter_nd on a tensor [rows / 1024][1024][width], with pairs of int64 as tuples.

#include <harness/cases.hpp>
#include <harness/random.hpp>

#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/scatter_nd.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace lacuna::bench {
namespace nd {

constexpr std::int64_t values = std::int64_t{1} << (on_gpu ? 25 : 23);
constexpr std::int64_t side = 1024;

struct Problem {
  KOKKOS_FUNCTION std::int64_t row_of(std::int64_t tuple) const {
    return random_bits(tuple) % rows_named;
  }
  /// The coordinates, one after another.
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return i % 2 == 0 ? row_of(i / 2) / side : row_of(i / 2) % side;
  }

  std::int64_t width;
  std::int64_t tuples = values / width;
  std::int64_t rows = 4 * values / width;
  std::int64_t rows_named = rows;
};

/// Sums of these are exact in any order.
template <class Scalar>
struct SmallInteger {
  KOKKOS_FUNCTION Scalar operator()(std::int64_t i) const {
    const int bits = random_bits(i + (seed << 40));
    if constexpr (detail::is_complex<Scalar>) {
      return Scalar(bits % 7 - 3, bits % 5 - 2);
    } else {
      return static_cast<Scalar>(bits % 7 - 3);
    }
  }
  std::int64_t seed;
};

template <class Scalar, class Layout>
struct Tensors {
  explicit Tensors(const Problem& given)
      : problem(given),
        indices(
            detail::allocate_view<decltype(indices)>(Exec(), "bench::indices", given.tuples, 2)),
        indexed(detail::allocate_view<decltype(indexed)>(Exec(), "bench::indexed",
                                                         given.rows / side, side, given.width)),
        listed(detail::allocate_view<decltype(listed)>(Exec(), "bench::listed", given.tuples,
                                                       given.width)) {
    detail::generate(Exec(), "bench::indices", indices.data(), 2 * given.tuples, given);
    detail::generate(Exec(), "bench::random", indexed.data(), given.rows * given.width, in_indexed);
    detail::generate(Exec(), "bench::random", listed.data(), given.tuples * given.width, in_listed);
  }

  /// Calls `visit(offset in listed, offset in indexed)` on the host.
  template <class Visit>
  void for_each_value(const Visit& visit) const {
    const detail::Axes from = detail::axes_of(listed);
    const detail::Axes to = detail::axes_of(indexed);
    for (std::int64_t tuple = 0; tuple < problem.tuples; ++tuple) {
      const std::int64_t row = problem.row_of(tuple);
      for (std::int64_t k = 0; k < problem.width; ++k) {
        visit(tuple * from[0].stride + k * from[1].stride,
              row / side * to[0].stride + row % side * to[1].stride + k * to[2].stride);
      }
    }
  }

  static constexpr SmallInteger<Scalar> in_indexed{1};
  static constexpr SmallInteger<Scalar> in_listed{2};

  Problem problem;
  Kokkos::View<std::int64_t**, Kokkos::LayoutRight, Memory> indices;
  Kokkos::View<Scalar***, Layout, Memory> indexed;
  Kokkos::View<Scalar**, Layout, Memory> listed;
};

/// A thread for each value, in the order of memory, and no bounds check.
template <class Arguments, bool Scatters>
struct PlainLoop {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const bool by_rows = t.listed.stride(1) == 1;
    const std::int64_t tuple = by_rows ? i / t.problem.width : i % t.problem.tuples;
    const std::int64_t k = by_rows ? i % t.problem.width : i / t.problem.tuples;
    auto& element = t.indexed(t.indices(tuple, 0), t.indices(tuple, 1), k);
    if constexpr (Scatters) {
      Kokkos::atomic_add(&element, t.listed(tuple, k));
    } else {
      t.listed(tuple, k) = element;
    }
  }
  void launch() const {
    detail::for_each_index(Exec(), "bench::plain", t.problem.tuples * t.problem.width, *this);
  }
  Arguments t;
};

enum class Method { lacuna, recording, planned, atomic, atomic_recording, parallel_for };

struct Kept {
  Workspace<> workspace;
  ScatterPlan<> plan;
  Array<std::int64_t> position = uninitialised<std::int64_t>(1);

  RecordBadIndex<> record_if(bool wanted) const {
    return wanted ? RecordBadIndex(Kokkos::View<std::int64_t, Memory>(position.data()))
                  : RecordBadIndex<>();
  }
};

template <class Layout>
Job gather(const Problem& problem, Method method) {
  using Arguments = Tensors<float, Layout>;
  const Arguments t(problem);
  const auto kept = std::make_shared<Kept>();
  const auto run = [=] {
    if (method == Method::parallel_for) return PlainLoop<Arguments, false>{t}.launch();
    gather_nd(Exec(), t.indexed, t.indices, t.listed,
              {kept->workspace, kept->record_if(method == Method::recording)});
  };
  const auto is_right = [=] {
    const auto actual = to_host(t.listed);
    bool right = true;
    t.for_each_value([&](auto i, auto j) { right = right && actual[i] == t.in_indexed(j); });
    return right;
  };
  return {bytes_of(t.indices, t.listed, t.listed), static_cast<double>(t.listed.size()), run,
          is_right};
}

template <class Scalar, class Layout = Kokkos::LayoutRight, Combine Kind = Combine::add>
Job scatter(const Problem& problem, Method method) {
  using Arguments = Tensors<Scalar, Layout>;
  const Arguments t(problem);
  const auto kept = std::make_shared<Kept>();
  const auto run = [=] {
    if (method == Method::parallel_for) return PlainLoop<Arguments, true>{t}.launch();
    const bool atomic = method == Method::atomic || method == Method::atomic_recording;
    scatter_nd(Exec(), t.indices, t.listed, t.indexed, Kind,
               {kept->workspace, method == Method::planned ? &kept->plan : nullptr,
                atomic ? SumOrder::any : SumOrder::fixed,
                kept->record_if(method == Method::atomic_recording)});
  };
  const auto is_right = [=] {
    const auto actual = to_host(t.indexed);
    std::vector<Scalar> expected(actual.size());
    for (std::size_t j = 0; j < expected.size(); ++j) expected[j] = t.in_indexed(j);
    t.for_each_value([&](auto i, auto j) {
      expected[j] = Kind == Combine::add ? expected[j] + t.in_listed(i) : t.in_listed(i);
    });
    return actual == expected;
  };
  // An update reads and writes its target, unless all have the same.
  const int passes = problem.rows_named == 1 ? 1 : 2 + int{Kind == Combine::add};
  return {bytes_of(t.indices) + passes * bytes_of(t.listed), static_cast<double>(t.listed.size()),
          run, is_right};
}

void add_rows(Rows& rows, const std::string& name, Job (*prepare)(const Problem&, Method),
              const Problem& problem, const std::vector<Method>& methods) {
  constexpr const char* names[] = {"lacuna",        "lacuna_recording",        "lacuna_planned",
                                   "lacuna_atomic", "lacuna_atomic_recording", "parallel_for"};
  for (const Method method : methods) {
    rows.push_back(
        {name + "/" + names[static_cast<int>(method)], [=] { return prepare(problem, method); }});
  }
}

void add_all_rows(Rows& rows) {
  using Kokkos::LayoutLeft;
  using Kokkos::LayoutRight;
  const std::vector gathers{Method::lacuna, Method::recording, Method::parallel_for};
  const std::vector sums{Method::lacuna, Method::planned, Method::atomic, Method::atomic_recording,
                         Method::parallel_for};
  for (const std::int64_t width : {1, 64}) {
    const std::string slice = detail::concat("/slice", width);
    add_rows(rows, "gather_nd" + slice, gather<LayoutRight>, {width}, gathers);
    add_rows(rows, "scatter_nd" + slice, scatter<float>, {width}, sums);
    add_rows(rows, "scatter_nd_update" + slice, scatter<float, LayoutRight, Combine::update>,
             {width}, {Method::lacuna, Method::planned});
  }
  add_rows(rows, "gather_nd/slice64_column_major", gather<LayoutLeft>, {64}, gathers);
  add_rows(rows, "scatter_nd/slice64_column_major", scatter<float, LayoutLeft>, {64}, sums);
  const Problem one_element{1, 1000000, side, 1};
  add_rows(rows, "scatter_nd/one_element", scatter<float>, one_element, sums);
  add_rows(rows, "scatter_nd/one_complex_element", scatter<Kokkos::complex<float>>, one_element,
           {Method::lacuna, Method::planned, Method::atomic, Method::atomic_recording});
}

}  // namespace nd

void add_gather_scatter_rows(Rows& rows) { nd::add_all_rows(rows); }

}  // namespace lacuna::bench
