#include <blas/problems.hpp>
#include <harness/random.hpp>

#include <lacuna/blas/detail/repeat_pattern.hpp>
#include <lacuna/detail/algorithm/reduce.hpp>

#include <memory>

namespace lacuna::bench {
namespace checks {

/// The type whose atomic addition Kokkos 3 leaves to the hardware.
using Word = unsigned long long;
using experimental::Entry;

struct SmallInteger {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const {
    const int draw = random_bits((seed << 40) + i) % 8 - 4;
    return draw < 0 ? draw : draw + 1;
  }
  std::uint64_t seed;
};

/// Odd, so that no error cancels against it.
struct RandomWord {
  KOKKOS_FUNCTION Word operator()(std::int64_t i) const {
    return static_cast<Word>(random_bits(4 * i + side)) << 32 |
           static_cast<Word>(random_bits(4 * i + side + 2)) | 1;
  }
  int side;
};

/// Anything that is not an integer becomes a number that no right result has.
KOKKOS_INLINE_FUNCTION Word word_of(double value) {
  const bool in_range = value > -1e9 && value < 1e9;
  const auto whole = in_range ? static_cast<std::int64_t>(value) : 0;
  return static_cast<double>(whole) == value ? static_cast<Word>(whole) : Word{0x5bd1e995} << 20;
}

template <class Real>
struct AddWeightedEntry {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    const std::int64_t column = row / member_rows * member_cols + columns[entry.index];
    Kokkos::atomic_add(to + (transposed ? column : row),
                       word_of(values[entry.index]) * from[transposed ? row : column]);
  }
  const int* columns;
  const Real* values;
  const Word* from;
  Word* to;
  bool transposed;
  std::int64_t member_rows;
  std::int64_t member_cols;
};

template <class Real>
struct Block {
  KOKKOS_FUNCTION Real operator()(std::int64_t row, int feature) const {
    return data[column_major ? feature * rows + row : row * width + feature];
  }
  KOKKOS_FUNCTION Word operator()(std::int64_t row) const {
    Word sum = 0;
    for (int f = 0; f < width; ++f) sum += word_of((*this)(row, f)) * RandomWord{1}(f);
    return sum;
  }
  const Real* data;
  std::int64_t rows;
  int width;
  bool column_major;
};

struct Weighted {
  KOKKOS_FUNCTION Word operator()(std::int64_t i) const { return words[i] * RandomWord{0}(i); }
  const Word* words;
};

template <class Real>
struct MarkWrongDot {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    detail::Accumulator<Real> dot = 0;
    for (int f = 0; f < left.width; ++f) dot += left(row, f) * right(columns[entry.index], f);
    if (dot != values[entry.index]) *wrong = 1;
  }
  Block<Real> left;
  Block<Real> right;
  const int* columns;
  const Real* values;
  Word* wrong;
};

template <class T, class ValueAt>
Array<T> generated(std::int64_t count, const ValueAt& value_at) {
  auto array = uninitialised<T>(count);
  detail::generate(Exec(), "bench::generate", array.data(), count, value_at);
  return array;
}

template <class Real>
CsrPattern<> pattern_of(const RawMatrixOf<Real>& a) {
  return {Exec(), Shape(a.rows, a.cols), a.offsets, a.columns};
}

template <class Real>
Array<Word> times(const RawMatrixOf<Real>& a, const Array<Word>& x, bool transposed = false,
                  std::int64_t batch = 1) {
  auto y = generated<Word>(transposed ? a.cols : a.rows, detail::Constant<Word>{0});
  const auto pattern = pattern_of(a);
  experimental::for_each_entry(
      Exec(), "bench::check", experimental::rows_of(pattern),
      AddWeightedEntry<Real>{a.columns.data(), a.values.data(), x.data(), y.data(), transposed,
                             a.rows / batch, a.cols / batch});
  Exec().fence();
  return y;
}

Word checksum(const Array<Word>& words) {
  return detail::reduce_indices<Memory>(Exec(), "bench::check", detail::extent_of(words),
                                        experimental::Sum<Word>{}, Weighted{words.data()});
}

template <class Real>
Block<Real> block(const DenseOperands<Real>& dense, const Array<Real>& data) {
  return {data.data(), detail::extent_of(data) / dense.width, dense.width, dense.column_major};
}

template <class Real>
Array<Word> row_sums(const Block<Real>& dense) {
  return generated<Word>(dense.rows, dense);
}

