#pragma once

// spmm and sddmm over windows, on CPU threads.

#include <lacuna/blas/detail/blocks/common.hpp>
#include <lacuna/detail/blocks/host_product.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Scalar>
class HostSpmmKernel {
  using Real = Accumulator<Scalar>;
  using Product = HostBlockProduct<Real>;
  using Lanes = RowLanes<Real>;
  static constexpr int height = host_window_rows;

 public:
  /// The features of one task. Their sums stay near the first-level cache.
  static constexpr int part_width = 256;
  static constexpr std::int64_t room_numbers = part_width * height;

  HostSpmmKernel(const SpmmBlocks<Scalar>& blocks, Real* room)
      : blocks_(blocks), sums_(reinterpret_cast<Lanes*>(room)) {
    std::fill_n(ones_, height, Real{1});
  }

  void run(int number) {
    const int parts = divide_up(blocks_.width, part_width);
    task_ = blocks_.task(number / parts);
    first_ = number % parts * part_width;
    width_ = min(blocks_.width - first_, +part_width);
    walk(false);
    if (!Product::are_finite(sums_, width_)) walk(true);
    finish();
  }

  template <class Exec>
  static void launch(const Exec& exec, const char* label, const SpmmBlocks<Scalar>& blocks) {
    run_host_tasks<HostSpmmKernel>(
        exec, label, blocks, blocks.tasks() * divide_up(blocks.width, part_width), room_numbers);
    join_window_sums(exec, label, blocks);
  }

 private:
  void walk(bool by_entry) {
    const Scalar* const values = blocks_.values + task_.head * blocks_.set_stride;
    const Scalar* const x = blocks_.x.at(task_.place(0)) + first_;
    BlockEntries entries(blocks_, task_.number);
    std::memset(sums_, 0, padded(width_) * sizeof(Lanes));
    const int end = task_.piece.first_block + task_.piece.blocks;
    for (int block = task_.piece.first_block; block < end; ++block) {
      const std::uint32_t* const masks = blocks_.windows.masks_of(block);
      if (BlockEntries::is_empty(masks)) continue;
      entries.read(masks, values, weights_);
      entries.pass(masks);
      entries.expect(values);
      for (int f = 0; f < width_; f += host_panel) {
        const int width = min(width_ - f, +host_panel);
        Product::gather_block(&gathered_, x + f, blocks_.x.row.stride,
                              blocks_.windows.columns_of(block), width, block + 1 < end);
        by_entry ? Product::add_sums_by_entry(sums_ + f, ones_, weights_, &gathered_, width, masks)
                 : Product::add_sums(sums_ + f, ones_, weights_, &gathered_, padded(width));
      }
    }
  }

  void finish() const {
    const int* const rows = blocks_.windows.rows_of(task_.number);
    const Scaling<Real> scaling = blocks_.scaling;
    for (int row = 0; row < height && rows[row] >= 0; ++row) {
      if (task_.piece.slot >= 0) {
        Real* const to = blocks_.partial(task_.piece.slot, task_.set, row) + first_;
        for (int f = 0; f < width_; ++f) to[f] = sums_[f][row];
      } else {
        Scalar* const to = blocks_.y.at(task_.place(rows[row])) + first_;
        for (int f = 0; f < width_; ++f) scaling.update(to[f], sums_[f][row]);
      }
    }
  }

  static int padded(int width) {
    return divide_up(width, Product::width_unit) * Product::width_unit;
  }

  alignas(cache_line) Lanes weights_[block_columns];
  GatheredPanel<Real> gathered_ = {};
  Lanes ones_;
  const SpmmBlocks<Scalar>& blocks_;
  Lanes* sums_;
  BlockTask task_{};
  int first_ = 0;
  int width_ = 0;
};

template <class Scalar>
class HostSddmmKernel {
  using Real = Accumulator<Scalar>;
  using Product = HostBlockProduct<Real>;
  using Lanes = RowLanes<Real>;
  static constexpr int height = host_window_rows;

