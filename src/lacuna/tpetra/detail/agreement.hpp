#pragma once

// Turns one rank's error into every rank's, so that none is left waiting for a message.

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <Teuchos_Comm.hpp>
#include <Teuchos_CommHelpers.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <optional>
#include <string>

namespace lacuna::detail::distributed {

using Comm = Teuchos::Comm<int>;

/// A number that must be the same on all ranks, since it shapes their messages.
struct Term {
  const char* name = "";
  std::int64_t value = 0;
};
using Terms = std::array<Term, 3>;

/// An exception in a form that can be sent.
struct Fault {
  enum Kind { shape, argument, index, overflow, memory, other };

  /// From the exception that is being handled.
  static Fault current(const char* op) {
    try {
      throw;
    } catch (const ShapeError& error) {
      return {shape, error.what()};
    } catch (const ArgumentError& error) {
      return {argument, error.what()};
    } catch (const IndexError& error) {
      return {index, error.what(), error.position()};
    } catch (const OverflowError& error) {
      return {overflow, error.what()};
    } catch (const MemoryError& error) {
      return {memory, error.what()};
    } catch (const std::bad_alloc&) {
      return {memory, message(op, "out of host memory")};
    } catch (const std::exception& error) {
      return {other, message(op, error.what())};
    }
  }

  void broadcast(const Comm& comm, int root) {
    long long numbers[] = {kind, position, static_cast<long long>(text.size())};
    Teuchos::broadcast(comm, root, 3, numbers);
    kind = static_cast<Kind>(numbers[0]);
    position = numbers[1];
    text.resize(numbers[2]);
    Teuchos::broadcast(comm, root, static_cast<int>(text.size()), text.data());
  }

  [[noreturn]] void raise(int rank) const {
    const std::string what = concat(text, " (on rank ", rank, ")");
    if (kind == shape) throw ShapeError(what);
    if (kind == argument) throw ArgumentError(what);
    if (kind == index) throw IndexError(what, position);
    if (kind == overflow) throw OverflowError(what);
    if (kind == memory) throw MemoryError(what);
    throw Error(what);
  }

  Kind kind = other;
  std::string text;
  std::int64_t position = 0;
};

/// One all-reduce. Throws the lowest rank's fault on all, or a ShapeError if the terms differ.
inline void agree(const char* op, const Comm& comm, const std::optional<Fault>& fault,
                  const Terms& terms) {
  constexpr int count = 1 + 2 * std::tuple_size_v<Terms>;
  long long mine[count] = {fault ? comm.getRank() : comm.getSize()};
  for (std::size_t i = 0; i < terms.size(); ++i) {
    mine[1 + 2 * i] = terms[i].value;
    mine[2 + 2 * i] = -terms[i].value;
  }
  long long least[count];
  Teuchos::reduceAll<int, long long>(comm, Teuchos::REDUCE_MIN, count, mine, least);

  if (const int first = static_cast<int>(least[0]); first < comm.getSize()) {
    Fault shared = fault.value_or(Fault{});
    shared.broadcast(comm, first);
    shared.raise(first);
  }
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (least[1 + 2 * i] != -least[2 + 2 * i]) {
      throw ShapeError(message(op, terms[i].name, " is ", least[1 + 2 * i], " on one rank but ",
                               -least[2 + 2 * i], " on another"));
    }
  }
}

/// Runs `step`, which must not communicate. If it throws on any rank, this throws on all.
template <class Step>
void together(const char* op, const Comm& comm, const Terms& terms, const Step& step) {
  std::optional<Fault> fault;
  try {
    step();
  } catch (const std::exception&) {
    fault = Fault::current(op);
  }
  agree(op, comm, fault, terms);
}

}  // namespace lacuna::detail::distributed
