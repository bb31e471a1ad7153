#include <lacuna/io/detail/formats.hpp>
#include <lacuna/io/detail/numpy_array.hpp>
#include <lacuna/io/detail/output.hpp>

namespace lacuna::detail::numpy {
namespace {

class Reader final : public MatrixReader {
 public:
  explicit Reader(std::unique_ptr<ByteSource> source)
      : header_(header_named(source->path())), array_(std::move(source)) {
    if (array_.header().type.is_text()) array_.fail("the array holds text, not numbers");
    header_.storage = Storage::dense;
    header_.element_type = array_.header().type;
    header_.field = field_of(header_.element_type);
    header_.set_extents(array_.header().extents);
    header_.max_entries = header_.listed_entries = array_.size();
  }

  const FileHeader& header() const override { return header_; }

  std::int64_t read(const ForAnyValue<EntrySink>& any_sink, ParallelFor parallel_for) override {
    std::visit([&](const auto& sink) { deliver(sink, parallel_for); }, any_sink);
    array_.expect_end();
    return array_.size();
  }

  void read_into(const ForAnyValue<DenseArray>& any_array, ParallelFor parallel_for) override {
    std::visit([&](const auto& array) { fill(array, parallel_for); }, any_array);
    array_.expect_end();
  }

 private:
  static FileHeader header_named(const std::string& path) {
    FileHeader header;
    header.path = path;
    return header;
  }

  Order order() const { return array_.header().order; }

  /// Calls `place(first, count, values)` for all elements, in parallel.
  template <class Value, class Place>
  void read_shares(ParallelFor parallel_for, const Place& place) {
    std::vector<Value> values;
    for_each_block(array_.size(), [&](std::int64_t block_start, std::int64_t block_size) {
      values.resize(block_size);
      array_.read(values.data(), block_size);
      for_each_share(parallel_for, block_size, [&](std::int64_t first, std::int64_t count) {
        place(block_start + first, count, &values[first]);
      });
    });
  }

  template <class Value>
  void deliver(const EntrySink<Value>& sink, ParallelFor parallel_for) {
    require_real_or_complex_scalar(header_, is_complex_value<Value>);
    // Strides that make an element's offset its row, and its column.
    const Extents& extents = header_.extents;
    const int row_axes = header_.rank() < 2 ? header_.rank() : header_.rank() - 1;
    Extents row_strides =
        packed_strides({extents.begin(), extents.begin() + row_axes}, Order::row_major);
    Extents col_strides(row_axes, 0);
    row_strides.resize(extents.size(), 0);
    col_strides.resize(extents.size(), 1);

    read_shares<Value>(parallel_for,
                       [&](std::int64_t first, std::int64_t count, const Value* values) {
                         ElementWalk rows(extents, row_strides, order(), first);
                         ElementWalk cols(extents, col_strides, order(), first);
                         FileEntries<Value> entries(count);
                         for (std::int64_t k = 0; k < count; ++k)
                           entries[k] = {rows.next(), cols.next(), values[k]};
                         sink(first, entries);
                       });
  }

  template <class Value>
  void fill(const DenseArray<Value>& target, ParallelFor parallel_for) {
    require_real_or_complex_scalar(header_, is_complex_value<Value>);
    if (target.is_packed(order())) return array_.read(target.data, array_.size());
    read_shares<Value>(parallel_for,
                       [&](std::int64_t first, std::int64_t count, const Value* values) {
                         ElementWalk offsets(target.extents, target.strides, order(), first);
                         for (std::int64_t k = 0; k < count; ++k)
                           target.data[offsets.next()] = values[k];
                       });
  }

  FileHeader header_;
  ArrayStream array_;
};

template <class Value>
Order order_in_memory(const ConstDenseArray<Value>& array) {
  if (array.is_packed(Order::row_major) || element_count(array.extents) == 0)
    return Order::row_major;
  return array.strides.front() < array.strides.back() ? Order::column_major : Order::row_major;
}

template <class Value>
void write_array(const std::string& path, const ConstDenseArray<Value>& array,
                 const WriteOptions& options, ParallelFor parallel_for) {
  const Order order = order_in_memory(array);
  const std::int64_t size = element_count(array.extents);
  const auto walk = [&](std::int64_t first) {
    return ElementWalk(array.extents, array.strides, order, first);
  };
  ElementEncoder<Value> encoder(options.get<Field>());
  encoder.prefer(options.get<ElementType>(), [&](const auto& fits) {
    if (size == 0) return true;
    ElementWalk offsets = walk(0);
    std::int64_t fitting = 0;
    while (fitting < size && fits(array.data[offsets.next()])) ++fitting;
    return fitting == size;
  });
  const ArrayHeader header{encoder.type(), order, array.extents};
  if (!encoder.keeps_type()) {
    for_each_share(parallel_for, size, [&](std::int64_t first, std::int64_t count) {
      for (ElementWalk offsets = walk(first); count > 0; --count) {
        encoder.require_lossless(array.data[offsets.next()]);
      }
    });
  }

  const bool is_verbatim = encoder.keeps_type() && array.is_packed(header.order);
  PieceWriter file(path, parallel_for);
  file.write(1, [&](std::size_t) { return format_array_header(header); });
  file.write((size + entries_per_task - 1) / entries_per_task, [&](std::size_t piece) {
    const std::int64_t first = static_cast<std::int64_t>(piece) * entries_per_task;
    const std::size_t length = std::min(entries_per_task, size - first) * header.type.bytes;
    if (is_verbatim) return std::string(reinterpret_cast<const char*>(array.data + first), length);
    std::string bytes(length, '\0');
    ElementWalk offsets = walk(first);
    for (std::size_t at = 0; at < length; at += header.type.bytes) {
      encoder.encode(array.data[offsets.next()], &bytes[at]);
    }
    return bytes;
  });
  file.commit();
}

}  // namespace

std::unique_ptr<MatrixReader> open_npy(std::unique_ptr<ByteSource> source) {
  return std::make_unique<Reader>(std::move(source));
}

void write_npy(const std::string& path, const ForAnyValue<ConstDenseArray>& array,
               const WriteOptions& options, ParallelFor parallel_for) {
  std::visit([&](const auto& typed) { write_array(path, typed, options, parallel_for); }, array);
}

}  // namespace lacuna::detail::numpy
