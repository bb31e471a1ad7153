#pragma once

// The answers that make_answers.py took from other libraries.
//
// A case starts with `case OPERATOR LIBRARY`. Each array is a line: its name, rank, extents and
// elements, with a comma between the parts of a complex one. A sparse matrix `a` is the arrays
// `a.shape`, `a.indices` and `a.values`.

#include "support/tensors.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace lacuna::test::oracle {

using Complex = Kokkos::complex<double>;
using Real = DeviceTensor<double>;
using Index = DeviceTensor<std::int64_t>;

struct Case {
  bool has(const std::string& name) const { return arrays.count(name) > 0; }

  /// These throw std::out_of_range if the case has no such array.
  const Tensor& tensor(const std::string& name) const;
  IndexTensor integers(const std::string& name) const;
  int integer(const std::string& name) const {
    return static_cast<int>(tensor(name).elements.at(0).real());
  }
  Complex number(const std::string& name) const;
  Coo coo(const std::string& name) const;
  Csr csr(const std::string& name) const;

  /// Poison, in the shape of an answer.
  Tensor room_for(const std::string& name) const { return poisoned_tensor(tensor(name).shape); }

  /// The answer, to rounding; a pattern exactly.
  void expect(const std::string& name, const Values& actual) const;
  void expect(const std::string& name, const Csr& actual) const;

  std::map<std::string, Tensor> arrays;
};

/// Within 10^-12 of the largest expected value.
void expect_close(const Values& actual, const Values& expected, const std::string& name);

/// Fails the test if there is none.
void for_each_case(const std::string& op, const std::function<void(const Case&)>& check);

}  // namespace lacuna::test::oracle
