#pragma once

namespace lacuna {

/// What a product or a solve does to a matrix first.
enum class Op { none, transpose, conjugate, adjoint };

namespace detail {

constexpr bool transposes(Op op) { return op == Op::transpose || op == Op::adjoint; }
constexpr bool conjugates(Op op) { return op == Op::conjugate || op == Op::adjoint; }

}  // namespace detail
}  // namespace lacuna
