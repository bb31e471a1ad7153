#include <lacuna/io/detail/matrix_reader.hpp>

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/compression.hpp>
#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/limits.hpp>
#include <lacuna/io/detail/names.hpp>
#include <lacuna/io/detail/text.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <limits>
#include <new>

namespace lacuna::detail {
namespace {

std::string gigabytes(double bytes) {
  std::array<char, 48> text{};
  std::to_chars(text.begin(), text.end() - 1, bytes / 1e9, std::chars_format::fixed, 1);
  return concat(text.data(), " GB");
}

template <class Value>
EntrySink<Value> matrix_sink(const DenseArray<Value>& array) {
  const std::int64_t row_stride = array.strides.empty() ? 0 : array.strides.front();
  const std::int64_t col_stride = array.strides.empty() ? 0 : array.strides.back();
  return [=, data = array.data](std::int64_t /*first*/, const FileEntries<Value>& entries) {
    for (const auto& [row, col, value] : entries) data[row * row_stride + col * col_stride] = value;
  };
}

using namespace std::string_view_literals;

/// Enough for every signature, and for the first lines of a text.
constexpr std::size_t start_bytes = 1024;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  const char* advice;

  bool matches(std::string_view start) const {
    return start.size() >= offset && start.substr(offset, bytes.size()) == bytes;
  }
};

constexpr const char* compressed_twice = "compressed twice; decompress it first";
constexpr const char* pickled =
    "a Python pickle, which Lacuna never loads; save the matrix with "
    "numpy.save or scipy.sparse.save_npz";
constexpr Signature zip_signature{0, "PK\x03\x04", compressed_twice};

Codec codec_of(std::string_view start) {
  const auto starts_with = [&](std::string_view mark) { return start.rfind(mark, 0) == 0; };
  if (starts_with("\x1f\x8b")) return Codec::gzip;
  // A node's name may start with BZh, but a block size and a block's mark do not follow.
  if (starts_with("BZh") && start.size() > 4 && (start[4] == '1' || start[4] == '\x17')) {
    return Codec::bzip2;
  }
  if (starts_with("\xfd\x37zXZ\0"sv)) return Codec::xz;
  return starts_with("\x28\xb5\x2f\xfd") || starts_with("\x50\x2a\x4d\x18") ? Codec::zstd
                                                                            : Codec::none;
}

bool is_tar(std::string_view start) {
  constexpr std::size_t offset = 257;
  return Signature{offset, "ustar\0"sv, ""}.matches(start) ||
         Signature{offset, "ustar  \0"sv, ""}.matches(start);
}

/// Files that people mistake for something Lacuna reads.
constexpr std::array unreadable_signatures{
    zip_signature,
    Signature{0, "\x80\x02", pickled},
    Signature{0, "\x80\x03", pickled},
    Signature{0, "\x80\x04", pickled},
    Signature{0, "\x80\x05", pickled},
    Signature{0, "MATLAB ", "a MATLAB file; save the matrix as Matrix Market"},
    Signature{0, "\x89HDF", "an HDF5 file; save the matrix as .npy or .npz"},
    Signature{0, "version https://git-lfs", "a Git LFS pointer; fetch the data with git lfs pull"},
};

/// Also true of a misspelt banner, which an edge list would skip as a comment.
bool looks_like_matrix_market(std::string_view start) {
  const std::string text = lower_case(start);
  const auto has = [&](const std::string& part) { return text.find(part) != std::string::npos; };
  return has("%matrixmarket") ||
         std::any_of(field_names.begin(), field_names.end(), [&](const auto& field) {
           return has(concat(" matrix coordinate ", field.first)) ||
                  has(concat(" matrix array ", field.first));
         });
}

std::vector<Reading> only(std::unique_ptr<MatrixReader> reader) {
  std::vector<Reading> readings(1);
  readings[0].reader = std::move(reader);
  return readings;
}

std::vector<Reading> open_text(std::unique_ptr<ByteSource> source, const OpenSettings& settings) {
  if (const auto mark = source->peek(2); mark == "\xff\xfe" || mark == "\xfe\xff") {
    source = from_utf16(std::move(source));
  }
  const std::string start(source->peek(start_bytes));
  const std::string extension = format_extension(source->path());
  const auto refuse = [&](const std::string& cause) { throw FileError(source->path(), 0, cause); };
  if (start.empty()) refuse("the file is empty");
  if (looks_like_matrix_market(start) || extension == ".mtx" || extension == ".mm") {
    return only(matrix_market::open(std::move(source)));
  }
  if (extension == ".npy" || extension == ".npz") {
    refuse(concat("the file is named ", extension, " but starts with ", quote(start)));
  }
  if (start.find('\0') != std::string::npos) {
    refuse(concat("the file is binary, in no format that Lacuna reads: ", quote(start)));
  }
  if (extension == ".smtx" || smtx::looks_like(start)) return only(smtx::open(std::move(source)));
  return delimited::open(std::move(source), settings);
}

/// Takes off the compression and the tar archive, if there are any.
std::unique_ptr<ByteSource> unpack(std::unique_ptr<ByteSource> source) {
  const auto uncompress = [&] {
    const Codec codec = codec_of(source->peek(start_bytes));
    if (codec == Codec::none) return;
    source =
        codec == Codec::gzip ? gunzip(std::move(source)) : decompress(std::move(source), codec);
  };
  // The limits on expansion hold for one layer.
  if (source->max_ratio() == 1) uncompress();
  if (is_tar(source->peek(start_bytes))) source = open_tar_member(std::move(source));
  if (source->max_ratio() == 1) uncompress();
  return source;
}

class EntryList final : public MatrixReader {
 public:
  EntryList(FileHeader header, FileEntries<std::int64_t> entries)
      : header_(std::move(header)), entries_(std::move(entries)) {
    header_.storage = Storage::sparse;
    header_.max_entries = header_.listed_entries = static_cast<std::int64_t>(entries_.size());
  }