 public:
  /// A thread's buffers must stay in its cache.
  static constexpr int most_width = 2048;

  static std::int64_t room_numbers(int width) {
    return std::int64_t{divide_up(width, host_panel)} * host_panel * (height + block_columns);
  }

  HostSddmmKernel(const SddmmBlocks<Scalar>& blocks, Real* room)
      : blocks_(blocks),
        own_(reinterpret_cast<Lanes*>(room)),
        gathered_(reinterpret_cast<GatheredPanel<Real>*>(own_ + blocks.width)) {}

  void run(int number) {
    const BlockTask task = blocks_.task(number);
    const int width = blocks_.width;
    const int* const rows = blocks_.windows.rows_of(task.number);
    for (int row = 0; row < height; ++row) {
      // Spare rows repeat the first, under empty masks.
      const Scalar* const left = blocks_.left.at(task.place(rows[rows[row] < 0 ? 0 : row]));
      for (int f = 0; f < width; ++f) own_[f][row] = static_cast<Real>(left[f]);
    }
    Scalar* const values = blocks_.values + task.head * blocks_.set_stride;
    const Scaling<Real> scaling = blocks_.scaling;
    BlockEntries entries(blocks_, task.number);
    const int end = task.piece.first_block + task.piece.blocks;
    for (int block = task.piece.first_block; block < end; ++block) {
      const std::uint32_t* const masks = blocks_.windows.masks_of(block);
      if (BlockEntries::is_empty(masks)) continue;
      entries.expect(values);
      Product::gather_block(gathered_, blocks_.right.at(task.place(0)), blocks_.right.row.stride,
                            blocks_.windows.columns_of(block), width, block + 1 < end);
      Product::find_dots(dots_, own_, gathered_, width);
      if (scaling.reads_old()) entries.read(masks, values, old_);
      Scalar results[block_columns][height];
      for (int column = 0; column < block_columns; ++column) {
        LACUNA_IMPL_SIMD
        for (int row = 0; row < height; ++row)
          results[column][row] = scaling(dots_[column][row], old_[column][row]);
      }
      entries.for_each(masks, values,
                       [&](int column, int row, Scalar& value) { value = results[column][row]; });
      entries.pass(masks);
    }
  }

  template <class Exec>
  static void launch(const Exec& exec, const char* label, const SddmmBlocks<Scalar>& blocks) {
    run_host_tasks<HostSddmmKernel>(exec, label, blocks, blocks.tasks(),
                                    room_numbers(blocks.width));
  }

 private:
  alignas(cache_line) Lanes dots_[block_columns];
  Lanes old_[block_columns] = {};
  const SddmmBlocks<Scalar>& blocks_;
  Lanes* own_;
  GatheredPanel<Real>* gathered_;
};

template <class Exec, class Scalar, bool IsSpmm>
ProductKernelsOf<Exec, Scalar, IsSpmm> host_product_kernels(const Exec& exec, int width) {
  ProductKernelsOf<Exec, Scalar, IsSpmm> kernels;
  // Measured. Long vectors spread the cost of unpacking a block, and overflow the first cache when
  // they are gathered entry by entry.
  const std::size_t bytes = width * sizeof(Scalar);
  const double column_cost = bytes >= 1024 ? 9 : bytes >= 512 ? 12 : 16;
  kernels.rule = {host_window_rows, column_cost * (vector_bytes == 64 ? 1 : 1.25), 256, 128, true};
  if constexpr (IsSpmm) {
    using Kernel = HostSpmmKernel<Scalar>;
    kernels.launch = Kernel::template launch<Exec>;
    kernels.room_numbers = exec.concurrency() * Kernel::room_numbers;
    kernels.parts = divide_up(width, Kernel::part_width);
  } else {
    using Kernel = HostSddmmKernel<Scalar>;
    if (width <= Kernel::most_width) kernels.launch = Kernel::template launch<Exec>;
    kernels.room_numbers = exec.concurrency() * Kernel::room_numbers(width);
  }
  return kernels;
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
