#include <lacuna/error.hpp>
#include <lacuna/io/detail/compression.hpp>
#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/names.hpp>
#include <lacuna/io/detail/numpy_array.hpp>
#include <lacuna/io/detail/output.hpp>
#include <lacuna/io/detail/tasks.hpp>
#include <lacuna/io/detail/text.hpp>

#include <array>
#include <numeric>
#include <optional>
#include <tuple>

namespace lacuna::detail::numpy {
namespace {

/// A batch of matrices.
constexpr int max_sparse_rank = 3;

/// SciPy's formats. BSR is CSR with a dense block for each entry, and DIA lists diagonals.
enum class Layout { csr, csc, coo, bsr, dia };

constexpr std::array<Named<Layout>, 5> layout_names{{
    {"csr", Layout::csr},
    {"csc", Layout::csc},
    {"coo", Layout::coo},
    {"bsr", Layout::bsr},
    {"dia", Layout::dia},
}};

class SparseReader final : public MatrixReader {
 public:
  SparseReader(ZipArchive archive, const Progress& progress) : archive_(std::move(archive)) {
    header_.path = archive_.path();
    layout_ = read_format();
    read_shape();
    data_ = std::make_unique<ArrayStream>(with_progress(open_member("data"), progress));
    std::size_t axes = 1;
    if (layout_ == Layout::dia) axes = 2;
    if (layout_ == Layout::bsr) axes = 3;
    if (data_->header().type.is_text() || data_->header().extents.size() != axes) {
      data_->fail(axes == 1 ? "expected a vector of numbers"
                            : concat("expected numbers on ", axes, " axes"));
    }
    header_.element_type = data_->header().type;
    header_.field = field_of(header_.element_type);
    header_.max_entries = header_.listed_entries = data_->size();
    open_indices();
  }

  const FileHeader& header() const override { return header_; }

  std::int64_t read(const ForAnyValue<EntrySink>& any_sink, ParallelFor parallel_for) override {
    if (indptr_) read_offsets();
    if (layout_ == Layout::bsr || layout_ == Layout::dia) {
      return std::visit([&](const auto& sink) { return deliver_blocks(sink); }, any_sink);
    }
    if (has_coords_) {
      for (int axis = 1; axis < header_.rank(); ++axis) indices_[axis]->skip(axis * data_->size());
    }
    std::visit([&](const auto& sink) { deliver(sink, parallel_for); }, any_sink);
    data_->expect_end();
    for (int axis = has_coords_ ? header_.rank() - 1 : 0; axis < header_.rank(); ++axis) {
      if (indices_[axis]) indices_[axis]->expect_end();
    }
    return data_->size();
  }

 private:
  bool has(const std::string& name) const {
    return std::count(archive_.names().begin(), archive_.names().end(), name + ".npy") > 0;
  }

  std::unique_ptr<ByteSource> open_member(const std::string& name) const {
    if (has(name)) return archive_.open(name + ".npy");
    throw FileError(header_.path, 0, concat("the sparse matrix lacks its array '", name, "'"));
  }

  std::unique_ptr<ArrayStream> open_integers(const std::string& name,
                                             const Extents& extents) const {
    auto array = std::make_unique<ArrayStream>(open_member(name));
    if (!array->header().type.is_integer()) array->fail("expected integers");
    if (array->header().extents != extents) {
      array->fail(concat("the shape is ", extents_text(array->header().extents),
                         ", but 'shape' and 'data' call for ", extents_text(extents)));
    }
    return array;
  }

  Layout read_format() const {
    ArrayStream array(open_member("format"));
    if (!array.header().type.is_text() || array.size() != 1) array.fail("expected a format's name");
    const std::string word = array.read_text();
    array.expect_end();
    for (const auto& [name, format] : layout_names) {
      if (name == word) return format;
    }
    throw FileError(header_.path, 0,
                    concat("Lacuna reads SciPy's formats csr, csc, coo, bsr and dia, but this is ",
                           quote(word), "; save matrix.tocsr() instead"));
  }

  void read_shape() {
    ArrayStream array(open_member("shape"));
    const int most = layout_ == Layout::coo ? max_sparse_rank : 2;
    if (array.size() < 1 || array.size() > most) {
      array.fail(concat("the matrix has ", array.size(), " axes, and Lacuna reads 1 to ", most));
    }
    Extents extents(array.size());
    array.read(extents.data(), array.size());
    array.expect_end();
    const auto is_extent = [](std::int64_t extent) { return extent >= 0 && extent <= max_count; };
    // Rows and columns are counted through the batch, but never multiplied by each other.
    const std::int64_t longer =
        *std::max_element(extents.begin() + (extents.size() > 2), extents.end());
    if (!std::all_of(extents.begin(), extents.end(), is_extent) ||
        (extents.size() > 2 && !are_countable({extents[0], longer}))) {
      array.fail(concat(extents_text(extents), " is negative or too large"));
    }
    header_.set_extents(extents);
  }