template <class Real>
double bytes_of(const RawMatrixOf<Real>& a) {
  return bench::bytes_of(a.offsets, a.columns, a.values);
}

}  // namespace checks

template <class Real>
CsrMatrix<Real> with_integer_values(const CsrPattern<>& pattern, int seed) {
  using namespace checks;
  return {pattern, generated<Real>(pattern.nnz(), SmallInteger{static_cast<std::uint64_t>(seed)})};
}

template <class Real>
RawMatrixOf<Real> raw_form(const CsrMatrix<Real>& a) {
  const auto pattern = detail::block_diagonal_pattern(Exec(), "bench", a.pattern(), 1);
  return {static_cast<int>(pattern.shape().rows()), static_cast<int>(pattern.shape().cols()),
          pattern.offsets(), pattern.columns(), a.values()};
}

template <class Real>
DenseOperands<Real> dense_operands(const RawMatrixOf<Real>& a, int width, bool transposed,
                                   bool column_major) {
  using namespace checks;
  DenseOperands<Real> dense{width, transposed, column_major, {}, {}};
  dense.x = generated<Real>(std::int64_t{dense.x_rows(a)} * width, SmallInteger{7});
  dense.y = generated<Real>(std::int64_t{dense.y_rows(a)} * width, SmallInteger{8});
  return dense;
}

template <class Real>
Job product_job(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense, const Run& run) {
  using namespace checks;
  return {checks::bytes_of(a) + bytes_of(dense.x, dense.y), static_cast<double>(a.nnz()), run, [=] {
            return checksum(row_sums(block(dense, dense.y))) ==
                   checksum(times(a, row_sums(block(dense, dense.x)), dense.transposed));
          }};
}

template <class Real>
Job sddmm_job(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense, const Run& run) {
  using namespace checks;
  return {checks::bytes_of(a) + bytes_of(dense.x, dense.y), static_cast<double>(a.nnz()), run, [=] {
            const auto wrong = generated<Word>(1, detail::Constant<Word>{0});
            const auto pattern = pattern_of(a);
            experimental::for_each_entry(
                Exec(), "bench::check", experimental::rows_of(pattern),
                MarkWrongDot<Real>{block(dense, dense.y), block(dense, dense.x), a.columns.data(),
                                   a.values.data(), wrong.data()});
            return to_host(wrong)[0] == 0;
          }};
}

Job sparse_job(SparseOperator op, const RawMatrix& a, const RawMatrix& b, const RawMatrix& like,
               const SparseRun& run, bool sorts, std::int64_t batch) {
  using namespace checks;
  const auto result = std::make_shared<RawMatrix>();
  const auto is_right = [=, nnz = like.nnz()] {
    const auto x = generated<Word>(result->cols, RandomWord{1});
    const Word expected = op == SparseOperator::transpose ? checksum(times(a, x, true))
                          : op == SparseOperator::add
                              ? checksum(times(a, x)) + checksum(times(b, x))
                              : checksum(times(a, times(b, x)));
    return result->nnz() == nnz && (!sorts || pattern_of(*result).is_canonical()) &&
           checksum(times(*result, x, false, batch)) == expected;
  };
  const auto replace_result = [=] {
    *result = {};
    *result = run();
  };
  const double inputs =
      checks::bytes_of(a) + (op == SparseOperator::transpose ? 0 : checks::bytes_of(b));
  return {inputs + checks::bytes_of(like), static_cast<double>(like.nnz()), replace_result,
          is_right, checks::bytes_of(like)};
}

#define LACUNA_BENCH_PROBLEMS(Real)                                                           \
  template CsrMatrix<Real> with_integer_values(const CsrPattern<>&, int);                     \
  template RawMatrixOf<Real> raw_form(const CsrMatrix<Real>&);                                \
  template DenseOperands<Real> dense_operands(const RawMatrixOf<Real>&, int, bool, bool);     \
  template Job product_job(const RawMatrixOf<Real>&, const DenseOperands<Real>&, const Run&); \
  template Job sddmm_job(const RawMatrixOf<Real>&, const DenseOperands<Real>&, const Run&);
LACUNA_BENCH_PROBLEMS(half)
LACUNA_BENCH_PROBLEMS(float)
LACUNA_BENCH_PROBLEMS(double)

}  // namespace lacuna::bench
