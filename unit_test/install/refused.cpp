// Must not compile with the flags that CMakeLists.txt gives it, and the error must say why.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/experimental/row_primitives.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;

struct Item {
  double parts[LACUNA_TEST_ITEM_PARTS];
};

struct Load {
  KOKKOS_FUNCTION Item operator()(lacuna::experimental::Entry /*entry*/) const { return {}; }
};

struct KeepFirst {
  using value_type = Item;
  KOKKOS_FUNCTION static Item identity() { return {}; }
  KOKKOS_FUNCTION static Item join(const Item& first, const Item& /*second*/) { return first; }
};

struct Store {
  KOKKOS_FUNCTION void operator()(int /*set*/, std::int64_t /*row*/, const Item& /*total*/) const {}
};

}  // namespace

void reduce(const lacuna::experimental::RowPartition<int, Exec::memory_space>& rows) {
  lacuna::experimental::reduce_rows<
      lacuna::detail::PortableTeam<Exec, lacuna::detail::device_team_size>>(
      Exec(), "test::refused", rows, Load{}, KeepFirst{}, Store{});
}
