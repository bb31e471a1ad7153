#pragma once

namespace lacuna {

/// A setting of gather_nd and scatter_nd: the first `count` axes of the tensor and of the indices
/// are paired, and each tuple indexes its own member.
class BatchDims {
 public:
  BatchDims() = default;
  explicit BatchDims(int count) : count_(count) {}

  int count() const { return count_; }

 private:
  int count_ = 0;
};

}  // namespace lacuna
