#pragma once

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/rows/transposition.hpp>
#include <lacuna/reduction.hpp>
#include <lacuna/sparse/detail/derived.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Finds a place and its mirror image in a canonical matrix.
template <class Ordinal, class Offset>
struct MirrorFinder {
  KOKKOS_FUNCTION std::int64_t mirror(std::int64_t row, Ordinal column) const {
    const std::int64_t first = rows.quotient(row) * rows.divisor();
    return own(first + static_cast<std::int64_t>(column), static_cast<Ordinal>(row - first));
  }
  EntryFinder<Ordinal, Offset> own;
  Divider rows;
};

template <class Pattern>
auto mirror_finder(const Pattern& pattern) {
  return MirrorFinder<typename Pattern::ordinal_type, typename Pattern::offset_type>{
      entry_finder(pattern), Divider(pattern.shape().rows())};
}

template <class Ordinal, class Offset>
struct FlagAbsent {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    flags[entry.index] = find(row, columns[entry.index]) < 0;
  }
  EntryFinder<Ordinal, Offset> find;
  const Ordinal* columns;
  bool* flags;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
Derived<Ordinal, Offset, MemorySpace> symmetric_pattern(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& given,
    Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "symmetrize";
  require_square(op, given.shape());
  const auto a = PatternAccess::with_known_order(exec, given, workspace);
  require_canonical(op, "a", a);
  const auto turned = make_transposition(exec, a, workspace);
  Scratch scratch(exec, workspace);
  bool* const flags = take_flags(exec, scratch, a.nnz());
  experimental::for_each_entry(
      exec, "lacuna::symmetrize::flags", experimental::rows_of(turned.pattern),
      FlagAbsent<Ordinal, Offset>{entry_finder(a), turned.pattern.columns().data(), flags});
  const auto missing = select_entries(exec, op, turned.pattern, flags, turned.order.data(), scratch,
                                      Lasting::nothing, workspace);
  return insert_entries(exec, op, a, missing.pattern, missing.sources.data(), workspace);
}

template <class Scalar, class Ordinal, class Offset>
struct JoinMirrors {
  using Sum = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    const std::int64_t own = find.own(row, columns[entry.index]);
    const std::int64_t mirror = find.mirror(row, columns[entry.index]);
    const Scalar* const set = values + entry.set * nnz;
    write(entry, own < 0 || mirror < 0 ? static_cast<Sum>(set[max(own, mirror)])
                                       : join(set[min(own, mirror)], set[max(own, mirror)]));
  }
  KOKKOS_FUNCTION Sum join(const Sum& a, const Sum& b) const {
    if constexpr (!is_complex<Scalar>) {
      if (reducing.is_extreme)
        return reducing.sign > 0 ? experimental::Max<Sum>::join(a, b)
                                 : experimental::Min<Sum>::join(a, b);
    }
    // Halved first, so that it cannot overflow.
    constexpr RealOf<Sum> half = 0.5;
    return !reducing.is_mean ? a + b : a == b ? a : half * a + half * b;
  }

  MirrorFinder<Ordinal, Offset> find;
  const Scalar* values;
  std::int64_t nnz;
  Reducing reducing;
  const Ordinal* columns;
  WriteValues<Scalar> write;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> symmetric_values(
    const Exec& exec, const Reducing& reducing,
    const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& a,
    const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> b(exec, pattern, a.sets());
  experimental::for_each_entry(exec, "lacuna::symmetrize::values", experimental::rows_of(b),
                               JoinMirrors<Scalar, Ordinal, Offset>{mirror_finder(a.pattern()),
                                                                    a.values().data(),
                                                                    a.nnz(),
                                                                    reducing,
                                                                    pattern.columns().data(),
                                                                    {b.values().data()}});
  return b;
}

template <class Scalar, class Ordinal, class Offset>
struct SplitMirrors {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    const Ordinal column = in_a.own.columns[entry.index];
    const std::int64_t mirror = in_a.mirror(row, column);
    const auto slope = [&](std::int64_t k) {
      return k < 0 ? 0 : static_cast<Real>(db[entry.set * b_nnz + k]);
    };
    Real share = mirror >= 0 && (reducing.is_mean || reducing.is_extreme) ? Real{0.5} : 1;
    if (mirror >= 0 && reducing.is_extreme) {
      const auto sign = static_cast<Real>(reducing.sign);
      const Real own = sign * a[entry.value];
      const Real other = sign * a[entry.value - entry.index + mirror];
      const Real extreme = experimental::Max<Real>::join(own, other);
      share = !is_tied(own, extreme) ? 0 : is_tied(other, extreme) ? share : 1;
    }
    const Real both = slope(in_b.own(row, column)) + slope(in_b.mirror(row, column));
    write(entry, share == 0 ? 0 : share * both);
  }

  MirrorFinder<Ordinal, Offset> in_a;
  MirrorFinder<Ordinal, Offset> in_b;
  const Scalar* a;
  const Scalar* db;
  std::int64_t b_nnz;
  Reducing reducing;
  WriteValues<Scalar> write;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void run_symmetrize_grad(
    const Exec& exec, Reduction reduction,
    const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& a,
    const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& db,
    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& da) {
  constexpr const char* op = "symmetrize_grad";
  const Region region("lacuna::symmetrize_grad");
  const Reducing reducing(op, reduction);
  require_square(op, a.shape());
  require_same_extents(op, "db", db, "a", a);
  require_output_like(op, "da", da, "a", a);
  require_apart(op, "da", da.values(), "a", a.values());
  require_apart(op, "da", da.values(), "db", db.values());
  require_off_patterns(op, "da", da.values(), db.pattern());
  require_canonical(exec, op, "a", a.pattern());
  require_canonical(exec, op, "db", db.pattern());
  experimental::for_each_entry(exec, "lacuna::symmetrize_grad::values", experimental::rows_of(a),
                               SplitMirrors<Scalar, Ordinal, Offset>{mirror_finder(a.pattern()),
                                                                     mirror_finder(db.pattern()),
                                                                     a.values().data(),
                                                                     db.values().data(),
                                                                     db.nnz(),
                                                                     reducing,
                                                                     {da.values().data()}});
}

#define LACUNA_IMPL_SYMMETRIC_PATTERN(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(symmetric_pattern<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_SYMMETRIC_PATTERN)

#define LACUNA_IMPL_SYMMETRIC_VALUES(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(symmetric_values<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_SYMMETRIC_VALUES)

#define LACUNA_IMPL_SYMMETRIZE_GRAD(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(run_symmetrize_grad<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_SYMMETRIZE_GRAD)

}  // namespace lacuna::detail
