#include "solvers/systems.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

namespace lacuna::test::solvers {
namespace {

bool has_entry(Structure structure, int rows, int i, int j) {
  const int side = static_cast<int>(std::sqrt(rows)) + 1;
  const int distance = std::abs(i - j);
  switch (structure) {
    case Structure::full:
      return true;
    case Structure::grid:
      return distance <= 1 || distance == side;
    case Structure::arrow:
      return distance <= 1 || i < 3 || j == rows / 2;
    case Structure::scattered:
      return distance == 0 || j == (i + 1) % rows || j == (7 * i + 3) % rows ||
             i == (11 * j + 5) % rows;
    case Structure::chain:
      break;
  }
  return distance <= 1;
}

}  // namespace

double Solvers::epsilon() const {
  return is_single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

Value Solvers::rounded(Value value) const {
  // Through memory, since GCC 12 may drop a vectorised pair of conversions.
  const volatile auto real = static_cast<float>(value.real());
  return is_single ? Value(real) : is_complex ? value : value.real();
}

Peer Solvers::reference() const {
  return [*this](const Square& a, const Values& b) {
    return is_single    ? reference::solve<float>(a, b)
           : is_complex ? reference::solve<Value>(a, b)
                        : reference::solve<double>(a, b);
  };
}

std::vector<int> Solvers::affordable(std::vector<int> sizes) const {
  const auto is_slow = [&](int size) { return threads > 1 && size > 64; };
  sizes.erase(std::remove_if(sizes.begin(), sizes.end(), is_slow), sizes.end());
  return sizes;
}

void WithSolvers::SetUp() {
  if (Exec().concurrency() < GetParam().threads) GTEST_SKIP() << "too few threads for a team";
}

Value random_value(const Solvers& solvers, Dice& dice) {
  const auto part = [&] { return dice.between(-999999, 999999) / 1e6 + 1e-7; };
  return solvers.rounded({part(), part()});
}

Tensor random_sides(const Solvers& solvers, Dice& dice, const Indices& shape) {
  Tensor b{shape, Values(reference::product(shape))};
  for (Value& value : b.elements) value = random_value(solvers, dice);
  return b;
}

Square matrix_of(const Solvers& solvers, Dice& dice, int rows, Structure structure, Kind kind) {
  Square a(rows);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < rows; ++j) {
      if (has_entry(structure, rows, i, j)) a(i, j) = random_value(solvers, dice);
      if (kind == Kind::definite && j < i) a(j, i) = std::conj(a(i, j));
    }
  }
  const bool is_dominant = kind != Kind::random && kind != Kind::tiny_diagonal;
  const double range = solvers.is_single ? 1e6 : 1e30;
  std::vector<double> scales(rows);
  for (double& scale : scales) scale = std::pow(range, random_value(solvers, dice).real());
  Square result(rows);
  for (int i = 0; i < rows; ++i) {
    double others = 0;
    for (int j = 0; j < rows; ++j) others += j == i ? 0 : std::abs(a(i, j));
    if (is_dominant) a(i, i) = others + 0.1;
    if (kind == Kind::nearly_singular && rows > 1) {
      for (int j = 0; j < rows; ++j) a(i, j) = -std::abs(a(i, j));
      a(i, i) = others * (1 + 1000 * solvers.epsilon());
    }
    // The pairs beside the diagonal keep it regular.
    if (kind == Kind::tiny_diagonal && (i ^ 1) < rows) {
      a(i, i) *= 1e-12;
      a(i, i ^ 1) = others + 1;
    } else if (kind == Kind::tiny_diagonal) {
      a(i, i) = others + 1;
    }
    for (int j = 0; j < rows; ++j) {
      const double scale = kind == Kind::graded_rows      ? scales[i]
                           : kind == Kind::graded_columns ? scales[j]
                                                          : 1;
      result(kind == Kind::shifted_rows ? (i + 2) % rows : i, j) = solvers.rounded(scale * a(i, j));
    }
  }
  return result;
}

Call call_of(const Solvers& solvers, Dice& dice, int members, int rows, Structure structure,
             Kind kind, int sides) {
  Call call;
  for (int member = 0; member < members; ++member) {
    call.members.push_back(matrix_of(solvers, dice, rows, structure, kind));
  }
  call.b = random_sides(solvers, dice, {members, rows, sides});
  return call;
}

