#pragma once

// Gradients against central differences, which share no formula with the library.

#include "reference/matrix.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <numeric>

namespace lacuna::test {

/// `output()` computes its result from `argument`, and `gradient` came from `doutput`.
inline void expect_gradient(reference::Values& argument, const reference::Values& gradient,
                            const std::function<reference::Values()>& output,
                            const reference::Values& doutput) {
  constexpr double step = 0x1p-17;
  ASSERT_EQ(argument.size(), gradient.size());
  for (std::size_t i = 0; i < argument.size(); ++i) {
    const reference::Value kept = argument[i];
    const auto loss_at = [&](double change) {
      argument[i] = kept + change;
      const reference::Values y = output();
      return std::inner_product(y.begin(), y.end(), doutput.begin(), reference::Value{}).real();
    };
    const double slope = (loss_at(step) - loss_at(-step)) / (2 * step);
    argument[i] = kept;
    ASSERT_NEAR(gradient[i].real(), slope, 1e-8) << i;
  }
}

}  // namespace lacuna::test
