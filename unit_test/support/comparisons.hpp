#pragma once

// Assertions on host data. They are not templates, so that typed tests stay cheap to compile.

#include "support/samples.hpp"

#include <cstdint>
#include <functional>
#include <string>

namespace lacuna::test {

void expect_indices(const Indices& actual, const Indices& expected, const char* name = "indices");

/// NaN equals NaN, and -0 equals 0.
void expect_values(const Values& actual, const Values& expected);
/// Each within 1e-4 of its own size, which is what a sum of any length must be in `float`.
void expect_long_sums(const Values& actual, const Values& expected);
void expect_equal(const Csr& actual, const Csr& expected);
void expect_equal(const Coo& actual, const Coo& expected);

/// What a pattern says of itself. Operators trust it, so it must never claim too much.
struct Claims {
  bool sorted;
  bool canonical;
  std::int64_t longest_row;
};

void expect_true_of(const Csr& matrix, const Claims& claims);

/// The type and the message of the error that `call` throws.
std::string outcome_of(const std::function<void()>& call);

/// `beginning` is the error's type and the start of its message: `ShapeError: lacuna::scale: b`, or
/// with the position, `IndexError at 3: lacuna::to_csr:`.
void expect_refusal(const std::string& beginning, const std::function<void()>& call);

}  // namespace lacuna::test
