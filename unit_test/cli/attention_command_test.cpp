#include <cli/program.hpp>
#include <io/npy_bytes.hpp>

#include <lacuna/config.hpp>

namespace lacuna::test {
namespace {

class AttentionCommand : public Program {
 protected:
  void SetUp() override {
    folder().file(mtx("coordinate complex general", "3 3 3\n1 1 0 0\n1 3 9 9\n3 2 -1 0\n"),
                  "p.mtx");
    folder().file(mtx("array real general", "3 1\n1\n2\n3\n"), "q.mtx");
    folder().file(mtx("array real general", "3 1\n0\n0\n2000\n"), "k.mtx");
    folder().file(mtx("array integer general", "3 2\n1\n2\n3\n10\n20\n30\n"), "v.mtx");
  }
};

TEST_F(AttentionCommand, IgnoresThePatternsValues) {
  EXPECT_EQ(output_of("lacuna attention p.mtx q.mtx k.mtx v.mtx -o -"),
            mtx("array real general", "3 2\n3\n0\n2\n30\n0\n20\n"));
}

TEST_F(AttentionCommand, TakesAScale) {
  EXPECT_EQ(output_of("lacuna attention p.mtx q.mtx k.mtx - --scale -1 -o - <v.mtx"),
            mtx("array real general", "3 2\n1\n0\n2\n10\n0\n20\n"));
  EXPECT_EQ(output_of("lacuna attention p.mtx q.mtx q.mtx v.mtx --scale 0 -o -"),
            mtx("array real general", "3 2\n2\n0\n2\n20\n0\n20\n"));
  for (const std::string scale : {"big", "nan", "1e999", "''"}) {
    EXPECT_TRUE(fails("lacuna attention p.mtx q.mtx k.mtx v.mtx -o - --scale " + scale,
                      "--scale: needs a finite number", 2));
  }
}

TEST_F(AttentionCommand, NamesTheFilesThatDoNotFit) {
  input("array real general", "2 1\n1\n2\n");
  const auto refuses = [&](const std::string& files, const std::string& cause) {
    return fails("cat q.mtx | lacuna attention p.mtx " + files + " -o out.mtx", cause);
  };
  EXPECT_TRUE(refuses("in.mtx k.mtx v.mtx", "p.mtx is 3 x 3 and in.mtx is 2 x 1, but Q needs"));
  EXPECT_TRUE(refuses("q.mtx in.mtx v.mtx", "p.mtx is 3 x 3 and in.mtx is 2 x 1, but K needs"));
  EXPECT_TRUE(refuses("q.mtx v.mtx v.mtx", "q.mtx is 3 x 1 and v.mtx is 3 x 2, but Q and K"));
  EXPECT_TRUE(refuses("q.mtx k.mtx in.mtx", "k.mtx is 3 x 1 and in.mtx is 2 x 1, but K and V"));
  EXPECT_TRUE(refuses("q.mtx k.mtx p.mtx", "p.mtx: attention needs real values"));
  EXPECT_TRUE(refuses("- k.mtx -", "cannot be both Q and V"));
  EXPECT_FALSE(std::filesystem::exists(folder().path("out.mtx")));
}

class AttentionMask : public Program {
 protected:
  void SetUp() override {
    folder().file("0\n0\n", "zeros.txt");
    folder().file("1\n5\n", "v.txt");
    folder().file(npy("|b1", "2, 2", packed<std::uint8_t>({1, 0, 1, 1})), "mask.npy");
  }

  static std::string attend(const std::string& pattern) {
    return "lacuna attention " + pattern + " zeros.txt zeros.txt v.txt -o -";
  }

  const std::string masked = mtx("array real general", "2 1\n1\n3\n");
  const std::string unmasked = mtx("array real general", "2 1\n3\n3\n");
};

TEST_F(AttentionMask, ABooleanOneHoldsAlsoOnceConverted) {
  EXPECT_EQ(output_of(attend("mask.npy")), masked);
  EXPECT_EQ(output_of("lacuna convert mask.npy -o m.edges && " + attend("m.edges")), masked);
#ifdef LACUNA_ENABLE_LIBARCHIVE
  EXPECT_EQ(output_of("lacuna convert mask.npy -o m.npz && " + attend("m.npz")), masked);
#endif
}

TEST_F(AttentionMask, AnAdditiveOneMasks) {
  for (const std::string low : {"-inf", "-1e9"}) {
    input("array real general", "2 2\n0\n0\n" + low + "\n0\n");
    EXPECT_EQ(output_of(attend("in.mtx")), masked) << low;
  }
  input("coordinate real general", "2 2 4\n1 1 7\n1 2 -inf\n2 1 7\n2 2 7\n");
  EXPECT_EQ(output_of(attend("in.mtx")), masked);
  input("coordinate real general", "2 2 4\n1 1 7\n1 2 0\n2 1 -3\n2 2 1\n");
  EXPECT_EQ(output_of(attend("in.mtx")), unmasked);
}

TEST_F(AttentionMask, NumbersThatMayBeAMaskOrABiasNeedTheOption) {
  input("array integer general", "2 2\n1000\n1\n0\n1\n");
  EXPECT_TRUE(fails(attend("in.mtx"), "in.mtx: the values may be a mask or a bias; give --mask"));
  EXPECT_EQ(output_of(attend("in.mtx --mask boolean")), masked);
  EXPECT_EQ(output_of(attend("in.mtx --mask additive")), masked);
  EXPECT_EQ(output_of(attend("in.mtx --mask pattern")), unmasked);
}

TEST_F(AttentionMask, HeadsShareIt) {
  folder().file(npy("<f8", "2, 2, 1", packed<double>({0, 1, 0, 1})), "q.npy");
  folder().file(npy("<f8", "2, 2, 1", packed<double>({0, 0, 0, 2000})), "k.npy");
  folder().file(npy("<f8", "2, 2, 1", packed<double>({1, 10, 5, 50})), "v.npy");
  const std::string out =
      output_of("lacuna attention mask.npy q.npy k.npy v.npy -o o.npy && cat o.npy");
  EXPECT_TRUE(contains(out, "(2, 2, 1)"));
  EXPECT_TRUE(contains(out, packed<double>({1, 10, 3, 50})));
  EXPECT_TRUE(
      fails("lacuna attention mask.npy q.npy k.npy v.txt -o -", "the same batch and heads"));

  folder().file("0.5 1\n0.5 1\n", "q.txt");
  folder().file("-1 0\n-1 2000\n", "k.txt");
  folder().file("1 10\n5 50\n", "v.txt");
  EXPECT_EQ(output_of("lacuna attention mask.npy q.txt k.txt v.txt --heads 2 -o -"),
            mtx("array real general", "2 2\n1\n3\n10\n50\n"));
}

}  // namespace
}  // namespace lacuna::test
