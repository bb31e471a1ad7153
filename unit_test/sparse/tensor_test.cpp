// Operators on tuples of indices.

#include "support/matrices.hpp"

#include <lacuna/sparse/entries_per_member.hpp>
#include <lacuna/sparse/tensor.hpp>

namespace lacuna::test {
namespace {

using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;
using Kokkos::LayoutStride;

/// `tuples[count][rank]` on the device. A strided layout has gaps on both axes.
template <class Index, class Layout>
struct Tuples {
  using View = Kokkos::View<const Index**, Layout, Memory>;

  Tuples(const Indices& tuples, std::size_t rank) {
    const std::size_t count = tuples.size() / rank;
    Layout layout(count, rank);
    if constexpr (std::is_same_v<Layout, LayoutStride>) layout = Layout(count, 7, rank, 2);
    view = View(memory.data(), layout);
    Indices placed(view.span(), -poison);
    for (std::size_t i = 0; i < tuples.size(); ++i) {
      placed[i / rank * view.stride(0) + i % rank * view.stride(1)] = tuples[i];
    }
    memory = to_device<Index>(placed);
    view = View(memory.data(), layout);
  }

  Array<Index> memory;
  View view;
};

using PlainTuples = Tuples<std::int64_t, LayoutRight>;

/// `[count][3]`, with rows and columns that would be bad members.
Indices tuples_of_members(const Indices& members) {
  Indices tuples;
  for (const std::int64_t member : members) tuples.insert(tuples.end(), {member, -7, 1 << 30});
  return tuples;
}

Indices member_sizes(const Indices& members, std::int64_t batch) {
  Indices counts(batch);
  for (const std::int64_t member : members) {
    if (0 <= member && member < batch) ++counts[member];
  }
  return counts;
}

/// Sorted. Some members are empty, and the middle one is large.
Indices uneven_members(std::int64_t batch) {
  Indices members;
  for (std::int64_t member = 0; member < batch; ++member) {
    members.insert(members.end(), member == batch / 2 ? 70001 : member * 7 % 5, member);
  }
  return members;
}

template <class TuplesType>
class IndexLayout : public testing::Test {};
#ifdef LACUNA_FULL_TESTS
template <class... Integers>
using InEveryLayout =
    testing::Types<Tuples<Integers, LayoutRight>..., Tuples<Integers, LayoutLeft>...,
                   Tuples<Integers, LayoutStride>...>;
using TupleTypes = InEveryLayout<int, std::int64_t, std::size_t>;
#else
using TupleTypes =
    testing::Types<PlainTuples, Tuples<int, LayoutLeft>, Tuples<std::int64_t, LayoutStride>>;
#endif
TYPED_TEST_SUITE(IndexLayout, TupleTypes);

TYPED_TEST(IndexLayout, ServesToCoo) {
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    Coo entries = shuffled(reference::to_coo(matrix));
    const TypeParam tuples(reference::to_tuples(entries), entries.shape.rank());
    const auto values = device_values<float>(entries.values);
    entries.values = host_values(values);
    const auto coo = to_coo(Exec(), SparseTensor(entries.shape, tuples.view, values));
    expect_equal(host_coo(coo), entries);
    EXPECT_TRUE(coo.values().data() == values.data());
  }
}

TYPED_TEST(IndexLayout, ServesEntriesPerMemberOnBothSidesOfEachSwitch) {
  for (const std::int64_t batch : {0, 1, 10, 256, 257, 4096, 4097, 100000}) {
    const Indices sorted = uneven_members(batch);
    const Indices mixed = shuffled({{}, sorted, sorted, {}}).rows;
    for (const Indices& members : {sorted, mixed, Indices()}) {
      SCOPED_TRACE(detail::concat(batch, " members, ", members.size(), " entries",
                                  members == sorted ? "" : ", not sorted"));
      const TypeParam tuples(tuples_of_members(members), 3);
      const auto counts = poisoned<int>(batch);
      entries_per_member(Exec(), tuples.view, counts);
      expect_indices(host_indices(counts), member_sizes(members, batch), "counts");
    }
  }
}

TEST(EntriesPerMember, ThrowsAboutIgnoresOrRecordsABadMember) {
  const auto record = poisoned<std::int64_t>(1);
  const RecordBadIndex recording{Kokkos::View<std::int64_t, Memory>(record.data())};
  const PlainTuples good({0, 0, 0}, 3);
  for (const std::int64_t batch : {10, 257, 4097}) {
    for (const std::int64_t bad : {batch, std::int64_t{-1}, std::int64_t{1} << 32}) {
      SCOPED_TRACE(detail::concat("member ", bad, " of ", batch));
      Indices members = uneven_members(batch);
      members[40000] = members[40001] = members[69000] = members.back() = bad;
      const PlainTuples tuples(tuples_of_members(members), 3);

      auto counts = poisoned<std::int64_t>(batch);
      expect_refusal(
          detail::concat("IndexError at 40000: lacuna::entries_per_member: indices[40000] has ",
                         "member ", bad, ", outside [0, ", batch, ")"),
          [&] { entries_per_member(Exec(), tuples.view, counts); });
      expect_untouched(counts);
      entries_per_member(Exec(), tuples.view, counts, BadIndex::ignore);
      expect_indices(host_indices(counts), member_sizes(members, batch), "ignoring");

      counts = poisoned<std::int64_t>(batch);
      entries_per_member(Exec(), tuples.view, counts, recording);
      expect_indices(host_indices(counts), member_sizes(members, batch), "recording");
      expect_indices(host_indices(record), {40000}, "position");
      entries_per_member(Exec(), good.view, counts, recording);
      expect_indices(host_indices(record), {RecordBadIndex<>::none}, "position");
    }
  }
  expect_refusal("IndexError at 0: lacuna::entries_per_member:",
                 [&] { entries_per_member(Exec(), good.view, Array<int>()); });
}

TEST(EntriesPerMember, OfAPatternMatchesTheReference) {
  for (const auto& [name, matrix] : samples()) {
    SCOPED_TRACE(name);
    Indices members = reference::expand_rows(matrix.offsets);
    for (std::int64_t& member : members) member /= matrix.shape.rows();
    const auto a = device_csr<ComplexMatrix>(matrix);
    const auto counts = poisoned<int>(matrix.shape.batch());
    entries_per_member(Exec(), a.pattern(), counts);
    expect_indices(host_indices(counts), member_sizes(members, matrix.shape.batch()), "counts");
  }
  const auto count = poisoned<int>(1);
  entries_per_member(Exec(), CsrPattern<>(), count);
  expect_indices(host_indices(count), {0});
}

TEST(EntriesPerMember, WritesStridedCounts) {
  auto memory = poisoned<int>(6);
  entries_per_member(Exec(), PlainTuples({2, 0, 1, 0, 0, 0, 0, 0, 1}, 3).view, strided(memory, 2));
  expect_indices(host_indices(memory), {2, poison, 0, poison, 1, poison});
  memory = poisoned<int>(6);
  const auto a = device_csr({{3, 1, 2}, {0, 2, 2, 3}, {0, 1, 1}, {1, 2, 3}});
  entries_per_member(Exec(), a.pattern(), strided(memory, 2));
  expect_indices(host_indices(memory), {2, poison, 0, poison, 1, poison});
}

TEST(EntriesPerMember, RefusesBadArgumentsBeforeAnythingIsWritten) {
  const auto counts = poisoned<int>(2);
  const PlainTuples tuples({0, 0, 0}, 3);
  expect_refusal("ShapeError: lacuna::entries_per_member: axis 1 of indices has extent 2", [&] {
    entries_per_member(Exec(), PlainTuples({0, 0}, 2).view, counts);
  });
  expect_refusal("ArgumentError: lacuna::entries_per_member: counts must not overlap indices",
                 [&] { entries_per_member(Exec(), tuples.view, tuples.memory); });
  expect_refusal("ArgumentError: lacuna::entries_per_member: counts has stride 0", [&] {
    entries_per_member(Exec(), tuples.view, with_strides<int*>(counts.data(), {2, 0}));
  });
  expect_refusal("ArgumentError: lacuna::entries_per_member: the View of RecordBadIndex must not",
                 [&] { entries_per_member(Exec(), tuples.view, counts, record_over(counts)); });
  // Too long to allocate, and refused before it is read.
  const PlainTuples::View huge(tuples.memory.data(), std::size_t{1} << 31, 3);
  expect_refusal("OverflowError: lacuna::entries_per_member: 2147483648 entries",
                 [&] { entries_per_member(Exec(), huge, counts); });

  const auto offsets = to_device<int>(Indices{0, 1, 2});
  const auto columns = to_device<int>(Indices{1, 2});
  const CsrPattern<> pattern(Exec(), {2, 1, 3}, offsets, columns);
  expect_refusal("ShapeError: lacuna::entries_per_member: counts has extent 1 but must have 2",
                 [&] { entries_per_member(Exec(), pattern, slice(counts, 0, 1)); });
  for (const auto& wrapped : {slice(offsets, 1, 2), columns}) {
    expect_refusal("ArgumentError: lacuna::entries_per_member: counts must not overlap the pattern",
                   [&] { entries_per_member(Exec(), pattern, wrapped); });
  }
  expect_untouched(counts);
}

template <class Tensor>
void expect_tensor_of(const Tensor& tensor, const Coo& entries) {
  EXPECT_EQ(tensor.shape().to_string(), entries.shape.to_string());
  expect_indices(host_indices(tensor.indices()), reference::to_tuples(entries));
  expect_values(host_values(tensor.values()), entries.values);
}

template <class Matrix>
class TensorConversion : public testing::Test {};
TYPED_TEST_SUITE(TensorConversion, Matrices);

TYPED_TEST(TensorConversion, MatchesTheReferenceBothWays) {
  using Ordinal = typename TypeParam::ordinal_type;
  using Offset = typename TypeParam::offset_type;
  for (const auto& [name, matrix] : samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    const auto csr = device_csr<TypeParam>(matrix);
    const Coo by_row = reference::to_coo(host_csr(csr));
    const auto narrow = to_sparse_tensor<int>(Exec(), csr);
    expect_tensor_of(narrow, by_row);
    EXPECT_TRUE(narrow.values().data() == csr.values().data());

    const Coo mixed = shuffled(by_row);
    const auto tensor = to_sparse_tensor(Exec(), device_coo<TypeParam>(mixed));
    expect_tensor_of(tensor, mixed);
    const TypeParam back = to_csr<Ordinal, Offset>(Exec(), tensor);
    expect_equal(host_csr(back), reference::to_csr(mixed));
  }
}

TEST(TensorToCsr, TakesReadOnlyValuesUnderEveryAssumption) {
  const Csr matrix = uneven_batch();
  const auto tensor =
      to_sparse_tensor(Exec(), ReadOnly<ComplexMatrix>(device_csr<ComplexMatrix>(matrix)));
  Workspace<> workspace;
  for (const Assume assumed : {Assume::nothing, Assume::valid, Assume::canonical}) {
    SCOPED_TRACE(static_cast<int>(assumed));
    expect_equal(host_csr(to_csr<std::int64_t>(Exec(), tensor, {assumed, workspace})), matrix);
  }
}

TEST(TensorToCsr, AndBackTakeDefaultConstructedContainers) {
  expect_equal(host_csr(to_csr(Exec(), SparseTensor<float>())), {});
  expect_tensor_of(to_sparse_tensor(Exec(), ComplexMatrix()), {});
  expect_tensor_of(to_sparse_tensor(Exec(), to_coo(Exec(), SparseTensor<float>())), {});
}

TEST(TensorToCsr, NamesTheFirstTupleOutOfRangeAndWorksAfterwards) {
  const auto values = device_values<float>({1, 2, 3});
  const auto refuses = [&](const Shape& shape, const Indices& bad, const char* text) {
    Indices tuples(bad.size(), 1);
    for (int copy = 0; copy < 2; ++copy) tuples.insert(tuples.end(), bad.begin(), bad.end());
    const PlainTuples indices(tuples, bad.size());
    const SparseTensor<float> tensor(shape, indices.view, values);
    expect_refusal(detail::concat("IndexError at 1: lacuna::to_coo: indices[1] is ", text),
                   [&] { (void)to_coo(Exec(), tensor); });
    expect_refusal(detail::concat("IndexError at 1: lacuna::to_csr: indices[1] is ", text),
                   [&] { (void)to_csr(Exec(), tensor); });
  };
  constexpr std::int64_t wraps_to_zero = std::int64_t{1} << 32;
  refuses({2, 2}, {2, 0}, "(2, 0), outside 2 x 2");
  refuses({2, 2}, {-1, 0}, "(-1, 0)");
  refuses({2, 2}, {wraps_to_zero, 0}, "(4294967296, 0)");
  refuses({2, 2}, {0, wraps_to_zero}, "(0, 4294967296)");
  refuses({2, 2, 2}, {2, 0, 0}, "(2, 0, 0), outside 2 x 2 x 2");
  // Stacked, these two would land in a neighbouring member.
  refuses({2, 2, 2}, {0, 2, 0}, "(0, 2, 0)");
  refuses({2, 2, 2}, {1, -1, 0}, "(1, -1, 0)");

  const PlainTuples good({1, 0, 0, 1, 1, 0}, 2);
  expect_equal(host_csr(to_csr(Exec(), SparseTensor<float>({2, 2}, good.view, values))),
               {{2, 2}, {0, 1, 2}, {1, 0}, {2, 4}});
}

TEST(TensorShape, MustFitTheChosenIntegers) {
  constexpr std::int64_t wide = std::int64_t{1} << 33;
  const PlainTuples tuples({1, wide - 1}, 2);
  const SparseTensor<float> tensor({2, wide}, tuples.view, device_values<float>({5}));
  expect_refusal("OverflowError: lacuna::to_coo: 8589934592 columns",
                 [&] { (void)to_coo(Exec(), tensor); });
  expect_refusal("OverflowError: lacuna::to_csr: 8589934592 columns",
                 [&] { (void)to_csr(Exec(), tensor); });
  const auto coo = to_coo<std::int64_t>(Exec(), tensor);
  expect_equal(host_coo(coo), {{2, wide}, {1}, {wide - 1}, {5}});
  expect_tensor_of(to_sparse_tensor(Exec(), coo), host_coo(coo));
  expect_refusal("OverflowError: lacuna::to_sparse_tensor: 8589934592",
                 [&] { (void)to_sparse_tensor<int>(Exec(), coo); });
}

TEST(CooToTensor, NeverNarrowsABadIndexIntoRange) {
  const auto rows = to_device<std::int64_t>(Indices{0, 1});
  const auto columns = to_device<std::int64_t>(Indices{(std::int64_t{1} << 32) + 1, 0});
  const auto tensor = to_sparse_tensor<int>(Exec(), CooMatrix(Shape(2, 2), rows, columns, rows));
  EXPECT_EQ(to_host(tensor.indices()), (std::vector<int>{-1, -1, 1, 0}));
}

TEST(CsrToTensor, RefusesSeveralValueSets) {
  expect_refusal("ShapeError: lacuna::to_sparse_tensor: csr has 2 value sets", [] {
    (void)to_sparse_tensor(Exec(), device_csr<ComplexMatrix>(uneven_batch(Order::canonical, 2)));
  });
}

}  // namespace
}  // namespace lacuna::test
