#include <io/parse.hpp>

#include <complex>

namespace lacuna::test {
namespace {

Triplets<double> edges(const std::string& text, const ReadOptions& options = {}) {
  return parse_file(Scratch().file(text, "in.txt"), options);
}

testing::AssertionResult is_bad(const std::string& text, const std::string& part,
                                const ReadOptions& options = {}) {
  return refuses([&] { edges(text, options); }, part);
}

FileInfo info_of(const std::string& text, const ReadOptions& options = {}) {
  return read_info(Scratch().file(text, "in.txt"), options);
}

TEST(EdgeList, IsSquareDirectedAndCountsFromZero) {
  EXPECT_EQ(edges("0 4\n2 1\n0 4\n"), (Triplets<double>{{0, 4, 1}, {2, 1, 1}, {0, 4, 1}}));
  const FileInfo info = info_of("0 4\n2 1\n");
  EXPECT_EQ(info.extents, (std::vector<std::int64_t>{5, 5}));
  EXPECT_EQ(info.storage, Storage::sparse);
  EXPECT_EQ(info.symmetry, Symmetry::general);
}

TEST(EdgeList, CountsFromOneIfTold) {
  const auto from_one = [](const std::string& text) {
    return parse_file(Scratch().file(text, "in.txt"), IndexBase::one);
  };
  EXPECT_EQ(from_one("1 5\n3 2\n"), (Triplets<double>{{0, 4, 1}, {2, 1, 1}}));
  EXPECT_EQ(info_of("1 5\n3 2\n", IndexBase::one).rows, 5);
  EXPECT_TRUE(refuses([&] { from_one("1 5\n3 0\n"); }, ":2: target 0 is below 1, the first node"));
}

TEST(EdgeList, TakesItsFieldFromAllItsWeights) {
  EXPECT_EQ(info_of("0 1\n1 0\n").field, Field::pattern);
  EXPECT_EQ(info_of("0 1 5\n1 0 -2\n").field, Field::integer);
  EXPECT_EQ(info_of(repeated("0 1 5\n", 50'000) + "1 0 0.5\n").field, Field::real);
  EXPECT_EQ(parse<std::int64_t>("0 1 9007199254740993", "in.txt"),
            (Triplets<std::int64_t>{{0, 1, 9007199254740993}}));
  EXPECT_EQ(parse<std::complex<float>>("0 1 0.5", "in.txt"),
            (Triplets<std::complex<float>>{{0, 1, 0.5F}}));
  EXPECT_TRUE(is_refused<std::int32_t>("0 1 1\n\n1 0 0.5\n", ":3: weight '0.5' is not an", "a"));
}

TEST(EdgeList, AcceptsFilesAsPeopleSaveThem) {
  for (const char* text : {
           "0 2 1.5\n3 1 -4\n",
           "0\t2\t1.5\r\n3\t1\t-4",
           "  0   2 \t1.5 \r3 1 -4\r",
           "0,2,1.5\n3,1,-4\n",
           "0, 2, 1.5,\n3 , 1 , -4,\n,,,\n",
           "0;2;1,5\n3;1;-4\n",
           "\xef\xbb\xbf\"0\",\"2\",\"1.5\"\n\"3\",\"1\",\"-4\"\n",
           "# matrix coordinate list\n% 4 4 2\n\n0 2 1.5 # first\n# more\n3 1 -4\n\n",
           "0.000e+00 2.000e+00 1.500e+00\n3.000e+00 1.000e+00 -4.000e+00\n",
           "0 2 {'weight': 1.5}\n3 1 {'color': 'dark red', 'weight': -4}\n",
           "u v w\n0 2 1.5\n3 1 -4\n",
           "sep=;\nRoads of 2024\n\nfrom;to;weight\n0;2;1.5\n3;1;-4\n",
           "Weight,Target,Source\n1.5,2,0\n-4,1,3\n",
           "Trips from home to work\ntgt,src,value\n2,0,1.5\n1,3,-4\n",
           "# target source weight\n2 0 1.5\n1 3 -4\n",
           "\"from\" \"to\" \"weight\"\n\"1\" 0 2 1.5\n\"2\" 3 1 -4\n",
           "\"\",\"from\",\"to\",\"weight\"\n\"1\",0,2,1.5\n\"2\",3,1,-4\n",
           ",0,1,2\n0,0,2,1.5\n1,3,1,-4\n",
           "\t0\t1\t2\n0\t0\t2\t1.5\n1\t3\t1\t-4\n",
           "\"1\" 0 2 1.5\n\"2\" 3 1 -4\n",
           ",,0,2,1.5\n,,3,1,-4\n",
           "0 2 {'weight': np.float64(1.5)}\n3 1 {'weight': np.int64(-4), 'a': 1}\n",
           "u\tv\tw\n0\t\t2\t1.5\n3\t\t1\t-4\n",
           "From Node\tTo Node\tweight\n0\t2\t1.5\n3\t1\t-4\n",
           ",src,dst,w\n0,0,2,1.5\n1,3,1,-4\n",
           "Source,Target,Type,Id,Label,Weight\n0,2,Directed,0,\"a, b\",1.5\n3,1,Directed,1,,-4\n",
       }) {
    EXPECT_EQ(edges(text), (Triplets<double>{{0, 2, 1.5}, {3, 1, -4}})) << text;
  }
  EXPECT_EQ(edges("0 2 {}\n"), (Triplets<double>{{0, 2, 1}}));
}

TEST(EdgeList, IgnoresNamedColumnsOfText) {
  for (const char* text : {"Source,Target,Type,Label\n0,2,Directed,\n3,1,Directed,last\n",
                           "from\tto\tnote\n0\t2\tok\n3\t1\tnot yet checked\n"}) {
    EXPECT_EQ(edges(text), (Triplets<double>{{0, 2, 1}, {3, 1, 1}})) << text;
  }
  EXPECT_TRUE(is_bad("from,to,km\n0,2,n/a\n3,1,7\n", ":3: the column 'km' may be the weight"));
}

TEST(EdgeList, NeverSkipsADamagedEdge) {
  EXPECT_TRUE(is_bad("0,1\n#N/A,2\n", ":2: source '#N/A' is not a number"));
  EXPECT_TRUE(is_bad("#REF!,1\n1,2\n", ":1: value '#REF!' is not a number"));
  EXPECT_TRUE(is_bad("O 1\n1 2\n", ":1: source 'O' is not a number"));
  EXPECT_TRUE(is_bad("from to\nabout 0 1\n1 2\n", ":2: the line has 3 columns"));
  EXPECT_TRUE(is_bad("source,target\nalice,bob\nbob,carol\n0,1\n1,2\n", ":2: source 'alice'"));
  EXPECT_TRUE(is_bad("from,to\nid,id\n0,1\n", ":2: source 'id'"));
}

TEST(EdgeList, NamesTheLineAndCauseOfAFault) {
  EXPECT_TRUE(is_bad("# nothing\n", "the file holds no edge"));
  EXPECT_TRUE(is_bad("0 1\n2\n", "in.txt:2: the target is missing"));
  EXPECT_TRUE(is_bad("7\n8\n", ":1: an edge needs a source and a target", TextFormat::edge_list));
  EXPECT_TRUE(is_bad("0 1\n-1 0\n", ":2: source -1 is below 0"));
  EXPECT_TRUE(is_bad("0 1\n1.5 0\n", ":2: source '1.5' is not an integer"));
  EXPECT_TRUE(is_bad("0 1\n0 9223372036854775807\n", ":2: target 9223372036854775807 is too"));
  EXPECT_TRUE(is_bad("0 1 2\n1 0\n", ":2: the weight is missing"));
  EXPECT_TRUE(is_bad("0 1\n1 0 2\n", ":2: the line has 3 columns, but line 1 has 2"));
  EXPECT_TRUE(is_bad("0 1 2\n1 0 \x1b[2J\n", ":2: weight '\\x1b[2J' is not a number"));
  EXPECT_TRUE(is_bad("0 1\n1,0\n", ":2: source '1,0' is not a number; separate columns as line 1"));
  EXPECT_TRUE(is_bad("ann bob\nbob eve\n", "for nodes with names NodeNames"));
}

TEST(EdgeList, DoesNotGuessWhereAFileIsAmbiguous) {
  EXPECT_TRUE(is_bad("0 1 5 1700000000\n", ":1: the line has 4 columns, and nothing says"));
  EXPECT_TRUE(is_bad("0;1;1,234\n", ":1: '1,234' may have decimals or thousands"));
  EXPECT_EQ(edges("0;1;1,250\n1;0;0,5\n"), (Triplets<double>{{0, 1, 1.25}, {1, 0, 0.5}}));
  EXPECT_TRUE(is_bad("0;1;0.5\n1;0;2,5\n", ":2: '2,5' has a comma, but '0.5' on line 1"));
  EXPECT_TRUE(is_bad("3 2\n0 1\n1 2\n", ":1: the line may give sizes"));
  EXPECT_TRUE(is_bad("3 3 2\n1 1 0.5\n3 2 7\n", ":1: the line may give sizes"));
  EXPECT_EQ(edges("u v\n3 2\n0 1\n1 2\n").size(), 3U);
  EXPECT_TRUE(is_bad("%%MatrixMarkt matrix coordinate real general\n1 1 0\n", "the banner"));
}

TEST(EdgeList, TakesOnlyColumnsWhoseNamesItKnows) {
  EXPECT_EQ(edges("index,u,v\n0,5,6\n1,6,7\n"), (Triplets<double>{{5, 6, 1}, {6, 7, 1}}));
  EXPECT_EQ(edges("tgt,src\n1,0\n2,1\n"), (Triplets<double>{{0, 1, 1}, {1, 2, 1}}));
  for (const char* text : {"source,target,timestamp\n0,1,1700000000\n",
                           "source,target,key\n0,1,0\n", "# SRC DST UNIXTS\n0 1 1700000000\n"}) {
    EXPECT_EQ(edges(text), (Triplets<double>{{0, 1, 1}})) << text;
  }
  for (const char* text : {"count,a,b\n5,0,1\n4,1,2\n", "score,a,b\n0.5,0,1\n", "b,a\n1,0\n",
                           "source,target,year\n0,1,1999\n", "row,source,target\n0,1,2\n",
                           "from,to,weight,value\n0,1,2,3\n", "a b\n1 5 6\n"}) {
    EXPECT_TRUE(is_bad(text, "EdgeColumns")) << text;
  }
}

TEST(EdgeList, TakesTheColumnsThatItIsGiven) {
  const std::string text = "count,a,b\n5,0,1\n";
  EXPECT_EQ(edges(text, EdgeColumns{"b", "a", "count"}), (Triplets<double>{{1, 0, 5}}));
  EXPECT_EQ(edges(text, EdgeColumns{"2", "3"}), (Triplets<double>{{0, 1, 1}}));
  EXPECT_EQ(edges("0 1 5 1700000000\n", EdgeColumns{"1", "2", "3"}), (Triplets<double>{{0, 1, 5}}));
  EXPECT_TRUE(is_bad(text, ":1: no column is named 'c'", EdgeColumns{"a", "c"}));
  EXPECT_TRUE(is_bad(text, "they count from 1 to 3", EdgeColumns{"0", "1"}));
  EXPECT_TRUE(is_bad(text, "must be different", EdgeColumns{"a", "2"}));
  EXPECT_TRUE(is_bad(mtx("array real general", "0 0\n"), "no edge list", EdgeColumns{"1", "2"}));
}

TEST(EdgeList, AsksAboutTheHeaderThatPandasMakesUp) {
  const std::string text = "0,1,2\n0,2,1.5\n2,1,2.5\n";
  EXPECT_TRUE(is_bad(text, ":1: this may be an edge list without a header (HeaderLine::absent)"));
  EXPECT_EQ(edges(text, HeaderLine::present), (Triplets<double>{{0, 2, 1.5}, {2, 1, 2.5}}));
  EXPECT_EQ(edges(text, HeaderLine::absent).size(), 3U);
  EXPECT_TRUE(is_bad("0 1 2\n0.0 2.0 1.5\n", "HeaderLine::present"));
  EXPECT_TRUE(is_bad("0,1\n0,1\n0,2\n", "HeaderLine::present"));
  EXPECT_EQ(edges("0,1\n1,2\n").size(), 2U);
}

TEST(EdgeList, AsksWhetherAPointGroupsThousands) {
  const std::string text = "source;target;weight\n0;1;1.500\n1;2;12.345\n";
  EXPECT_TRUE(is_bad(text, ":2: '1.500' may have decimals or thousands; give DecimalMark::point"));
  EXPECT_EQ(edges(text, DecimalMark::point), (Triplets<double>{{0, 1, 1.5}, {1, 2, 12.345}}));
  EXPECT_TRUE(is_bad(text, "the other decimal mark", DecimalMark::comma));
  EXPECT_EQ(edges("0;1;1,500\n", DecimalMark::comma), (Triplets<double>{{0, 1, 1.5}}));
  EXPECT_EQ(edges("0,1,1.500\n"), (Triplets<double>{{0, 1, 1.5}}));
  EXPECT_TRUE(is_bad("7;1.000\n", "'1.000' may have"));
}

TEST(EdgeList, FollowsAKonectHeader) {
  const std::string text = "% sym unweighted\n% 2 3 3\n1 2\n2 3\n";
  EXPECT_EQ(edges(text), (Triplets<double>{{0, 1, 1}, {1, 0, 1}, {1, 2, 1}, {2, 1, 1}}));
  EXPECT_EQ(info_of(text).rows, 3);
  EXPECT_EQ(info_of("% bip unweighted\n% 1 2 7\n1 3\n").extents, (std::vector<std::int64_t>{2, 7}));
  EXPECT_EQ(edges("% asym posweighted\n1 2 5 1700000000\n"), (Triplets<double>{{0, 1, 5}}));
  EXPECT_EQ(edges("% sym positive\n1 2\n2 1\n2 3\n").size(), 6U);
  EXPECT_TRUE(is_bad("% asym unweighted\n% 3 3 3\n1 2\n", "ends after 1 of the 3 edges"));
}

TEST(EdgeList, FollowsASnapHeaderButNeverShrinks) {
  EXPECT_EQ(edges("# Undirected graph: g.txt\n# Nodes: 9 Edges: 1\n# FromNodeId\tToNodeId\n0\t1\n"),
            (Triplets<double>{{0, 1, 1}, {1, 0, 1}}));
  EXPECT_EQ(info_of("# Nodes: 9 Edges: 1\n0 1\n").rows, 9);
  EXPECT_EQ(info_of("# Nodes: 2 Edges: 1\n0 30\n").rows, 31);
  EXPECT_EQ(edges("# Directed graph (each unordered pair of nodes is saved once)\n0 1\n").size(),
            1U);
}

TEST(EdgeList, MirrorsUndirectedEdgesWithoutDoublingThem) {
  const auto undirected = EdgeDirection::undirected;
  EXPECT_EQ(edges("0 1 5\n1 1 3\n1 0 5.0\n2 0 7\n", undirected),
            (Triplets<double>{{0, 1, 5}, {1, 1, 3}, {1, 0, 5}, {2, 0, 7}, {0, 2, 7}}));
  EXPECT_EQ(edges("0 1\n0 1\n1 0\n", undirected).size(), 4U);
  EXPECT_EQ(edges(repeated("0 1\n", 40'000), undirected).size(), 80'000U);
  EXPECT_TRUE(is_bad("0 1 5\n1 0 6\n", ":2: the edge is undirected, but line 1", undirected));
  EXPECT_EQ(edges("Source,Target,Type\n0,1,Undirected\n").size(), 2U);
  EXPECT_TRUE(is_bad("Source,Target,Type\n0,1,Undirected\n1,2,Directed\n", ":3: the edge's type"));
}

TEST(EdgeList, RenumbersNodesAndGivesTheirNames) {
  NodeNames names;
  EXPECT_EQ(edges("source,target\nalice,\"b, \"\"c\"\"\"\n2600000000000000001,alice\n", names),
            (Triplets<double>{{0, 1, 1}, {2, 0, 1}}));
  EXPECT_EQ(names, (NodeNames{"alice", "b, \"c\"", "2600000000000000001"}));
  EXPECT_EQ(edges("ann bob\nbob eve\n", names), (Triplets<double>{{0, 1, 1}, {1, 2, 1}}));
  EXPECT_EQ(edges("New York\tLos Angeles\t2.5\n", names), (Triplets<double>{{0, 1, 2.5}}));
  EXPECT_EQ(names, (NodeNames{"New York", "Los Angeles"}));
  EXPECT_EQ(info_of("0,150000000\n", names).rows, 2);

  EXPECT_TRUE(is_bad("user,friend\nann,bob\n", ":1: the line may be an edge", names));
  EXPECT_EQ(edges("ann,bob,friend\nbob,eve,foe\n", {names, EdgeColumns{"1", "2"}}).size(), 2U);
  EXPECT_TRUE(is_bad("from,to\na,b\n#tag,b\n", ":3: the line may be a comment", names));
  for (const char* text : {"0,150000000\n", "0,2600000000000000001\n", "from,to\nann,bob\n"}) {
    EXPECT_TRUE(is_bad(text, "NodeNames")) << text;
  }
}

TEST(Table, IsReadAsNumpyPandasRAndSpreadsheetsSaveIt) {
  for (const char* text : {
           "5.000e-01 -2.000e+00\n3.000e+00 4.000e+00\n",
           "# x y\n0.5,-2\n3,4",
           ",0,1\n0,0.5,-2.0\n1,3.0,4.0\n",
           "\ta\tb\nx\t0.5\t-2\ny\t3\t4\n",
           "\"V1\" \"V2\"\n\"1\" 0.5 -2\n\"2\" 3 4\n",
           "\xef\xbb\xbfResults;\r\n;\r\nwidth (m);height (m)\r\n0,5;-2\r\n3;4\r\n;\r\n",
       }) {
    EXPECT_EQ(edges(text), (Triplets<double>{{0, 0, 0.5}, {0, 1, -2}, {1, 0, 3}, {1, 1, 4}}))
        << text;
    EXPECT_EQ(info_of(text).storage, Storage::dense);
  }
  EXPECT_EQ(edges("0\n8\n"), (Triplets<double>{{0, 0, 0}, {1, 0, 8}}));
  EXPECT_EQ(edges("True,False\n"), (Triplets<double>{{0, 0, 1}, {0, 1, 0}}));
  EXPECT_EQ(parse<std::complex<double>>(" (1e+00-2e-01j)\n", "in.txt"),
            (Triplets<std::complex<double>>{{0, 0, {1, -0.2}}}));
  EXPECT_EQ(info_of("1 0 2\n0 4 1\n", TextFormat::table).extents,
            (std::vector<std::int64_t>{2, 3}));
}

TEST(Table, NeverShiftsARowOrAColumn) {
  EXPECT_TRUE(is_bad("0.5,1\n2\n", ":2: the value is missing"));
  EXPECT_TRUE(is_bad("0.5,1.5,2\n2,,3\n", ":2: the value is missing"));
  EXPECT_TRUE(is_bad("0.5,1\n2,3,4\n", ":2: the line has 3 columns"));
  EXPECT_TRUE(is_bad("0.5,1\n,\n2,3\n", ":2: the row's cells are empty"));
  EXPECT_TRUE(is_bad("x,y\nm,kg\n0.5,0.5\n", ":2: value 'm' is not a number"));
  EXPECT_TRUE(is_bad("NA\n0.5\n", ":1: value 'NA'"));
  EXPECT_TRUE(is_bad("0,1,2,3\n0.5,0.5,0.5,0.5\n", "HeaderLine::present"));
}

TEST(EdgeList, KeepsOrderAndLineNumbersAcrossBlocks) {
  std::string text = "# two lines\nfrom to weight\n";
  Triplets<double> expected;
  for (int k = 0; k < 400'000; ++k) {
    text += std::to_string(k) + " " + std::to_string(k % 7) + " " + std::to_string(-k) + "\n";
    expected.emplace_back(k, k % 7, -k);
  }
  EXPECT_TRUE(edges(text) == expected);
  EXPECT_TRUE(is_bad(text + repeated("1 x 1\n", 50'000), ":400003: target 'x'"));
}

TEST(EdgeList, RefusesALongLine) {
  EXPECT_TRUE(is_bad("0 1\n#" + std::string(1'100'000, ' ') + "\n", ":2: the line is longer than"));
}

}  // namespace
}  // namespace lacuna::test
