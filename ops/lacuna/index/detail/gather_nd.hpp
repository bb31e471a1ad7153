#pragma once

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/index/detail/tuples.hpp>

#include <cstdint>

namespace lacuna::detail {

/// An output that an error discards need not stay untouched, so the copy itself checks the tuples.
enum class OutputKind { given, discarded_on_error };

template <class Backend = void, class Exec, class Index, class MemorySpace>
void run_gather_nd(const Exec& exec, const UntypedTensor<const char>& params,
                   const Tensor<const Index>& indices, const UntypedTensor<char>& output,
                   OutputKind kind, BatchDims batch_dims, const IndexOptions<MemorySpace>& options,
                   const char* op = "gather_nd") {
  const Region region("lacuna::gather_nd");
  const Indexing indexing(op, "params", params.axes, indices.axes, batch_dims);
  indexing.require_listed("output", output.axes);
  const Footprint read = params.footprint();
  const Footprint written = output.footprint();
  require_apart(op, "output", written, "params", read);
  require_apart(op, "output", written, "indices", indices);
  require_record_apart<MemorySpace>(op, options,
                                    {{"params", read}, {"indices", indices}, {"output", written}});

  Scratch scratch(exec, options.template get<Workspace<MemorySpace>>());
  const TupleCheck check(exec, indexing, indices.data, options, scratch);
  if (indexing.count() == 0) return;
  if (kind == OutputKind::given) check.throw_ahead();
  copy_by_tuples<Backend>(exec, "lacuna::gather_nd::copy", indexing, indices.data, check.sink(),
                          Direction::gather, params, output);
  if (kind == OutputKind::discarded_on_error) check.throw_if_bad();
}

#define LACUNA_IMPL_GATHER_ND()                                                \
  LACUNA_IMPL_ENTRY(run_gather_nd<void, DefaultExec, int, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(run_gather_nd<void, DefaultExec, std::int64_t, DefaultMemorySpace>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_GATHER_ND)

}  // namespace lacuna::detail
