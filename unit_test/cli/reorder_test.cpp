#include <cli/program.hpp>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

namespace lacuna::test {
namespace {

class Reorder : public Program {
 protected:
  static constexpr int nodes = 1000;

  /// Of the entry in this row and column, counted from 0.
  static long weight(long row, long column) { return row * nodes + column + 1; }

  /// Calls `visit(row, column)` for a ring whose neighbours are numbered far apart.
  template <class Visit>
  static void for_each_edge(const Visit& visit) {
    for (long i = 0; i < nodes; ++i) {
      for (long j = i; j < i + 9; ++j) visit(i * 387 % nodes, j * 387 % nodes);
    }
  }

  void write_ring(int columns) const {
    std::ostringstream text;
    text << nodes << ' ' << columns << ' ' << 9 * nodes << '\n';
    for_each_edge(
        [&](long i, long j) { text << i + 1 << ' ' << j + 1 << ' ' << weight(i, j) << '\n'; });
    input("coordinate integer general", text.str());
  }

  std::vector<long> numbers_in(const std::string& name) const {
    std::vector<long> numbers;
    std::istringstream lines(contents(folder().path(name)));
    for (std::string line; std::getline(lines, line);) {
      std::replace(line.begin(), line.end(), 'n', ' ');
      std::istringstream words(line);
      for (long number = 0; words >> number;) numbers.push_back(number);
    }
    return numbers;
  }

  void expect_weights(const std::vector<long>& order, bool moves_columns) const {
    const std::vector<long> numbers = numbers_in("out.mtx");
    ASSERT_EQ(numbers.size(), 3U + 3 * 9 * nodes);
    ASSERT_EQ(order.size(), std::size_t{nodes});
    EXPECT_FALSE(std::is_sorted(order.begin(), order.end()));
    for (std::size_t k = 3; k < numbers.size(); k += 3) {
      const long column = numbers[k + 1] - 1;
      ASSERT_EQ(numbers[k + 2],
                weight(order.at(numbers[k] - 1), moves_columns ? order.at(column) : column));
    }
  }
};

TEST_F(Reorder, GivesTheReuseThatInfoForetells) {
  write_ring(nodes);
  EXPECT_EQ(output_of("lacuna reorder in.mtx -o out.mtx --order order.txt"), "");
  expect_weights(numbers_in("order.txt"), true);
  const std::string foretold = output_of("lacuna info in.mtx | awk '/^reuse/ {print $5}'");
  EXPECT_GT(std::stod(foretold), 6);
  EXPECT_EQ(output_of("lacuna info out.mtx | awk '/^reuse/ {print $2}'"), foretold);
}

TEST_F(Reorder, MovesOnlyTheRowsOfAMatrixThatIsNotSquare) {
  write_ring(nodes + 1);
  EXPECT_EQ(output_of("lacuna reorder in.mtx -o out.mtx --order order.txt"), "");
  expect_weights(numbers_in("order.txt"), false);
}

TEST_F(Reorder, WritesTheNodesNamesInTheNewOrder) {
  std::ostringstream text;
  text << "source,target,weight\n";
  for_each_edge(
      [&](long i, long j) { text << 'n' << i << ",n" << j << ',' << weight(i, j) << '\n'; });
  folder().file(text.str(), "in.csv");
  EXPECT_EQ(output_of("lacuna reorder in.csv --renumber names.txt -o out.mtx"), "");
  expect_weights(numbers_in("names.txt"), true);
}

TEST_F(Reorder, KeepsItsInputIfTheOrderCannotBeWritten) {
  write_ring(nodes);
  const std::string before = contents(folder().path("in.mtx"));
  EXPECT_TRUE(fails("lacuna reorder in.mtx -o in.mtx --order none/order.txt", "none/order.txt"));
  EXPECT_TRUE(
      fails("lacuna reorder in.mtx -o out.mtx --order ./in.mtx", "would replace in.mtx", 2));
  EXPECT_EQ(contents(folder().path("in.mtx")), before);
}

}  // namespace
}  // namespace lacuna::test