  const FileHeader& header() const override { return header_; }

  std::int64_t read(const ForAnyValue<EntrySink>& any_sink, ParallelFor parallel_for) override {
    for_each_share(parallel_for, header_.max_entries, [&](std::int64_t first, std::int64_t count) {
      std::visit([&](const auto& sink) { deliver(sink, first, count); }, any_sink);
    });
    return header_.max_entries;
  }

 private:
  template <class Value>
  void deliver(const EntrySink<Value>& sink, std::int64_t first, std::int64_t count) const {
    FileEntries<Value> share(count);
    for (std::int64_t k = 0; k < count; ++k) {
      const auto& [row, col, value] = entries_[first + k];
      share[k] = {row, col, static_cast<Value>(value)};
    }
    sink(first, share);
  }

  FileHeader header_;
  FileEntries<std::int64_t> entries_;
};

}  // namespace

std::int64_t memory_limit_bytes() {
  std::uint64_t limit = std::numeric_limits<std::int64_t>::max();
  if (const long pages = sysconf(_SC_PHYS_PAGES); pages > 0) {
    limit = static_cast<std::uint64_t>(pages) * sysconf(_SC_PAGESIZE);
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit bounds{};
    if (getrlimit(resource, &bounds) == 0) limit = std::min<std::uint64_t>(limit, bounds.rlim_cur);
  }
  for (const char* cgroup_file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    std::uint64_t bytes = 0;
    if (std::ifstream(cgroup_file) >> bytes) limit = std::min(limit, bytes);
  }
  return static_cast<std::int64_t>(limit);
}

void FileHeader::set_extents(Extents all) {
  extents = std::move(all);
  const int axes = rank();
  rows = axes == 0 ? 1 : extents[std::max(axes - 2, 0)];
  cols = axes < 2 ? 1 : extents.back();
  batch = 1;
  for (int axis = 0; axis < axes - 2; ++axis) batch *= extents[axis];
}

// Serves the formats whose dense files have two axes.
void MatrixReader::read_into(const ForAnyValue<DenseArray>& array, ParallelFor parallel_for) {
  std::visit([&](const auto& typed) { read(matrix_sink(typed), parallel_for); }, array);
}

Extents extents_at_rank(const FileHeader& header, int rank) {
  if (rank == header.rank()) return header.extents;
  Extents extents = header.extents;
  extents.resize(rank, 1);
  const bool drops_only_ones = std::all_of(header.extents.begin() + std::min(rank, header.rank()),
                                           header.extents.end(), [](auto n) { return n == 1; });
  if (std::max(rank, header.rank()) <= 2 && drops_only_ones) return extents;
  throw ShapeError(concat(header.path, " is ", extents_text(header.extents), ", which has rank ",
                          header.rank(), ", but rank ", rank, " is needed"));
}

