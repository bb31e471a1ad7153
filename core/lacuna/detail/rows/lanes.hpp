#pragma once

// Work on the vector lanes of one thread of a TeamPolicy.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/rows/row_op.hpp>
#include <lacuna/detail/team/launch.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/lanes.hpp>
#endif

#include <Kokkos_Core.hpp>

#include <string>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

// Summarises each piece of a split row with one group of vector lanes.

/// One of Lacuna's reducers in the form that Kokkos' nested reductions take.
template <class Reducer>
struct NestedReducer {
  using reducer = NestedReducer;
  using value_type = typename Reducer::value_type;
  using result_view_type =
      Kokkos::View<value_type, Kokkos::HostSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  KOKKOS_FUNCTION void init(value_type& value) const { value = operation.identity(); }
  KOKKOS_FUNCTION void join(value_type& into, const value_type& from) const {
    into = operation.join(into, from);
  }
  KOKKOS_FUNCTION value_type& reference() const { return *result; }

  Reducer operation;
  value_type* result;
};

/// Several sums in one reduction.
template <class T, int Size>
struct SumOfArrays {
  struct value_type {
    T of[Size];
  };
  KOKKOS_FUNCTION static value_type identity() { return {}; }
  KOKKOS_FUNCTION static value_type join(value_type a, const value_type& b) {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) a.of[k] += b.of[k];
    return a;
  }
};

/// The loops that `Summaries::of` asks for, over the first `size` items of a lane's registers.
template <class Item, int Capacity>
struct RegisterLoops {
  template <class Reducer, class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto reduce(const Reducer& reducer, const Term& term) const {
    auto total = reducer.identity();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Capacity; ++k) {
      if (k < size) total = reducer.join(total, term(items[k]));
    }
    return total;
  }
  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Update& updated) {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Capacity; ++k) items[k] = updated(items[k]);
  }

  Item items[Capacity];
  int size;
};

template <class Exec, class Pieces, class Op>
struct LanePieces {
  /// Logical lanes: Kokkos maps them onto however many the machine has.
  static constexpr int lanes = 32;
  /// Several groups to a team, since launching a team costs more than finding a piece empty.
  static constexpr int groups = runs_on_host<Exec> ? 1 : 4;
  /// Loads in flight in each lane.
  static constexpr int batch = 16;
  using Item = decltype(std::declval<const Pieces&>().item(Piece{}, 0));
  /// Only a pivot needs all the items at once. Without one, and without this, the compiler saves
  /// registers by waiting for a few at a time.
  static constexpr unsigned resident_teams = has_pivot<Op> ? 0 : sizeof(Item) <= 8 ? 8 : 4;

  using Summary = SummaryOf<Op>;

  void launch(const Exec& exec, const std::string& label) const {
    const int vector_length =
        min<int>(sure_lanes(exec), Kokkos::TeamPolicy<Exec>::vector_length_max());
    for_each_team<TeamNeeds<lanes * groups>>(
        exec, label, {divide_up(count, groups), groups, vector_length}, *this);
  }

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& member) const {
    const int number = member.league_rank() * groups + member.team_rank();
    if (number >= count) return;
    const Piece piece = pieces.piece(number);
    if (piece.size == 0) return;
    Summary summary = reducer.identity();
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(member, +lanes),
        [&](int lane, Summary& partial) {
          partial = reducer.join(partial, lane_summary(piece, lane));
        },
        NestedReducer<Summaries<Op>>{reducer, &summary});
    Kokkos::single(Kokkos::PerThread(member), [&] { summaries[number] = summary; });
  }

  KOKKOS_FORCEINLINE_FUNCTION Summary lane_summary(const Piece& piece, int lane) const {
    Summary summary = reducer.identity();
    for (int first = lane; first < piece.size; first += lanes * batch) {
      RegisterLoops<Item, batch> loops;
      loops.size = (piece.size - first + lanes - 1) / lanes;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        loops.items[k] =
            k < loops.size ? pieces.item(piece, std::int64_t{first} + k * lanes) : Item{};
      }
      summary = reducer.join(summary, reducer.of(loops));
    }
    return summary;
  }

  int count;
  Pieces pieces;
  Summaries<Op> reducer;
  Summary* summaries;
};

// The vector lanes of one thread of a TeamPolicy, each running the whole kernel on state of its
// own.

/// `count` is the policy's vector length. A CPU runs a vector range in turn, so there it must be 1.
template <class Member>
class PortableLanes {
 public:
  KOKKOS_FUNCTION PortableLanes(const Member& member, int count) : member_(member), count_(count) {
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(member, count), [&](int own) { lane_ = own; });
  }

  KOKKOS_FUNCTION int lane() const { return lane_; }

  /// Replaces each term by its sum over the lanes, with the same bits in all of them. Their number
  /// is within the two limits.
  template <int FewestLanes, int MostLanes, class T, int Size>
  KOKKOS_FORCEINLINE_FUNCTION void sum(T (&terms)[Size]) const {
    using Sums = SumOfArrays<T, Size>;
    typename Sums::value_type sums{};
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(member_, count_),
        [&](int /*lane*/, typename Sums::value_type& partial) {
          LACUNA_IMPL_UNROLL
          for (int k = 0; k < Size; ++k) partial.of[k] += terms[k];
        },
        NestedReducer<Sums>{{}, &sums});
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) terms[k] = sums.of[k];
  }

 private:
  const Member& member_;
  int count_;
  int lane_ = 0;
};

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
template <class Member>
using VectorLanes = std::conditional_t<uses_cuda_schedule<typename Member::execution_space>,
                                       ShuffleLanes, PortableLanes<Member>>;
#else
template <class Member>
using VectorLanes = PortableLanes<Member>;
#endif

}  // namespace lacuna::detail