  void open_indices() {
    const Extents& stored = data_->header().extents;
    const std::int64_t count = stored[0];
    const int rank = header_.rank();
    if (layout_ == Layout::dia) {
      indices_[1] = open_integers("offsets", {count});
    } else if (layout_ == Layout::bsr) {
      if (stored[1] == 0 || stored[2] == 0 || header_.rows % stored[1] != 0 ||
          header_.cols % stored[2] != 0) {
        data_->fail(concat("blocks of ", stored[1], " x ", stored[2], " do not tile the matrix"));
      }
      indptr_ = open_integers("indptr", {header_.rows / stored[1] + 1});
      indices_[1] = open_integers("indices", {count});
    } else if (layout_ != Layout::coo) {
      // SciPy compresses a vector as one row, and here it is one column.
      compressed_axis_ = layout_ == Layout::csr && rank == 2 ? 0 : 1;
      const std::int64_t lines = compressed_axis_ == 0 ? header_.rows : header_.cols;
      indptr_ = open_integers("indptr", {lines + 1});
      indices_[1 - compressed_axis_] = open_integers("indices", {count});
    } else if (rank == 2 && !has("coords")) {
      indices_[0] = open_integers("row", {count});
      indices_[1] = open_integers("col", {count});
    } else {
      // One array holds the axes one after another, so each gets a stream of its own over it.
      has_coords_ = true;
      for (int axis = 0; axis < rank; ++axis)
        indices_[axis] = open_integers("coords", {rank, count});
      if (indices_[0]->header().order != Order::row_major) indices_[0]->fail("expected C order");
    }
  }

  std::vector<std::int64_t> read_whole(ArrayStream& array) const {
    require_memory(header_, static_cast<double>(array.size()) * sizeof(std::int64_t));
    std::vector<std::int64_t> all(array.size());
    array.read(all.data(), array.size());
    array.expect_end();
    return all;
  }

  void read_offsets() {
    offsets_ = read_whole(*indptr_);
    const std::string why = why_invalid_offsets(offsets_, data_->header().extents[0]);
    if (!why.empty()) indptr_->fail(why);
  }

  /// Fills `block_` with the row and column of each block, or with each diagonal's offset.
  void read_block_places() {
    const Extents& stored = data_->header().extents;
    block_[1] = read_whole(*indices_[1]);
    if (layout_ == Layout::dia) return;
    block_[0].resize(stored[0]);
    expand_offsets(offsets_, 0, stored[0], block_[0].data());
    const std::int64_t extent = header_.cols / stored[2];
    for (const std::int64_t index : block_[1]) {
      if (index >= 0 && index < extent) continue;
      indices_[1]->fail(concat("index ", index, " is outside 0..", extent - 1));
    }
  }

  /// The row and column of stored value number `k`; none for the padding of a diagonal.
  std::optional<std::pair<std::int64_t, std::int64_t>> place_of(std::int64_t k) const {
    const Extents& stored = data_->header().extents;
    std::array<std::int64_t, 3> at{};
    for (std::size_t n = 0; n < stored.size(); ++n) {
      const std::size_t axis =
          data_->header().order == Order::row_major ? stored.size() - 1 - n : n;
      at[axis] = k % stored[axis];
      k /= stored[axis];
    }
    if (layout_ == Layout::bsr) {
      return {{block_[0][at[0]] * stored[1] + at[1], block_[1][at[0]] * stored[2] + at[2]}};
    }
    const std::int64_t offset = block_[1][at[0]];
    if (at[1] >= header_.cols || offset > at[1] || offset <= at[1] - header_.rows) return {};
    return {{at[1] - offset, at[1]}};
  }

  /// As in SciPy, the zeros of a block are entries, and those of a diagonal are not.
  template <class Value>
  std::int64_t deliver_blocks(const EntrySink<Value>& sink) {
    require_real_or_complex_scalar(header_, is_complex_value<Value>);
    read_block_places();
    std::int64_t delivered = 0;
    for_each_block(data_->size(), [&](std::int64_t first, std::int64_t count) {
      std::vector<Value> values(count);
      data_->read(values.data(), count);
      FileEntries<Value> entries;
      for (std::int64_t k = 0; k < count; ++k) {
        if (layout_ == Layout::dia && values[k] == Value{}) continue;
        const auto place = place_of(first + k);
        if (place) entries.push_back({place->first, place->second, values[k]});
      }
      sink(delivered, entries);
      delivered += static_cast<std::int64_t>(entries.size());
    });
    data_->expect_end();
    return delivered;
  }

