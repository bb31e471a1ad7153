#include "support/samples.hpp"

#include "support/row_profiles.hpp"
#include "support/views.hpp"

#include <lacuna/detail/rows/tiles.hpp>

#include <algorithm>
#include <random>

namespace lacuna::test {
namespace {

constexpr detail::TileGeometry tiles = detail::tiles_for<Memory>;

// Distributions and std::shuffle differ between standard libraries; the engine does not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(engine_() % limit); }

  void shuffle(Indices& array) {
    for (auto i = size_of(array); i > 1; --i) std::swap(array[i - 1], array[below(i)]);
  }

 private:
  std::mt19937_64 engine_;
};

Indices random_row(std::int64_t length, std::int64_t cols, Order order, Random& random) {
  const bool repeats = order == Order::repeated || order == Order::repeated_and_shuffled;
  Indices row;
  for (std::int64_t k = 0; k < length; ++k) {
    const bool again = repeats && k > 0 && random.below(3) == 0;
    row.push_back(again ? row.back() : k * (cols / length) + random.below(cols / length));
  }
  if (order == Order::shuffled || order == Order::repeated_and_shuffled) random.shuffle(row);
  return row;
}

}  // namespace

Values random_integers(std::int64_t count, unsigned seed) {
  Random random(seed);
  const auto draw = [&] { return static_cast<double>(random.below(17) - 8); };
  Values values(count);
  for (Value& value : values) value = {draw(), draw()};
  return values;
}

Values random_reals(std::int64_t count, double bound, unsigned seed) {
  Random random(seed);
  Values values(count);
  for (Value& value : values) {
    value = bound * (static_cast<double>(random.below(std::int64_t{1} << 53)) * 0x1p-52 - 1);
  }
  return values;
}

Csr random_matrix(const Shape& shape, const Indices& lengths, Order order, int sets) {
  Random random(3);
  Csr matrix{shape, {0}, {}, {}, sets};
  for (const std::int64_t length : lengths) {
    const Indices row = random_row(length, shape.cols(), order, random);
    matrix.columns.insert(matrix.columns.end(), row.begin(), row.end());
    matrix.offsets.push_back(matrix.nnz());
  }
  matrix.values = random_integers(sets * matrix.nnz(), 4);
  return matrix;
}

Coo shuffled(const Coo& coo) {
  Indices order(coo.nnz());
  std::iota(order.begin(), order.end(), 0);
  Random(5).shuffle(order);
  return {coo.shape, reference::permute(coo.rows, order), reference::permute(coo.columns, order),
          reference::permute(coo.values, order)};
}

std::vector<Sample> samples(Order order, int sets) {
  std::vector<Sample> result;
  const auto add = [&](const std::string& name, const Shape& shape, const Indices& lengths) {
    result.push_back({name, random_matrix(shape, lengths, order, sets)});
  };
  for (const auto& [name, lengths] : row_profiles(tiles)) {
    const auto longest = lengths.empty() ? 0 : *std::max_element(lengths.begin(), lengths.end());
    add(name, {size_of(lengths), 2 * longest + 3}, lengths);
  }
  Random random(2);
  Indices tiny(2000);
  for (auto& length : tiny) length = random.below(4);
  add("many tiny members", {1000, 2, 3}, tiny);
  add("members that differ", {3, 3, 40}, {2, 0, 40, 1, 1, 1, 33, 7, 0});
  add("empty first, middle and last members", {5, 2, 5}, {0, 0, 3, 1, 0, 0, 2, 5, 0, 0});
  add("a batch of one", {1, 2, 4}, {3, 2});
  add("a batch without members", {0, 3, 4}, {});
  add("members without rows", {3, 0, 4}, {});
  add("members without columns", {2, 2, 0}, {0, 0, 0, 0});
  add("columns of 31 bits", {2, 0x7fffffff}, {700, 5});
  for (Dice& dice : seeded_dice()) {
    const int members = dice.size(70);
    const int rows = dice.size(70);
    const Indices lengths = random_row_lengths(dice, members * rows, tiles.pitch() / 2);
    const std::int64_t cols = *std::max_element(lengths.begin(), lengths.end()) + dice.size(9);
    // Few enough columns in all for a dense operand.
    if (members * cols < 100000) add("a batch, " + dice.name(), {members, rows, cols}, lengths);
  }
  result.push_back({"an uneven batch", uneven_batch(order, sets)});
  return result;
}

Csr uneven_batch(Order order, int sets) {
  const std::int64_t capacity = tiles.capacity;
  return random_matrix({3, 3, 6 * capacity},
                       {5, 3 * capacity + 1, 0, 0, 0, 0, 300, 1, 2 * capacity}, order, sets);
}

}  // namespace lacuna::test
