#include <cli/program.hpp>

#include <string>
#include <utility>
#include <vector>

namespace lacuna::test {
namespace {

class SolveTridiagonal : public Program {
 protected:
  void sides(const std::string& kind, const std::string& rest) const {
    folder().file(mtx(kind, rest), "b.mtx");
  }

  /// A sparse matrix with -1 beside the diagonal and 2 on it, but `corner` at both ends; and a
  /// right-hand side of 1 at both ends.
  void laplacian(int rows, int corner) const {
    std::string entries;
    std::string b;
    for (int i = 1; i <= rows; ++i) {
      const bool is_end = i == 1 || i == rows;
      const std::string row = std::to_string(i) + " ";
      entries += row + row + std::to_string(is_end ? corner : 2) + "\n";
      if (i > 1) entries += row + std::to_string(i - 1) + " -1\n";
      b += is_end ? "1\n" : "0\n";
    }
    const std::string size = std::to_string(rows) + " ";
    input("coordinate integer symmetric",
          size + size + std::to_string(2 * rows - 1) + "\n" + entries);
    sides("array real general", size + "1\n" + b);
  }

  const std::string solve = "lacuna solve-tridiagonal in.mtx b.mtx -o -";
};

TEST_F(SolveTridiagonal, PivotsAndSolvesEachColumn) {
  // The zero outside the band is no entry.
  input("coordinate real general", "3 3 6\n1 2 1\n2 1 1\n2 3 1\n3 2 1\n3 3 1\n1 3 0\n");
  sides("array real general", "3 2\n2\n4\n5\n1\n0\n0.5\n");
  EXPECT_EQ(output_of(solve), mtx("array real general", "3 2\n1\n2\n3\n0.5\n1\n-0.5\n"));
}

TEST_F(SolveTridiagonal, TakesDenseComplexAndEmptyMatrices) {
  input("array complex general", "2 2\n0 2\n0 0\n1 0\n1 0\n");
  sides("coordinate real general", "2 1 1\n2 1 4\n");
  EXPECT_EQ(output_of(solve), mtx("array complex general", "2 1\n0 2\n4 0\n"));
  input("coordinate real general", "0 0 0\n");
  sides("array real general", "0 2\n");
  EXPECT_EQ(output_of(solve), mtx("array real general", "0 2\n"));
}

TEST_F(SolveTridiagonal, ALongSystemIsSolvedUnlessItsRowsSumToZero) {
  laplacian(5000, 2);
  EXPECT_EQ(
      output_of(solve + " | awk 'NR > 2 && $1 > 0.999999 && $1 < 1.000001 {++n} END {print n}'"),
      "5000\n");
  laplacian(5000, 1);
  EXPECT_TRUE(fails(solve, "in.mtx: the matrix is singular"));
}

TEST_F(SolveTridiagonal, SaysWhatIsWrongAndWritesNothing) {
  const std::string to_file = "lacuna solve-tridiagonal in.mtx b.mtx -o x.mtx";
  sides("array real general", "3 2\n1\n2\n3\n1\nnan\n1\n");
  const auto refuses = [&](const std::string& matrix, const std::string& message) {
    input("coordinate real general", matrix);
    return fails(to_file, message);
  };
  EXPECT_TRUE(refuses("3 3 1\n3 1 7\n",
                      "in.mtx: the matrix is not tridiagonal: row 3 has an entry in column 1"));
  EXPECT_TRUE(refuses("3 3 2\n1 1 1\n3 3 1\n", "in.mtx: the matrix is singular"));
  EXPECT_TRUE(refuses("3 3 7\n1 1 .1\n1 2 -.1\n2 1 -.1\n2 2 .3\n2 3 -.2\n3 2 -.2\n3 3 .2\n",
                      "in.mtx: the matrix is singular to working precision"));
  EXPECT_TRUE(
      refuses("3 3 3\n1 1 1\n2 2 inf\n3 3 1\n", "in.mtx: the matrix holds a NaN or an inf"));
  EXPECT_TRUE(refuses("3 3 3\n1 1 1\n2 2 1\n3 3 1\n", "b.mtx: column 2 holds a NaN"));
  EXPECT_TRUE(refuses("3 4 0\n", "in.mtx is 3 x 4 and b.mtx is 3 x 2, but a system's matrix is"));
  EXPECT_TRUE(refuses("2 2 0\n", "but a solve needs as many rows in both"));
  EXPECT_NE(shell("test -e x.mtx").status, 0);
}

class Solve : public SolveTridiagonal {
 protected:
  /// Each row has -1 at these distances from its diagonal, as far as the matrix reaches, and sums
  /// to `excess`. The right-hand side is all ones.
  void graph(int rows, const std::vector<int>& distances, double excess) const {
    std::string entries;
    int count = 0;
    std::string b;
    for (int i = 1; i <= rows; ++i) {
      const std::string row = std::to_string(i) + " ";
      int degree = 0;
      for (const int distance : distances) {
        if (i + distance < 1 || i + distance > rows) continue;
        entries += row + std::to_string(i + distance) + " -1\n";
        ++degree;
      }
      entries += row + row + std::to_string(degree + excess) + "\n";
      count += degree + 1;
      b += "1\n";
    }
    const std::string size = std::to_string(rows) + " ";
    input("coordinate real general", size + size + std::to_string(count) + "\n" + entries);
    sides("array real general", size + "1\n" + b);
  }