Csr csr_of(const std::vector<Square>& members, Form form) {
  const int rows = members.front().rows;
  const bool is_shared = form != Form::own;
  Csr csr;
  csr.shape = is_shared ? Shape(rows, rows) : Shape(size_of(members), rows, rows);
  csr.sets = is_shared ? static_cast<int>(members.size()) : 1;
  std::vector<bool> in_any(members.front().entries.size());
  for (const Square& a : members) {
    for (std::size_t k = 0; k < in_any.size(); ++k) in_any[k] = in_any[k] || a.entries[k] != 0.0;
  }
  for (const Square& a : members) {
    const bool writes_pattern = !is_shared || &a == members.data();
    for (int i = 0; i < rows; ++i) {
      for (int turn = 0; turn < rows; ++turn) {
        const int j = form == Form::shared_untidy ? rows - 1 - turn : turn;
        if (is_shared ? !in_any[i * rows + j] : a(i, j) == 0.0) continue;
        const int copies = form == Form::shared_untidy && (i + j) % 3 == 0 ? 2 : 1;
        csr.values.insert(csr.values.end(), copies, a(i, j) / static_cast<double>(copies));
        if (writes_pattern) csr.columns.insert(csr.columns.end(), copies, j);
      }
      if (writes_pattern) csr.offsets.push_back(csr.nnz());
    }
  }
  return csr;
}

Values line_of(const Values& elements, const Indices& shape, std::int64_t outer,
               std::int64_t inner) {
  Values line(shape[1]);
  for (std::int64_t row = 0; row < shape[1]; ++row) {
    line[row] = elements.at((outer * shape[1] + row) * shape[2] + inner);
  }
  return line;
}

void expect_accurate(const Solvers& solvers, const Square& a, const Values& b, const Values& x,
                     const Peer& peer) {
  const double error = reference::backward_error(a, b, x);
  // A unit of rounding is half of epsilon.
  if (error <= 2 * solvers.epsilon()) return;
  const double peer_error = reference::backward_error(a, b, peer(a, b));
  ASSERT_LT(peer_error, 1e3 * solvers.epsilon()) << "the peer failed, and so bounds nothing";
  EXPECT_LE(error, 10 * peer_error);
}

void expect_solved(const Solvers& solvers, const Call& call, const Peer& peer) {
  const Outcome outcome = solvers.run(call);
  for (std::int64_t member = 0; member < size_of(call.members); ++member) {
    SCOPED_TRACE(detail::concat("member ", member));
    ASSERT_EQ(outcome.statuses[member], Status::ok);
    const Square a = reference::applied(call.members[member], detail::transposes(call.op),
                                        detail::conjugates(call.op));
    for (std::int64_t side = 0; side < call.b.shape[2]; ++side) {
      expect_accurate(solvers, a, line_of(call.b.elements, call.b.shape, member, side),
                      line_of(outcome.x, call.b.shape, member, side), peer);
    }
  }
}

void expect_solved_on_every_kind(const Solvers& solvers, const std::vector<int>& sizes,
                                 const Peer& peer) {
  Dice dice(1);
  for (const int rows : solvers.affordable(sizes)) {
    for (const Structure structure : every_structure) {
      for (const Kind kind : every_kind) {
        // A long random chain is singular to working precision.
        if (kind == Kind::random && structure != Structure::full && rows > 20) continue;
        Call call =
            call_of(solvers, dice, rows > 200 ? 1 : dice.among({1, 3, 5}), rows, structure, kind);
        call.form = dice.among({Form::shared, Form::shared, Form::own, Form::dense_by_rows});
        call.method = dice.among({Method::solve, Method::factor_and_solve});
        call.op = dice.among({Op::none, Op::adjoint});
        SCOPED_TRACE(detail::concat(
            rows, " rows, structure ", static_cast<int>(structure), ", kind ",
            static_cast<int>(kind), ", form ", static_cast<int>(call.form), ", method ",
            static_cast<int>(call.method), ", op ", static_cast<int>(call.op)));
        expect_solved(solvers, call, peer);
      }
    }
  }
}

void expect_all_nan(const Values& x) {
  EXPECT_TRUE(
      std::all_of(x.begin(), x.end(), [](Value value) { return std::isnan(value.real()); }));
}

}  // namespace lacuna::test::solvers
