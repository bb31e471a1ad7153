#include <cli/program.hpp>
#include <io/npy_bytes.hpp>

#include <lacuna/config.hpp>

namespace lacuna::test {
namespace {

class Formats : public Program {
 protected:
  void SetUp() override {
    folder().file("from,to,weight\n0,1,2\n1,0,3\n", "g.csv");
    folder().file("2, 2, 2\n0 1 2\n0 1\n", "eye.smtx");
    folder().file(npy_vector<float>(">f4", {10, 100}), "x.npy");
  }
};

TEST_F(Formats, EveryCommandReadsThem) {
  EXPECT_TRUE(
      contains(output_of("lacuna info g.csv"), "sparse integer general\nshape:      2 x 2"));
  EXPECT_EQ(output_of("lacuna transpose g.csv -o -"),
            mtx("coordinate integer general", "2 2 2\n1 2 3\n2 1 2\n"));
  EXPECT_EQ(output_of("lacuna softmax g.csv -o -"),
            mtx("coordinate real general", "2 2 2\n1 2 1\n2 1 1\n"));
  EXPECT_EQ(output_of("cat eye.smtx | lacuna add g.csv - -o -"),
            mtx("coordinate integer general", "2 2 4\n1 1 1\n1 2 2\n2 1 3\n2 2 1\n"));
  EXPECT_EQ(output_of("cat x.npy | lacuna matmul g.csv - -o -"),
            mtx("array real general", "2 1\n200\n30\n"));
  EXPECT_EQ(output_of("lacuna attention g.csv x.npy x.npy x.npy -o -"),
            mtx("array real general", "2 1\n100\n10\n"));
}

TEST_F(Formats, OneBasedAppliesToEdgeListsAlone) {
  folder().file("1 2\n", "g.txt");
  EXPECT_EQ(output_of("lacuna matmul g.txt eye.smtx --one-based -o -"),
            mtx("coordinate integer general", "2 2 1\n1 2 1\n"));
  EXPECT_TRUE(fails("lacuna info --one-based g.csv", "g.csv:2: source 0 is below 1"));
}

TEST_F(Formats, GraphOptionsChooseMirrorAndRenumber) {
  folder().file("count,a,b\n5,ann,bob\n4,eve,ann\n", "n.csv");
  EXPECT_TRUE(fails("lacuna info n.csv", "n.csv:1: the header 'count,a,b' does not say"));
  EXPECT_TRUE(fails("lacuna info n.csv --columns a,b",
                    "n.csv:2: source 'ann' is not a number; for nodes with names or other numbers, "
                    "give --renumber"));
  EXPECT_EQ(output_of("lacuna convert n.csv --columns a,b,count --undirected --renumber names -o "
                      "e.csv && cat e.csv names"),
            "source,target,weight\n0,1,5\n0,2,4\n1,0,5\n2,0,4\nann\nbob\neve\n");
  EXPECT_TRUE(fails("lacuna info g.csv --renumber ./g.csv", "would replace g.csv", 2));
  EXPECT_TRUE(fails("lacuna info g.csv --columns a", "SOURCE,TARGET", 2));
  EXPECT_TRUE(fails("lacuna add x.npy x.npy --undirected -o -", "is no edge list"));
}

TEST_F(Formats, EdgeListsAndTablesReadBackAsTheyWere) {
  for (const auto& [kind, rest] : {std::pair{"coordinate real general", "5 5 1\n1 2 2\n"},
                                   std::pair{"coordinate pattern general", "2 3 1\n2 1\n"},
                                   std::pair{"array integer general", "2 3\n0\n3\n1\n4\n2\n5\n"}}) {
    input(kind, rest);
    EXPECT_EQ(output_of("lacuna convert in.mtx -o e.tsv && lacuna convert e.tsv -o -"),
              mtx(kind, rest));
  }
  EXPECT_EQ(output_of("lacuna convert eye.smtx --one-based -o e.edges && cat e.edges"),
            "# source target\n1 1\n2 2\n");
}

TEST_F(Formats, AnOutputIsWhatItsNameSaysOrIsRefused) {
  for (const std::string name : {"x.h5", "x.mat", "x.tar.gz", "x.mtx.zip", "x.mtx.lz4"}) {
    EXPECT_TRUE(fails("lacuna convert missing.mtx -o " + name, name + ": Lacuna does not write"));
  }
#ifdef LACUNA_ENABLE_LIBARCHIVE
  EXPECT_EQ(output_of("lacuna convert g.csv -o x.mtx.bz2 && head -c 3 x.mtx.bz2"), "BZh");
  EXPECT_EQ(output_of("mkdir m && lacuna convert g.csv -o m/m.mtx && cp g.csv m/m_b.mtx && "
                      "tar cf m.tar m && lacuna convert m.tar -o -"),
            output_of("lacuna convert x.mtx.bz2 -o -"));
#endif
}

TEST_F(Formats, ValuesKeepTheirType) {
  const std::string halves = packed<std::uint16_t>({0x0001, 0xc100, 0x7bff, 0xfc00});
  for (const auto& [type, data] :
       {std::pair{"<f4", packed<float>({0.1F, 2, 3, 4})}, std::pair{"<f2", halves},
        std::pair{"|i1", packed<std::int8_t>({-128, 2, 3, 4})},
        std::pair{"|b1", packed<std::uint8_t>({1, 0, 0, 1})}}) {
    folder().file(npy(type, "4, 1", data), "a.npy");
    const std::string out =
        output_of("lacuna convert a.npy -o b.npy && lacuna transpose b.npy -o c.npy && cat c.npy");
    EXPECT_TRUE(contains(out, type));
    EXPECT_EQ(out.substr(out.size() - data.size()), data) << type;
  }
#ifdef LACUNA_ENABLE_LIBARCHIVE
  EXPECT_TRUE(contains(
      output_of("lacuna convert eye.smtx -o e.npz && lacuna convert e.npz -o e.npy && cat e.npy"),
      "<i8"));
#endif
}

TEST_F(Formats, AnEmptyArrayKeepsItsHugeExtent) {
  folder().file(npy("<f8", "0, 1000000000000"), "a.npy");
  input("coordinate real general", "0 1000000000000 0\n");
  for (const std::string command :
       {"convert a.npy", "convert in.mtx", "transpose a.npy -o t.npy && lacuna transpose t.npy"}) {
    EXPECT_TRUE(
        contains(output_of("lacuna " + command + " -o b.npy && cat b.npy"), "(0, 1000000000000)"));
  }
}

TEST_F(Formats, AnNpyOutputIsDense) {
  EXPECT_EQ(output_of("lacuna convert eye.smtx -o a.npy && lacuna convert a.npy -o -"),
            mtx("array integer general", "2 2\n1\n0\n0\n1\n"));
}

TEST_F(Formats, AVectorStaysAVector) {
  for (const std::string command : {"convert x.npy", "add x.npy x.npy", "matmul g.csv x.npy"}) {
    EXPECT_TRUE(contains(output_of("lacuna " + command + " -o y.npy && cat y.npy"), "(2,)"));
  }
  EXPECT_TRUE(fails("lacuna softmax x.npy -o y.npy", "x.npy is a vector"));
}

TEST_F(Formats, LeadingAxesAreABatch) {
  folder().file(npy("<f8", "2, 1, 1, 2", packed<double>({3, 3, 0, -1e9})), "b.npy");
  EXPECT_TRUE(contains(output_of("lacuna info b.npy"), "shape:      2 x 1 x 1 x 2\n"));
  const std::string result =
      output_of("lacuna softmax b.npy -o p.npy && lacuna transpose p.npy -o t.npy && cat t.npy");
  EXPECT_TRUE(contains(result, "(2, 1, 2, 1)"));
  EXPECT_TRUE(contains(result, packed<double>({0.5, 0.5, 1, 0})));
  EXPECT_TRUE(fails("lacuna add b.npy b.npy -o -", "b.npy is 2 x 1 x 1 x 2, but A must be one"));
  EXPECT_TRUE(fails("lacuna convert b.npy -o b.npz", "at most three axes"));
}

TEST_F(Formats, AHugeShapeIsRefusedBeforeItIsAllocated) {
  folder().file("0 1\n1 999999999999999\n1 0\n", "g.txt");
  EXPECT_TRUE(fails("lacuna info g.txt", "g.txt:2: this 1000000000000000 x 1000000000000000"));
  folder().file(npy("<f8", "1000000, 1000000000"), "a.npy");
  EXPECT_TRUE(fails("cat a.npy | lacuna info -", "GB of memory"));
  input("coordinate real general", "1 1000000000000000 0\n");
  EXPECT_TRUE(fails("lacuna convert in.mtx -o out.npy", "out.npy: this 1 x 1000000000000000"));
}

TEST_F(Formats, AnNpzGoesThroughAPipeOrNamesTheMissingOption) {
  const std::string command =
      "lacuna convert g.csv -o g.npz --format csc && cat g.npz | lacuna convert - -o -";
#ifdef LACUNA_ENABLE_LIBARCHIVE
  EXPECT_EQ(output_of(command), mtx("coordinate integer general", "2 2 2\n1 2 2\n2 1 3\n"));
#else
  EXPECT_TRUE(fails(command, "LACUNA_ENABLE_LIBARCHIVE"));
#endif
}

}  // namespace
}  // namespace lacuna::test
