#include <lacuna/io/detail/matrix_writer.hpp>

#include <lacuna/error.hpp>
#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/names.hpp>

#include <array>

namespace lacuna::detail {
namespace {

constexpr const char* op = "write_matrix";

enum class Format { matrix_market, npy, npz, csv, tsv, edges };

/// The first few name no format, or none but text.
constexpr std::array<Named<Format>, 13> format_extensions{{
    {"", Format::matrix_market},
    {".txt", Format::matrix_market},
    {".dat", Format::matrix_market},
    {".out", Format::matrix_market},
    {".mtx", Format::matrix_market},
    {".mm", Format::matrix_market},
    {".npy", Format::npy},
    {".npz", Format::npz},
    {".csv", Format::csv},
    {".tsv", Format::tsv},
    {".edges", Format::edges},
    {".edgelist", Format::edges},
    {".el", Format::edges},
}};

Format format_of(const std::string& path) {
  const std::string extension = format_extension(path);
  if (extension == ".npz" && codec_named_by(path) != Codec::none) {
    throw FileError(path, 0, "an .npz file is compressed already; drop " + last_extension(path));
  }
  for (const auto& [name, format] : format_extensions) {
    if (name == extension) return format;
  }
  throw FileError(path, 0,
                  concat("Lacuna does not write ", extension,
                         " files; choose .mtx, .npy, .npz, .csv, .tsv or .edges"));
}

TextStyle style_of(Format format, const WriteOptions& options) {
  TextStyle style{0, options.get<IndexBase>()};
  if (format == Format::csv) style.delimiter = ',';
  if (format == Format::tsv) style.delimiter = '\t';
  if (format == Format::edges) style.delimiter = ' ';
  return style;
}

void require_options_apply(Format format, const WriteOptions& options) {
  if (format != Format::matrix_market && options.get<Symmetry>() != Symmetry::general) {
    throw ArgumentError(message(op, "only a Matrix Market file can have a symmetry"));
  }
  if (format != Format::npz && options.get<SparseFormat>() != SparseFormat::automatic) {
    throw ArgumentError(message(op, "only an .npz file can be csr, csc or coo"));
  }
}

/// The elements of a scalar, vector or matrix.
template <class Value>
EntrySource<Value> entries_of(const ConstDenseArray<Value>& array, const FileInfo& info,
                              Order order) {
  const std::int64_t row_stride = array.strides.empty() ? 0 : array.strides.front();
  const std::int64_t col_stride = array.strides.empty() ? 0 : array.strides.back();
  const auto at = [=, data = array.data](std::int64_t row, std::int64_t col) {
    return data[row * row_stride + col * col_stride];
  };
  EntrySource<Value> source;
  source.size = info.rows * info.cols;
  source.range = [at, order, rows = info.rows, cols = info.cols](std::int64_t begin,
                                                                 std::int64_t end) {
    FileEntries<Value> entries(end - begin);
    for (std::int64_t k = begin; k < end; ++k) {
      const std::int64_t row = order == Order::row_major ? k / cols : k % rows;
      const std::int64_t col = order == Order::row_major ? k % cols : k / rows;
      entries[k - begin] = {row, col, at(row, col)};
    }
    return entries;
  };
  source.find = at;
  return source;
}

template <class Value>
void write_dense_text(const std::string& path, const ConstDenseArray<Value>& array,
                      const WriteOptions& options, ParallelFor parallel_for) {
  Extents extents = array.extents;
  if (extents.size() > 2) {
    throw ShapeError(message(op, "the array is ", extents_text(extents),
                             " but a text file has two axes; write an .npy file"));
  }
  extents.resize(2, 1);
  const FileInfo info{extents[0], extents[1], Storage::dense, options.get<Field>(),
                      options.get<Symmetry>()};
  const TextStyle style = style_of(format_of(path), options);
  const Order order = style.delimiter == 0 ? Order::column_major : Order::row_major;
  write_text(path, info, style, entries_of(array, info, order), parallel_for);
}

}  // namespace

Storage storage_for(const std::string& path, Storage preferred) {
  const Format format = format_of(path);
  if (format == Format::npy) return Storage::dense;
  return format == Format::npz || format == Format::edges ? Storage::sparse : preferred;
}

void write_sparse(const std::string& path, const Shape& shape,
                  const ForAnyValue<EntrySource>& source, const WriteOptions& options,
                  ParallelFor parallel_for) {
  const Format format = format_of(path);
  require_options_apply(format, options);
  if (format == Format::npy) {
    throw ArgumentError(message(op, "an .npy file is dense; write an .npz file, or call to_dense"));
  }
  SparseFormat layout = options.get<SparseFormat>();
  if (layout == SparseFormat::automatic) {
    layout = format == Format::npz && shape.rank() == 3 ? SparseFormat::coo : SparseFormat::csr;
  }
  if (shape.batch() != 1 && layout != SparseFormat::coo) {
    throw ShapeError(message(op, "the matrix is a batch of ", shape.batch(),
                             ", which only an .npz file in the format coo holds; write that, or "
                             "choose one matrix with batch_member"));
  }
  if (format == Format::npz) {
    return numpy::write_npz(path, shape, source, options, layout, parallel_for);
  }
  const FileInfo info{shape.rows(), shape.cols(), Storage::sparse, options.get<Field>(),
                      options.get<Symmetry>()};
  write_text(path, info, style_of(format, options), source, parallel_for);
}

void write_dense(const std::string& path, const ForAnyValue<ConstDenseArray>& array,
                 const WriteOptions& options, ParallelFor parallel_for) {
  const Format format = format_of(path);
  require_options_apply(format, options);
  if (storage_for(path, Storage::dense) == Storage::sparse) {
    throw ArgumentError(message(op, "an ", format_extension(path),
                                " file is sparse; write a dense array to an .npy file"));
  }
  if (options.get<Field>() == Field::pattern) {
    throw ArgumentError(message(op, "a dense array cannot have the field pattern"));
  }
  if (format == Format::npy) return numpy::write_npy(path, array, options, parallel_for);
  std::visit([&](const auto& typed) { write_dense_text(path, typed, options, parallel_for); },
             array);
}

}  // namespace lacuna::detail
