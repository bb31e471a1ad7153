#pragma once

#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/rows/find_entry.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Scalar>
struct ProductAtSamePlace {
  KOKKOS_FUNCTION Accumulator<Scalar> operator()(std::int64_t i) const {
    return static_cast<Accumulator<Scalar>>(a[i]) *
           static_cast<Accumulator<Scalar>>(b[i - b_size.quotient(i) * b_size.divisor()]);
  }
  const Scalar* a;
  const Scalar* b;
  Divider b_size;
};

template <class Scalar, class Ordinal, class Offset>
struct WriteProductWithFound {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry,
                                  const Accumulator<Scalar>& a) const {
    const std::int64_t k =
        find(row - b_rows.quotient(row) * b_rows.divisor(), columns[entry.index]);
    c(entry, k < 0 ? Accumulator<Scalar>{}
                   : a * static_cast<Accumulator<Scalar>>(b[entry.set * b_pitch + k]));
  }
  const Ordinal* columns;
  EntryFinder<Ordinal, Offset> find;
  Divider b_rows;
  const Scalar* b;
  std::int64_t b_pitch;
  WriteValues<Scalar> c;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void run_multiply(const Exec& exec,
                  const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& a,
                  const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& b,
                  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
                  Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "multiply";
  constexpr const char* label = "lacuna::multiply::values";
  const Region region("lacuna::multiply");
  require_output_like(op, "c", c, "a", a);
  if (b.shape() != Shape(a.shape().rows(), a.shape().cols()))
    require_shape(op, "b", b.shape(), "a", a.shape());
  if (b.sets() != 1) require_axis(op, "b", "value sets", b.sets(), a.sets());
  const bool is_aligned = b.pattern().is_same_as(a.pattern());
  if (is_aligned && b.sets() == a.sets()) {
    require_same_or_apart(op, "c", c.values(), "b", b.values());
  } else {
    require_apart(op, "c", c.values(), "b", b.values());
  }
  if (is_aligned) {
    return generate(exec, label, c.values().data(), extent_of(c.values()),
                    ProductAtSamePlace<Scalar>{a.values().data(), b.values().data(),
                                               Divider(extent_of(b.values()))});
  }
  require_off_patterns(op, "c", c.values(), b.pattern());
  require_canonical(exec, op, "b", b.pattern(), workspace);
  experimental::map_entries(
      exec, label, experimental::rows_of(a), ReadValues<Scalar>{a.values().data()},
      WriteProductWithFound<Scalar, Ordinal, Offset>{a.pattern().columns().data(),
                                                     entry_finder(b.pattern()),
                                                     Divider(b.shape().stacked_rows()),
                                                     b.values().data(),
                                                     b.sets() == 1 ? 0 : b.nnz(),
                                                     {c.values().data()}});
}

#define LACUNA_IMPL_MULTIPLY(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(run_multiply<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_MULTIPLY)

}  // namespace lacuna::detail