  /// Fills `block_` with each axis' indices of entries `first` onwards.
  void read_indices(std::int64_t first, std::int64_t count) {
    for (auto& indices : block_) indices.resize(count);
    if (indptr_) expand_offsets(offsets_, first, count, block_[compressed_axis_].data());
    for (int axis = 0; axis < header_.rank(); ++axis) {
      if (!indices_[axis]) continue;
      indices_[axis]->read(block_[axis].data(), count);
      const std::int64_t extent = header_.extents[axis];
      for (std::int64_t k = 0; k < count; ++k) {
        if (block_[axis][k] >= 0 && block_[axis][k] < extent) continue;
        indices_[axis]->fail(concat("index ", block_[axis][k], " of entry number ", first + k,
                                    " is outside 0..", extent - 1));
      }
    }
  }

  template <class Value>
  void deliver(const EntrySink<Value>& sink, ParallelFor parallel_for) {
    require_real_or_complex_scalar(header_, is_complex_value<Value>);
    const bool is_batch = header_.rank() == max_sparse_rank;
    std::vector<Value> values;
    for_each_block(data_->size(), [&](std::int64_t block_start, std::int64_t block_size) {
      read_indices(block_start, block_size);
      values.resize(block_size);
      data_->read(values.data(), block_size);
      for_each_share(parallel_for, block_size, [&](std::int64_t first, std::int64_t count) {
        FileEntries<Value> entries(count);
        for (std::int64_t k = first; k < first + count; ++k) {
          const std::int64_t row =
              is_batch ? block_[0][k] * header_.rows + block_[1][k] : block_[0][k];
          entries[k - first] = {row, block_[is_batch ? 2 : 1][k], values[k]};
        }
        sink(block_start + first, entries);
      });
    });
  }

  ZipArchive archive_;
  Layout layout_ = Layout::csr;
  FileHeader header_;
  std::unique_ptr<ArrayStream> data_;
  std::unique_ptr<ArrayStream> indptr_;
  /// By axis; none for the one that `indptr_` compresses.
  std::array<std::unique_ptr<ArrayStream>, max_sparse_rank> indices_;
  int compressed_axis_ = 0;
  bool has_coords_ = false;
  std::vector<std::int64_t> offsets_;
  /// By axis; zeros for one that the file lacks.
  std::array<std::vector<std::int64_t>, max_sparse_rank> block_;
};

/// True and True make True, where numbers would add up.
class BooleanReader final : public MatrixReader {
 public:
  explicit BooleanReader(std::unique_ptr<MatrixReader> numbers) : numbers_(std::move(numbers)) {}

  const FileHeader& header() const override { return numbers_->header(); }

  std::int64_t read(const ForAnyValue<EntrySink>& sink, ParallelFor parallel_for) override {
    FileEntries<std::int64_t> all = read_integers(*numbers_, parallel_for);
    const auto true_first = [](const auto& a, const auto& b) {
      return std::tie(a.row, a.col, b.value) < std::tie(b.row, b.col, a.value);
    };
    const auto same_cell = [](const auto& a, const auto& b) {
      return a.row == b.row && a.col == b.col;
    };
    if (!std::is_sorted(all.begin(), all.end(), true_first)) {
      std::sort(all.begin(), all.end(), true_first);
    }
    all.erase(std::unique(all.begin(), all.end(), same_cell), all.end());
    return reader_of(header(), std::move(all))->read(sink, parallel_for);
  }