void require_real_or_complex_scalar(const FileHeader& header, bool scalar_is_complex) {
  if (header.field == Field::complex && !scalar_is_complex) {
    throw FileError(header.path, 0, "the file is complex; read it with a complex scalar type");
  }
}

void require_memory(const FileHeader& header, double bytes) {
  const auto limit = static_cast<double>(memory_limit_bytes());
  if (bytes <= limit) return;
  const Extents shape = header.rank() < 2 ? Extents{header.rows, header.cols} : header.extents;
  throw FileError(header.path, header.size_line,
                  concat("this ", extents_text(shape), " matrix needs at least ", gigabytes(bytes),
                         " of memory, and there are ", gigabytes(limit), header.advice));
}

FileEntries<std::int64_t> read_integers(MatrixReader& reader, ParallelFor parallel_for) {
  const FileHeader& header = reader.header();
  require_memory(header, static_cast<double>(header.max_entries) * sizeof(FileEntry<std::int64_t>));
  FileEntries<std::int64_t> all(header.max_entries);
  const EntrySink<std::int64_t> sink = [&](std::int64_t first, const auto& entries) {
    std::copy(entries.begin(), entries.end(), all.begin() + first);
  };
  all.resize(reader.read(sink, parallel_for));
  return all;
}

std::unique_ptr<MatrixReader> reader_of(FileHeader header, FileEntries<std::int64_t> entries) {
  return std::make_unique<EntryList>(std::move(header), std::move(entries));
}

bool OpenSettings::asks_for_edges() const {
  const EdgeColumns columns = options.get<EdgeColumns>();
  return !(columns.source + columns.target + columns.weight).empty() ||
         options.get<EdgeDirection>() == EdgeDirection::undirected ||
         options.get<NodeNames>() != nullptr;
}

std::vector<Reading> open_readings(std::unique_ptr<ByteSource> source,
                                   const OpenSettings& settings) {
  source = with_progress(std::move(source), settings.progress);
  if (zip_signature.matches(source->peek(start_bytes))) {
    ZipArchive archive(*source);
    const auto has = [&](const char* name) {
      return std::count(archive.names().begin(), archive.names().end(), name) > 0;
    };
    if (has("format.npy")) return only(numpy::open_npz(std::move(archive), settings.progress));
    if (has("xl/workbook.xml") || has("content.xml")) {
      throw FileError(archive.path(), 0, "the file is a spreadsheet; save the sheet as CSV");
    }
    source = with_progress(archive.open(choose_member(archive.path(), archive.names())),
                           settings.progress);
  }
  source = unpack(std::move(source));

  const std::string start(source->peek(start_bytes));
  if (start.rfind(numpy::magic, 0) == 0) return only(numpy::open_npy(std::move(source)));
  const auto refuse = [&](const char* advice) {
    throw FileError(source->path(), 0, concat("the file is ", advice));
  };
  if (codec_of(start) != Codec::none) refuse(compressed_twice);
  for (const Signature& signature : unreadable_signatures) {
    if (signature.matches(start)) refuse(signature.advice);
  }
  return open_text(std::move(source), settings);
}

void refuse_to_choose(const Reading& one, const Reading& other) {
  throw FileError(
      one.reader->header().path, one.line,
      concat("this may be ", one.description, " or ", other.description, "; say which"));
}

void refuse_edge_settings(const std::string& path, const OpenSettings& settings) {
  throw FileError(path, 0,
                  concat("the file is no edge list, so ",
                         settings.name("--columns, --undirected and --renumber",
                                       "EdgeColumns, EdgeDirection and NodeNames"),
                         " do not apply"));
}

std::unique_ptr<MatrixReader> open_matrix(std::unique_ptr<ByteSource> source,
                                          const OpenSettings& settings) {
  std::vector<Reading> readings = open_readings(std::move(source), settings);
  if (readings.size() > 1) refuse_to_choose(readings[0], readings[1]);
  const FileHeader& header = readings[0].reader->header();
  if (settings.asks_for_edges() && !header.is_edge_list)
    refuse_edge_settings(header.path, settings);
  return std::move(readings[0].reader);
}

}  // namespace lacuna::detail

lacuna::FileInfo lacuna::read_info(const std::string& path, const ReadOptions& options) try {
  return detail::open_matrix(path, {options})->header();
} catch (const std::bad_alloc&) {
  throw MemoryError(detail::message("read_info", "out of host memory"));
}
