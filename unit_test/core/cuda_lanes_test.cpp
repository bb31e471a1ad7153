#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/cuda/lanes.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <support/views.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>

namespace lacuna::test::lanes {

/// Wider than a register, and no whole number of them.
struct Odd {
  unsigned char bytes[7];
};

struct Outcome {
  std::int64_t up;
  std::int64_t down;
  std::int64_t across;
  std::int64_t sum;
  unsigned ballot;
  int last_byte;
  int size;
};

KOKKOS_INLINE_FUNCTION std::int64_t value_of(int thread) {
  return (std::int64_t{thread} << 33) + thread * thread + 1;
}

struct Exchange {
  __device__ void operator()(const Kokkos::TeamPolicy<Exec>::member_type& member) const {
    const int thread = member.team_rank();
    if (thread >= threads) return;
    const detail::LaneGroup group(thread, threads, width);
    // Lanes arrive at different times, and neighbouring groups by different branches.
    __nanosleep(thread * 37 % 200);
    if (thread / width % 2 == 0) {
      outcomes[thread].sum = group.reduce(value_of(thread), experimental::Sum<std::int64_t>{});
      outcomes[thread].ballot = group.ballot(thread % 3 == 0);
    } else {
      outcomes[thread].ballot = group.ballot(thread % 3 == 0);
      outcomes[thread].sum = group.reduce(value_of(thread), experimental::Sum<std::int64_t>{});
    }
    outcomes[thread].up = group.shuffle_up(value_of(thread), distance);
    outcomes[thread].down = group.shuffle_down(value_of(thread), distance);
    outcomes[thread].across = group.shuffle_xor(value_of(thread), distance);
    Odd odd{};
    odd.bytes[6] = static_cast<unsigned char>(thread);
    outcomes[thread].last_byte = group.shuffle(odd, 0).bytes[6];
    outcomes[thread].size = group.size();
  }

  Outcome* outcomes;
  int threads;
  int width;
  int distance;
};

void check_thread(const Exchange& exchange, int thread, const Outcome& outcome) {
  const int lane = thread % exchange.width;
  const int first = thread - lane;
  const int size = std::min(exchange.width, exchange.threads - first);
  const auto value_in = [&](int source) {
    return value_of(source >= 0 && source < size ? first + source : thread);
  };
  std::int64_t sum = 0;
  unsigned ballot = 0;
  for (int other = 0; other < size; ++other) {
    sum += value_in(other);
    if ((first + other) % 3 == 0) ballot |= 1U << other;
  }
  SCOPED_TRACE(testing::Message() << "thread " << thread << " of " << exchange.threads << ", width "
                                  << exchange.width << ", distance " << exchange.distance);
  EXPECT_EQ(outcome.size, size);
  EXPECT_EQ(outcome.sum, sum);
  EXPECT_EQ(outcome.ballot, ballot);
  EXPECT_EQ(outcome.up, value_in(lane - exchange.distance));
  EXPECT_EQ(outcome.down, value_in(lane + exchange.distance));
  EXPECT_EQ(outcome.across, value_in(lane ^ exchange.distance));
  EXPECT_EQ(outcome.last_byte, first);
}

TEST(LaneGroup, IsRightInPartialAndDivergedWarps) {
  constexpr int whole_warps = 96;
  const auto outcomes = detail::allocate<Outcome, Memory>(Exec(), "test::outcomes", whole_warps);
  // All of it is copied to the host, also where no lane writes.
  detail::fill(Exec(), "test::outcomes", reinterpret_cast<char*>(outcomes.data()),
               whole_warps * sizeof(Outcome), char{});
  for (const int threads : {1, 5, 31, 32, 33, 45, 64, 91}) {
    for (const int width : {1, 2, 8, 32}) {
      for (const int distance : {1, 3, 16}) {
        // Lanes that were never launched, then lanes that have left.
        for (const int launched : {threads, whole_warps}) {
          const Exchange exchange{outcomes.data(), threads, width, distance};
          Kokkos::parallel_for("test::lanes", Kokkos::TeamPolicy<Exec>(1, launched), exchange);
          const auto host = to_host(outcomes);
          for (int thread = 0; thread < threads; ++thread)
            check_thread(exchange, thread, host[thread]);
          if (HasFailure()) return;
        }
      }
    }
  }
}

}  // namespace lacuna::test::lanes
