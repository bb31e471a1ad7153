#include "exact_values.hpp"

#include <lacuna/io/detail/matrix_writer.hpp>

#include <algorithm>

namespace lacuna::cli {

InputFile joined(detail::MatrixReader& a, detail::MatrixReader& b) {
  auto entries = detail::read_integers(a, on_threads);
  const auto more = detail::read_integers(b, on_threads);
  entries.insert(entries.end(), more.begin(), more.end());
  detail::FileHeader header = a.header();
  header.path += " + " + b.header().path;
  header.size_line = 0;
  return detail::reader_of(header, std::move(entries));
}

InputFile without_stored_false(InputFile file, const std::string& output) {
  const detail::FileHeader& header = file->header();
  if (!header.element_type.is_boolean() ||
      detail::storage_for(output, header.storage) == Storage::dense) {
    return file;
  }
  auto entries = detail::read_integers(*file, on_threads);
  const auto is_false = [](const auto& entry) { return entry.value == 0; };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_false), entries.end());
  return detail::reader_of(header, std::move(entries));
}

void write_empty(const std::string& path, const detail::Extents& extents, Field field,
                 const WriteOptions& options) {
  const auto write_as = [&](auto value) {
    const detail::ConstDenseArray<decltype(value)> array{
        {&value, extents, detail::packed_strides(extents, detail::Order::row_major)}};
    detail::write_dense(path, array, options, detail::run_in_sequence);
  };
  if (field == Field::complex) return write_as(std::complex<double>());
  field == Field::real ? write_as(0.0) : write_as(std::int64_t{0});
}

bool copy_if_empty(detail::MatrixReader& file, const std::string& output,
                   const detail::Extents& extents, const WriteOptions& options) {
  const detail::FileHeader& header = file.header();
  if (header.storage != Storage::dense || header.max_entries > 0 ||
      detail::storage_for(output, Storage::dense) != Storage::dense) {
    return false;
  }
  // Nothing may follow the header.
  file.read(detail::EntrySink<std::complex<double>>([](std::int64_t, const auto&) {}), on_threads);
  write_empty(output, extents, header.field, options);
  return true;
}

}  // namespace lacuna::cli