  const std::string any = "lacuna solve in.mtx b.mtx -o -";
};

TEST_F(Solve, PivotsAndTakesComplexAndEmptyMatrices) {
  input("coordinate real general", "3 3 4\n1 3 2\n2 1 1\n2 3 1\n3 2 4\n");
  sides("array real general", "3 2\n6\n4\n8\n1\n0\n1\n");
  EXPECT_EQ(output_of(any), mtx("array real general", "3 2\n1\n2\n3\n-0.5\n0.25\n0.5\n"));
  input("array complex general", "2 2\n0 2\n0 0\n1 0\n1 0\n");
  sides("coordinate real general", "2 1 1\n2 1 4\n");
  EXPECT_EQ(output_of(any), mtx("array complex general", "2 1\n0 2\n4 0\n"));
  input("coordinate real general", "0 0 0\n");
  sides("array real general", "0 2\n");
  EXPECT_EQ(output_of(any), mtx("array real general", "0 2\n"));
}

/// Small, tridiagonal, banded, and too wide for a band, whether symmetric or not.
TEST_F(Solve, PicksAMethodBySizeAndSaysWhyItFails) {
  const std::pair<int, std::vector<int>> cases[] = {{300, {-40, -1, 1, 40}},
                                                    {3000, {-1, 1}},
                                                    {3000, {-3, -1, 1, 2}},
                                                    {4500, {-2200, -30, -1, 1, 30, 2200}},
                                                    {4500, {-2200, -31, -1, 1, 30, 2100}}};
  for (const auto& [rows, distances] : cases) {
    graph(rows, distances, 0.5);
    EXPECT_EQ(
        output_of(any + " | awk 'NR > 2 && $1 > 1.9999999 && $1 < 2.0000001 {++n} END {print n}'"),
        std::to_string(rows) + "\n");
    graph(rows, distances, 0);
    EXPECT_TRUE(fails("lacuna solve in.mtx b.mtx -o x.mtx",
                      rows > 4000 ? "in.mtx: the iteration did not converge"
                                  : "in.mtx: the matrix is singular to working precision"));
    EXPECT_NE(shell("test -e x.mtx").status, 0);
  }
  graph(4500, cases[3].second, 0.5);
  EXPECT_TRUE(fails(any + " --tolerance 1e-30", "and the tolerance 1e-30"));
  EXPECT_TRUE(fails(any + " --tolerance 2", "--tolerance must be between 0 and 1"));
}

TEST_F(Solve, RefusesASolutionThatOverflows) {
  input("coordinate real general", "1 1 1\n1 1 1e-200\n");
  sides("array real general", "1 1\n1e200\n");
  EXPECT_TRUE(fails(any, "in.mtx: the solution overflows"));
}

}  // namespace
}  // namespace lacuna::test
