#include <cli/program.hpp>

namespace lacuna::test {
namespace {

class BlasCommands : public Program {
 protected:
  /// Creates `name`.mtx.
  void matrix(const std::string& name, const std::string& kind, const std::string& rest) const {
    folder().file(mtx(kind, rest), name + ".mtx");
  }

  void SetUp() override {
    matrix("a", "coordinate real general", "2 3 3\n1 3 2\n1 1 1\n2 2 -0.5\n");
    matrix("dense", "array real general", "3 2\n1\n2\n3\n10\n20\n30\n");
  }
};

TEST_F(BlasCommands, TransposeKeepsTheKindAndTheField) {
  EXPECT_EQ(output_of("lacuna transpose a.mtx -o -"),
            mtx("coordinate real general", "3 2 3\n1 1 1\n2 2 -0.5\n3 1 2\n"));
  EXPECT_EQ(output_of("lacuna transpose dense.mtx -o -"),
            mtx("array real general", "2 3\n1\n10\n2\n20\n3\n30\n"));
  input("coordinate integer general", "1 2 1\n1 2 9007199254740993\n");
  EXPECT_EQ(output_of("lacuna transpose in.mtx -o -"),
            mtx("coordinate integer general", "2 1 1\n2 1 9007199254740993\n"));
  input("coordinate pattern general", "1 2 1\n1 2\n");
  EXPECT_EQ(output_of("lacuna transpose in.mtx -o -"),
            mtx("coordinate pattern general", "2 1 1\n2 1\n"));
}

TEST_F(BlasCommands, TransposeConjugatesOnlyIfAsked) {
  input("coordinate complex general", "1 2 1\n1 2 3 4\n");
  EXPECT_EQ(output_of("lacuna transpose in.mtx -o -"),
            mtx("coordinate complex general", "2 1 1\n2 1 3 4\n"));
  EXPECT_EQ(output_of("lacuna transpose in.mtx --conjugate -o -"),
            mtx("coordinate complex general", "2 1 1\n2 1 3 -4\n"));
}

TEST_F(BlasCommands, AddKeepsWhatCancelsAndIsComplexOrDenseIfEitherIs) {
  matrix("b", "coordinate complex general", "2 3 2\n1 1 -1 0\n2 1 0 7\n");
  EXPECT_EQ(output_of("lacuna add a.mtx b.mtx -o -"),
            mtx("coordinate complex general", "2 3 4\n1 1 0 0\n1 3 2 0\n2 1 0 7\n2 2 -0.5 0\n"));
  EXPECT_EQ(output_of("lacuna transpose dense.mtx -o - | lacuna add - a.mtx -o -"),
            mtx("array real general", "2 3\n2\n10\n2\n19.5\n5\n30\n"));
}

TEST_F(BlasCommands, MatmulGivesTheKindOfB) {
  EXPECT_EQ(output_of("lacuna matmul a.mtx dense.mtx -o -"),
            mtx("array real general", "2 2\n7\n-1\n70\n-10\n"));
  EXPECT_EQ(output_of("lacuna transpose a.mtx -o - | lacuna matmul a.mtx - -o -"),
            mtx("coordinate real general", "2 2 2\n1 1 5\n2 2 0.25\n"));
  matrix("b", "coordinate complex general", "2 1 1\n2 1 0 1\n");
  EXPECT_EQ(output_of("lacuna matmul dense.mtx b.mtx -o -"),
            mtx("coordinate complex general", "3 1 3\n1 1 0 10\n2 1 0 20\n3 1 0 30\n"));
}

TEST_F(BlasCommands, IntegersStayExactOrAreRefused) {
  input("coordinate integer general", "1 1 1\n1 1 9007199254740993\n");
  EXPECT_EQ(output_of("lacuna add in.mtx in.mtx -o -"),
            mtx("coordinate integer general", "1 1 1\n1 1 18014398509481986\n"));
  matrix("one", "array integer general", "1 1\n1\n");
  EXPECT_TRUE(fails("lacuna matmul in.mtx one.mtx -o -", "may reach 2^53"));
  EXPECT_EQ(output_of("lacuna matmul one.mtx one.mtx -o -"), contents(folder().path("one.mtx")));
  input("array integer general", "1 1\n9223372036854775807\n");
  EXPECT_TRUE(fails("lacuna add in.mtx one.mtx -o -", "does not fit a 64-bit integer"));
}

TEST_F(BlasCommands, TextIsATableOrEdgesAsItFits) {
  folder().file("1 0 2\n0 2 1\n2 1 1\n", "x.txt");
  const std::string product = "lacuna matmul a.mtx x.txt -o -";
  EXPECT_TRUE(
      fails(product, "x.txt:1: this may be a table (--table B) or an edge list (--edges B)"));
  EXPECT_EQ(output_of(product + " --table B"),
            mtx("array real general", "2 3\n5\n0\n2\n-1\n4\n-0.5\n"));
  EXPECT_TRUE(contains(output_of(product + " --edges B"), "coordinate"));
  for (const auto& [text, kind] :
       {std::pair{"1 0 2\n0 7 1\n2 1 1\n", "array real general\n2 3"},
        std::pair{"1 0 2 1\n0 2 1 1\n2 1 1 1\n", "array real general\n2 4"},
        std::pair{"0,1\n0.5,2.0\n1.0,1.0\n1.0,1.0\n", "array real general\n2 2"},
        std::pair{"1 0 2\n0 2 1\n", "coordinate real general\n2 3"}}) {
    folder().file(text, "x.txt");
    EXPECT_TRUE(contains(output_of(product), kind));
  }
}

TEST_F(BlasCommands, MayReadOneFileTwiceAndWriteOverIt) {
  input("coordinate real general", "1 1 1\n1 1 3\n");
  EXPECT_EQ(output_of("lacuna matmul in.mtx in.mtx -o in.mtx && cat in.mtx"),
            mtx("coordinate real general", "1 1 1\n1 1 9\n"));
}

TEST_F(BlasCommands, NameBothFilesWhenTheShapesDoNotFit) {
  EXPECT_TRUE(fails("lacuna add a.mtx dense.mtx -o out.mtx",
                    "a.mtx is 2 x 3 and dense.mtx is 3 x 2, but a sum"));
  EXPECT_TRUE(fails("lacuna matmul a.mtx a.mtx -o out.mtx",
                    "a.mtx is 2 x 3 and a.mtx is 2 x 3, but a product"));
  EXPECT_TRUE(fails("cat a.mtx | lacuna add - - -o out.mtx", "cannot be both A and B"));
  EXPECT_TRUE(fails("lacuna add a.mtx -o out.mtx", "B is required", 2));
  EXPECT_FALSE(std::filesystem::exists(folder().path("out.mtx")));
}

}  // namespace
}  // namespace lacuna::test