 private:
  std::unique_ptr<MatrixReader> numbers_;
};

using Indices = std::vector<std::int64_t>;

/// A matrix's entries, with their values encoded.
struct Triplets {
  Indices rows;
  Indices cols;
  ElementType type;
  std::string values;
};

template <class Value>
Triplets collect(const EntrySource<Value>& source, const WriteOptions& options,
                 ParallelFor parallel_for) {
  ElementEncoder<Value> encoder(options.get<Field>());
  ElementType preferred = options.get<ElementType>();
  // SciPy has no sparse float16.
  if (preferred.kind == 'f') preferred.bytes = std::max(preferred.bytes, 4);
  encoder.prefer(preferred, [&](const auto& fits) {
    bool all_fit = true;
    for (std::size_t piece = 0; piece < source.pieces() && all_fit; ++piece) {
      for (const auto& entry : source.piece(piece)) all_fit &= fits(entry.value);
    }
    return all_fit;
  });
  const ElementType type = encoder.type();
  Triplets all{Indices(source.size), Indices(source.size), type,
               std::string(source.size * type.bytes, '\0')};
  run_tasks(parallel_for, source.pieces(), [&](std::size_t piece) {
    std::size_t k = piece * source.entries_per_piece;
    for (const auto& entry : source.piece(piece)) {
      encoder.require_lossless(entry.value);
      all.rows[k] = entry.row;
      all.cols[k] = entry.col;
      encoder.encode(entry.value, &all.values[k++ * type.bytes]);
    }
  });
  return all;
}

Indices offsets_of(const Indices& indices, std::int64_t extent) {
  if (extent >= memory_limit_bytes() / static_cast<std::int64_t>(sizeof(std::int64_t))) {
    throw MemoryError(message("write_matrix", "the offsets of ", extent,
                              " rows or columns do not fit in memory"));
  }
  Indices offsets(extent + 1);
  for (const std::int64_t index : indices) ++offsets[index + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

/// A stable counting sort of the rows and values, given where each column starts.
void sort_by_column(Triplets& all, Indices next) {
  const std::size_t bytes = all.type.bytes;
  Indices rows(all.rows.size());
  std::string values(all.values.size(), '\0');
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const std::int64_t place = next[all.cols[k]]++;
    rows[place] = all.rows[k];
    std::memcpy(&values[place * bytes], &all.values[k * bytes], bytes);
  }
  all.rows = std::move(rows);
  all.values = std::move(values);
}

ZipMember member(const char* name, ElementType type, const Extents& extents,
                 std::string_view data) {
  return {concat(name, ".npy"),
          concat(format_array_header({type, Order::row_major, extents}), data)};
}

template <class Index>
ZipMember integer_member(const char* name, const Extents& extents, const Indices& integers) {
  const std::vector<Index> typed(integers.begin(), integers.end());
  return member(name, element_type_of<Index>(), extents,
                {reinterpret_cast<const char*>(typed.data()), typed.size() * sizeof(Index)});
}

/// The member, row and column of every entry, one axis after another.
Indices batch_coordinates(const Triplets& all, std::int64_t rows) {
  Indices coordinates;
  coordinates.reserve(3 * all.rows.size());
  for (const std::int64_t stacked : all.rows) coordinates.push_back(stacked / rows);
  for (const std::int64_t stacked : all.rows) coordinates.push_back(stacked % rows);
  coordinates.insert(coordinates.end(), all.cols.begin(), all.cols.end());
  return coordinates;
}

std::vector<ZipMember> members_of(Triplets all, const Shape& shape, SparseFormat format) {
  const auto count = static_cast<std::int64_t>(all.rows.size());
  const bool is_batch = format == SparseFormat::coo && shape.rank() == 3;
  // SciPy's own choice of index type, so that it need not convert.
  const bool is_small = std::max({shape.batch(), shape.rows(), shape.cols(), count}) <=
                        std::numeric_limits<std::int32_t>::max();
  const auto index_member = is_small ? integer_member<std::int32_t> : integer_member<std::int64_t>;

  std::vector<ZipMember> members;
  if (is_batch) {
    members.push_back(index_member("coords", {3, count}, batch_coordinates(all, shape.rows())));
  } else if (format == SparseFormat::coo) {
    members.push_back(index_member("row", {count}, all.rows));
    members.push_back(index_member("col", {count}, all.cols));
  } else {
    const bool by_rows = format == SparseFormat::csr;
    const std::int64_t lines = by_rows ? shape.rows() : shape.cols();
    const Indices offsets = offsets_of(by_rows ? all.rows : all.cols, lines);
    if (!by_rows) sort_by_column(all, offsets);
    members.push_back(index_member("indices", {count}, by_rows ? all.cols : all.rows));
    members.push_back(index_member("indptr", {lines + 1}, offsets));
  }

  Extents extents{shape.rows(), shape.cols()};
  if (is_batch) extents.insert(extents.begin(), shape.batch());
  members.push_back(member("format", {'S', 3}, {}, name_in(sparse_format_names, format)));
  members.push_back(integer_member<std::int64_t>("shape", {is_batch ? 3 : 2}, extents));
  members.push_back(member("data", all.type, {count}, all.values));
  // Asks for a sparse array. SciPy's older matrix classes have no batch axis.
  members.push_back(member("_is_array", {'b', 1}, {}, "\1"));
  return members;
}

}  // namespace

std::unique_ptr<MatrixReader> open_npz(ZipArchive archive, const Progress& progress) {
  auto reader = std::make_unique<SparseReader>(std::move(archive), progress);
  if (!reader->header().element_type.is_boolean()) return reader;
  return std::make_unique<BooleanReader>(std::move(reader));
}

void write_npz(const std::string& path, const Shape& shape, const ForAnyValue<EntrySource>& source,
               const WriteOptions& options, SparseFormat format, ParallelFor parallel_for) {
  const auto collect_typed = [&](const auto& typed) {
    return collect(typed, options, parallel_for);
  };
  const std::vector<ZipMember> members =
      members_of(std::visit(collect_typed, source), shape, format);
  const std::string archive = make_zip(path, members);
  OutputFile file(path);
  file.write(archive);
  file.commit();
}

}  // namespace lacuna::detail::numpy
