#include "fuzz/readers.hpp"
#include "io/archive_bytes.hpp"
#include "io/npy_bytes.hpp"

#include <lacuna/io/detail/compression.hpp>

#include <cstdint>

namespace lacuna::test::fuzz {
namespace {

using Files = std::vector<std::string>;

Files matrix_market_files() {
  const std::string banner = "%%MatrixMarket matrix ";
  return {banner + "coordinate real general\n% note\n3 4 3\n1 1 1.5\n3 4 -2e3\n2 2 nan\n",
          banner + "coordinate integer skew-symmetric\r\n2 2 1\r\n2 1 -7\r\n",
          banner + "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 1.0D+02 -inf",
          "\xef\xbb\xbf" + banner + "coordinate pattern symmetric\n\n 3\t3 2\n2 1\n3 3\n",
          banner + "array real general\n2 2\n1\n2\n3\n4\n",
          banner + "array integer symmetric\n2 2\n1\n2\n3\n",
          banner + "array complex skew-symmetric\n2 2\n1 2\n"};
}

Files edge_lists() {
  return {"# note\n1 2\n2 3\n",
          "source,target,weight\r\n1,2,1.5\r\n3,1,-4\r\n",
          "Roads\n\"to\";\"from\";label;value\n1;2;a;0,5\n2;1;\"b c\";2,25\n",
          "1 2 {'weight': 0.5}\n2 1 {}\n",
          ",src_id,dst_id,w\n0,1,2,7\n1,2,2,9 % note\n",
          "% sym positive\n% 2 3 3\n1 2 4 99\n3 2\n",
          "# Undirected graph\n# Nodes: 4 Edges: 2\n# from\tto\n0\t1\n1\t0\n",
          "Source,Target,Type\n0,1,Undirected\n",
          std::string("\xff\xfe"
                      "0\0 \0"
                      "1\0",
                      8)};
}

Files tables() {
  return {"0,1,2\n0.5,2,1e3\n", "\"a\" \"b\"\n\"1\" True False\n", "\t0\n0\t(1+2j)\n",
          "x;y\n0,5;-2\n;\n"};
}

Files smtx_files() { return {"2, 3, 3\n0 2 3\n0 2 1\n", "1, 1, 0\r\n0 0\r\n\r\n"}; }

Files npy_files() {
  return {npy("<f8", "2, 2", packed<double>({1, 2, 3, 4})),
          npy(">i2", "2, 1, 2", packed<std::int16_t>({1, -2, 3, 4}, '>'), "True"),
          npy("<c8", "", packed<float>({1, 2})), npy("|b1", "3,", std::string("\1\0\1", 3)),
          npy_with_header(R"({"shape": (2L,), "descr": "<f2", "fortran_order": False})",
                          packed<std::uint16_t>({0x3c00, 0x7c00}), 2)};
}

Files npz_inputs() {
  const auto ints = [](const std::vector<std::int32_t>& all) { return npy_vector("<i4", all); };
  const auto format = [](const std::string& name) { return npy("|S3", "", name); };
  const detail::ZipMember data{"data.npy", npy_vector<float>("<f4", {5, 6, 7})};
  const std::vector<std::vector<detail::ZipMember>> archives{
      {{"format.npy", format("csr")},
       {"shape.npy", ints({2, 3})},
       {"indptr.npy", ints({0, 2, 3})},
       {"indices.npy", ints({0, 2, 1})},
       data},
      {{"format.npy", format("coo")},
       {"shape.npy", ints({2, 3})},
       {"row.npy", ints({0, 0, 1})},
       {"col.npy", ints({0, 2, 1})},
       data},
      {{"format.npy", npy("<U3", "", packed<std::int32_t>({'c', 'o', 'o'}))},
       {"shape.npy", ints({2, 2, 2})},
       {"coords.npy", npy("<i4", "3, 3", packed<std::int32_t>({0, 0, 1, 0, 1, 1, 1, 0, 1}))},
       data},
      {{"format.npy", format("dia")},
       {"shape.npy", ints({2, 3})},
       {"offsets.npy", ints({1})},
       {"data.npy", npy("|b1", "1, 3", "\1\1\1")}},
      {{"format.npy", format("bsr")},
       {"shape.npy", ints({1, 4})},
       {"indptr.npy", ints({0, 1})},
       {"indices.npy", ints({1})},
       {"data.npy", npy("|u1", "1, 1, 2", "\1\2")}},
      {data}};
  Files inputs;
  for (const auto& members : archives) {
    if (inputs.empty()) inputs.push_back(detail::make_zip("seed", members));
    std::string& parts = inputs.emplace_back();
    for (const auto& [name, bytes] : members) {
      parts.append(name).append(member_separator).append(bytes).append(member_separator);
    }
  }
  return inputs;
}

Files gzip_inputs() {
  Files inputs;
  for (const Files& files : {matrix_market_files(), edge_lists(), smtx_files(), npy_files()}) {
    inputs.push_back(compressed(files[0], detail::Codec::gzip));
    inputs.push_back(files[0]);
  }
  return inputs;
}

Files tar_inputs() {
  const std::string archive = tar({{"a/in.csv", "1,2\n"}});
  return {compressed(archive, detail::Codec::bzip2), compressed(archive, detail::Codec::xz),
          compressed(archive, detail::Codec::zstd), "b/b.mtx|#|1 2|#|in.mtx|#|1 2\n|#|._in|#|"};
}

Files files_in(const std::string& format) {
  if (format == "mtx") return matrix_market_files();
  if (format == "edges") return edge_lists();
  if (format == "table") return tables();
  if (format == "tar") return tar_inputs();
  if (format == "smtx") return smtx_files();
  if (format == "npy") return npy_files();
  return format == "npz" ? npz_inputs() : gzip_inputs();
}

}  // namespace

std::vector<std::string> seed_inputs(const std::string& format) {
  Files inputs = files_in(format);
  // The settings that accept the most: complex values, and nodes from 0.
  for (std::string& input : inputs) input.insert(input.begin(), '\0');
  return inputs;
}

}  // namespace lacuna::test::fuzz
