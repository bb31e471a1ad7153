#pragma once

namespace lacuna::detail {

/// The scalar type of a transposition that moves no values.
enum class NoValue : char {};

/// Where a transposition writes. With values `order` is null; with NoValue `values` is, and `order`
/// may be.
template <class Scalar, class Ordinal, class Offset>
struct TransposedArrays {
  Offset* offsets;
  Ordinal* columns;
  Offset* order;
  Scalar* values;
};

}  // namespace lacuna::detail
