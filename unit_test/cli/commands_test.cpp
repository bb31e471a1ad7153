#include <cli/program.hpp>

#include <lacuna/config.hpp>

namespace lacuna::test {
namespace {

using Info = Program;
using Convert = Program;
using Softmax = Program;

TEST_F(Info, PrintsShapeEntriesAndRowLengths) {
  input("coordinate pattern symmetric", "6 6 5\n1 1\n2 1\n3 1\n4 1\n5 1\n");
  EXPECT_EQ(output_of("lacuna info in.mtx"),
            "kind:       sparse pattern symmetric\n"
            "shape:      6 x 6\n"
            "entries:    9\n"
            "row length: min 0, mean 1.50, max 5\n"
            "\n"
            "          length        rows\n"
            "               0           1  ##########\n"
            "               1           4  ########################################\n"
            "             2-3           0\n"
            "             4-7           1  ##########\n"
            "\n"
            "reuse:      1.80 as given, 1.80 after lacuna reorder\n");
}

TEST_F(Info, DescribesAMatrixWithoutRows) {
  input("array complex general", "0 3\n");
  EXPECT_EQ(output_of("lacuna info in.mtx"),
            "kind:       dense complex general\nshape:      0 x 3\nentries:    0\n");
}

TEST_F(Convert, SortsSumsAndExpands) {
  input("coordinate complex hermitian", "2 2 3\n2 1 1 2\n1 1 0.1 0\n2 1 1 2\n");
  EXPECT_EQ(output_of("lacuna convert in.mtx -o out.mtx"), "");
  EXPECT_EQ(contents(folder().path("out.mtx")),
            mtx("coordinate complex general", "2 2 3\n1 1 0.1 0\n1 2 2 -4\n2 1 2 4\n"));
}

TEST_F(Convert, KeepsDenseFilesDenseAndIntegersExact) {
  input("array integer general", "3 1\n9223372036854775807\n0\n-9007199254740993\n");
  EXPECT_EQ(output_of("lacuna convert in.mtx -o -"), contents(folder().path("in.mtx")));
  input("array real general", "2 2\n-0\ninf\nnan\n5e-324\n");
  EXPECT_EQ(output_of("lacuna convert in.mtx -o -"), contents(folder().path("in.mtx")));
}

TEST_F(Convert, KeepsAPatternUnlessDuplicatesMakeCounts) {
  input("coordinate pattern general", "1 2 2\n1 1\n1 2\n");
  EXPECT_EQ(output_of("lacuna convert in.mtx -o -"), contents(folder().path("in.mtx")));
  input("coordinate pattern general", "1 2 2\n1 2\n1 2\n");
  EXPECT_EQ(output_of("lacuna convert in.mtx -o -"),
            mtx("coordinate integer general", "1 2 1\n1 2 2\n"));
}

TEST_F(Convert, WritesTheFieldAndSymmetryAskedForIfNothingIsLost) {
  input("coordinate real general", "2 2 2\n1 2 -3.0\n2 1 3.0\n");
  EXPECT_EQ(output_of("lacuna convert in.mtx -o - --field integer --symmetry skew-symmetric"),
            mtx("coordinate integer skew-symmetric", "2 2 1\n2 1 3\n"));
  EXPECT_TRUE(fails("lacuna convert in.mtx -o - --symmetry symmetric", "is not symmetric"));
}

TEST_F(Convert, MayOverwriteItsInput) {
  input("coordinate real symmetric", "2 2 1\n2 1 3\n");
  EXPECT_EQ(output_of("lacuna convert in.mtx -o in.mtx && cat in.mtx"),
            mtx("coordinate real general", "2 2 2\n1 2 3\n2 1 3\n"));
}

#ifdef LACUNA_ENABLE_ZLIB
TEST_F(Convert, AgreesWithTheGzipProgram) {
  input("coordinate real general", "1 2 1\n1 2 0.5\n");
  EXPECT_EQ(output_of("gzip <in.mtx | lacuna convert - -o out.mtx.gz && gzip -dc out.mtx.gz"),
            contents(folder().path("in.mtx")));
}
#endif

TEST_F(Softmax, NormalisesTheStoredEntriesOfEachRow) {
  input("coordinate integer general", "3 3 3\n1 1 1000\n1 3 1000\n3 2 -5\n");
  EXPECT_EQ(output_of("cat in.mtx | lacuna softmax - -o - | cat"),
            mtx("coordinate real general", "3 3 3\n1 1 0.5\n1 3 0.5\n3 2 1\n"));
}

TEST_F(Softmax, CountsTheZerosOfADenseFileAndKeepsItDense) {
  input("array real general", "2 2\n0\n-inf\n0\n7\n");
  EXPECT_EQ(output_of("lacuna softmax in.mtx -o -"),
            mtx("array real general", "2 2\n0.5\n0\n0.5\n1\n"));
}

TEST_F(Softmax, GivesAMaskedRowNanOrZeros) {
  input("array real general", "1 1\n-inf\n");
  EXPECT_TRUE(contains(output_of("lacuna softmax in.mtx -o -"), "nan\n"));
  EXPECT_EQ(output_of("lacuna softmax in.mtx -o - --masked-rows zeros"),
            mtx("array real general", "1 1\n0\n"));
}

TEST_F(Softmax, RefusesAComplexFile) {
  input("array complex general", "1 1\n1 0\n");
  EXPECT_TRUE(fails("lacuna softmax in.mtx -o -", "in.mtx: softmax needs real values"));
}

}  // namespace
}  // namespace lacuna::test
