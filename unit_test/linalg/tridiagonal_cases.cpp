#include "linalg/tridiagonal_cases.hpp"

#include <algorithm>
#include <complex>
#include <limits>

namespace lacuna::test::tridiagonal {
namespace {

/// A batch as a tensor of rank 3, in which some axes may be left with extent 1.
struct Arrangement {
  Arrangement(const Batch& batch, const Form& form, bool one_outer, bool one_inner)
      : rows(batch.front().rows()),
        outer(one_outer ? 1 : size_of(batch) / form.inner),
        inner(one_inner ? 1 : form.inner),
        along(form.along) {}

  Indices shape() const {
    Indices extents{outer, inner};
    extents.insert(extents.begin() + along, rows);
    return extents;
  }

  std::int64_t position(std::int64_t o, std::int64_t i, std::int64_t row) const {
    if (along == 0) return (row * outer + o) * inner + i;
    return along == 1 ? (o * rows + row) * inner + i : (o * inner + i) * rows + row;
  }

  std::int64_t rows;
  std::int64_t outer;
  std::int64_t inner;
  int along;
};

Tensor tensor_of(const Batch& batch, const Form& form, Values Tridiagonal::*array) {
  const bool is_diagonal = array != &Tridiagonal::b;
  const Arrangement at(batch, form, is_diagonal && form.shares_outer,
                       is_diagonal && form.shares_inner);
  Tensor tensor = poisoned_tensor(at.shape());
  for (std::int64_t o = 0; o < at.outer; ++o) {
    for (std::int64_t i = 0; i < at.inner; ++i) {
      const Values& values = batch[o * form.inner + i].*array;
      for (std::int64_t row = 0; row < at.rows; ++row) {
        tensor.elements[at.position(o, i, row)] = values[row];
      }
    }
  }
  return tensor;
}

Call call_of(const Batch& batch, const Form& form) {
  return {form, tensor_of(batch, form, &Tridiagonal::lower),
          tensor_of(batch, form, &Tridiagonal::main), tensor_of(batch, form, &Tridiagonal::upper),
          tensor_of(batch, form, &Tridiagonal::b)};
}

std::vector<Values> vectors_of(const Batch& batch, const Form& form, const Values& elements) {
  const Arrangement at(batch, form, false, false);
  std::vector<Values> vectors(batch.size(), Values(at.rows));
  for (std::int64_t member = 0; member < size_of(batch); ++member) {
    for (std::int64_t row = 0; row < at.rows; ++row) {
      vectors[member][row] = elements[at.position(member / at.inner, member % at.inner, row)];
    }
  }
  return vectors;
}

}  // namespace

double Operators::epsilon() const {
  return is_single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

Tridiagonal Operators::rounded(Tridiagonal a) const {
  for (Values* array : {&a.lower, &a.main, &a.upper, &a.b}) {
    if (is_single) {
      const auto single = reference::converted<std::complex<float>>(*array);
      array->assign(single.begin(), single.end());
    }
    for (Value& value : *array) value.imag(is_complex ? value.imag() : 0);
  }
  return a;
}

std::vector<Solution> Operators::solve(const Batch& batch, const Form& form) const {
  const Outcome outcome = run_solve(call_of(batch, form));
  std::vector<Solution> solutions;
  for (Values& x : vectors_of(batch, form, outcome.output)) {
    solutions.push_back({std::move(x), outcome.statuses.at(solutions.size())});
  }
  return solutions;
}

std::vector<Values> Operators::multiply(const Batch& batch, const Form& form) const {
  return vectors_of(batch, form, run_multiply(call_of(batch, form)).output);
}

void WithOperators::SetUp() {
  if (Exec().concurrency() < GetParam().threads) GTEST_SKIP() << "needs more threads";
}

Indices WithOperators::affordable(Indices sizes) {
  const auto is_slow = [](std::int64_t rows) { return GetParam().threads > 1 && rows > 130; };
  sizes.erase(std::remove_if(sizes.begin(), sizes.end(), is_slow), sizes.end());
  return sizes;
}

Tridiagonal effective(const Batch& batch, const Form& form, std::int64_t member) {
  const std::int64_t inner = member % form.inner;
  Tridiagonal a = batch[(form.shares_outer ? 0 : member - inner) + (form.shares_inner ? 0 : inner)];
  a.b = batch[member].b;
  if (form.op == Op::transpose || form.op == Op::adjoint) a = reference::transposed(a);
  return form.op == Op::conjugate || form.op == Op::adjoint ? reference::conjugated(a) : a;
}

void expect_unchanged(const Values& actual, const Values& given) {
  const auto same = [](Value a, Value b) {
    return a == b || (std::isnan(a.real() + a.imag()) && std::isnan(b.real() + b.imag()));
  };
  EXPECT_TRUE(std::equal(actual.begin(), actual.end(), given.begin(), given.end(), same));
}

Solver reference_solver(const Operators& operators) {
  if (!operators.is_complex) {
    return operators.is_single ? reference::solve<float> : reference::solve<double>;
  }
  return operators.is_single ? reference::solve<std::complex<float>> : reference::solve<Value>;
}

void expect_accurate(const Operators& operators, const Batch& batch, const Form& form,
                     const Solver& peer) {
  const auto solutions = operators.solve(batch, form);
  for (std::int64_t member = 0; member < size_of(batch); ++member) {
    const Tridiagonal a = effective(batch, form, member);
    ASSERT_EQ(solutions[member].status, Status::ok) << "member " << member << ", rows " << a.rows();
    const double error = reference::backward_error(a, solutions[member].x);
    // A unit of rounding is half of epsilon.
    if (error <= 2 * operators.epsilon()) continue;
    const double peer_error = reference::backward_error(a, peer(a));
    ASSERT_LT(peer_error, 1e3 * operators.epsilon()) << "the peer failed, and so bounds nothing";
    ASSERT_LE(error, 10 * peer_error) << "member " << member << ", rows " << a.rows();
  }
}

void expect_accurate_on_every_kind(const Operators& operators, const Indices& sizes,
                                   const Solver& peer) {
  for (int number = 0; number <= static_cast<int>(Kind::growing_spikes); ++number) {
    SCOPED_TRACE(detail::concat("kind ", number));
    for (const std::int64_t rows : sizes) {
      const auto kind = static_cast<Kind>(number);
      // Its condition number is then past the precision.
      if (kind == Kind::laplacian && operators.is_single && rows > 4096) continue;
      const Batch batch = batch_of(operators, kind, rows, rows < 1000 ? 5 : 2);
      Form form;
      expect_accurate(operators, batch, form, peer);
      if (kind != Kind::dominant && kind != Kind::laplacian) continue;
      form.pivoting = Pivoting::none;
      expect_accurate(operators, batch, form, peer);
    }
  }
}

void for_forms(std::int64_t inner, const std::function<void(const Form&)>& check) {
  int turn = 0;
  for (int along = 0; along < 3; ++along) {
    for_layouts([&](Layout diagonals, Layout input, Layout output) {
      // Periods that share no factor, so that settings meet in many combinations.
      ++turn;
      Form form{along, inner, diagonals, input, output};
      form.shares_outer = turn % 7 == 1 || turn % 7 > 4;
      form.shares_inner = turn % 7 == 3 || turn % 7 > 4;
      form.in_place = turn % 3 == 0;
      form.op = static_cast<Op>(turn % 5 % 4);
      form.pivoting = turn % 11 < 4 ? Pivoting::none : Pivoting::partial;
      SCOPED_TRACE(detail::concat("form ", turn));
      check(form);
    });
  }
}

}  // namespace lacuna::test::tridiagonal
