#include "support/comparisons.hpp"

#include <lacuna/error.hpp>

#include <gtest/gtest.h>

#include <cmath>

namespace lacuna::test {
namespace {

bool same(std::int64_t a, std::int64_t b) { return a == b; }
bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }
bool same(Value a, Value b) { return same(a.real(), b.real()) && same(a.imag(), b.imag()); }

template <class T>
void expect_same_elements(const std::vector<T>& actual, const std::vector<T>& expected,
                          const char* name) {
  ASSERT_EQ(actual.size(), expected.size()) << name;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!same(actual[i], expected[i])) {
      FAIL() << name << "[" << i << "] is " << actual[i] << " but should be " << expected[i];
    }
  }
}

}  // namespace

std::string outcome_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const ShapeError& error) {
    return detail::concat("ShapeError: ", error.what());
  } catch (const ArgumentError& error) {
    return detail::concat("ArgumentError: ", error.what());
  } catch (const OverflowError& error) {
    return detail::concat("OverflowError: ", error.what());
  } catch (const MemoryError& error) {
    return detail::concat("MemoryError: ", error.what());
  } catch (const IndexError& error) {
    return detail::concat("IndexError at ", error.position(), ": ", error.what());
  }
  return "no error";
}

void expect_indices(const Indices& actual, const Indices& expected, const char* name) {
  expect_same_elements(actual, expected, name);
}

void expect_values(const Values& actual, const Values& expected) {
  expect_same_elements(actual, expected, "values");
}

// Shapes are compared as text, since operator== ignores the rank.
void expect_long_sums(const Values& actual, const Values& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_LE(std::abs(actual[i] - expected[i]), 1e-4 * std::abs(expected[i]))
        << "sum " << i << " is " << actual[i] << ", not " << expected[i];
  }
}

void expect_equal(const Csr& actual, const Csr& expected) {
  EXPECT_EQ(actual.shape.to_string(), expected.shape.to_string());
  EXPECT_EQ(actual.sets, expected.sets);
  expect_indices(actual.offsets, expected.offsets, "offsets");
  expect_indices(actual.columns, expected.columns, "columns");
  expect_values(actual.values, expected.values);
}

void expect_equal(const Coo& actual, const Coo& expected) {
  EXPECT_EQ(actual.shape.to_string(), expected.shape.to_string());
  expect_indices(actual.rows, expected.rows, "rows");
  expect_indices(actual.columns, expected.columns, "columns");
  expect_values(actual.values, expected.values);
}

void expect_true_of(const Csr& matrix, const Claims& claims) {
  ASSERT_EQ(size_of(matrix.offsets), matrix.shape.stacked_rows() + 1);
  for (std::int64_t row = 0; row < matrix.shape.stacked_rows(); ++row) {
    const std::int64_t begin = matrix.offsets[row];
    const std::int64_t end = matrix.offsets[row + 1];
    ASSERT_TRUE(0 <= begin && begin <= end && end <= matrix.nnz()) << "row " << row;
    ASSERT_LE(end - begin, claims.longest_row) << "row " << row;
    for (std::int64_t k = begin + 1; k < end; ++k) {
      const std::int64_t step = matrix.columns[k] - matrix.columns[k - 1];
      if ((claims.sorted && step < 0) || (claims.canonical && step <= 0)) {
        FAIL() << "the pattern claims an order that entry " << k << " breaks";
      }
    }
  }
}

void expect_refusal(const std::string& beginning, const std::function<void()>& call) {
  const std::string outcome = outcome_of(call);
  EXPECT_EQ(outcome.substr(0, beginning.size()), beginning) << outcome;
}

}  // namespace lacuna::test
