#include "support/dice.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace lacuna::test {

int Dice::size(int most) {
  int bits = 0;
  while (most >> (bits + 1) > 0) ++bits;
  const int power = 1 << between(0, bits);
  return std::clamp(flip() ? power + between(-1, 1) : between(power, 2 * power - 1), 1, most);
}

std::vector<Dice> seeded_dice() {
  const char* const setting = std::getenv("LACUNA_TEST_SEEDS");
  unsigned first = 0;
  unsigned last = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count is checked
  const int numbers = std::sscanf(setting ? setting : "1-4", "%u-%u", &first, &last);
  if (numbers == 1) last = first;
  if (numbers < 1 || last < first) {
    throw std::invalid_argument("LACUNA_TEST_SEEDS must be N or FIRST-LAST");
  }
  std::vector<Dice> all;
  for (std::uint64_t seed = first; seed <= last; ++seed) all.emplace_back(seed);
  return all;
}

void for_each_seed(const std::function<void(Dice&)>& check) {
  for (Dice& dice : seeded_dice()) {
    SCOPED_TRACE(dice.name());
    check(dice);
  }
}

std::vector<std::int64_t> random_row_lengths(Dice& dice, int rows, int pitch) {
  std::vector<std::int64_t> lengths;
  int entries_left = 8 * pitch;
  while (static_cast<int>(lengths.size()) < rows) {
    const int longest = dice.among({0, 2, 9, 70, 3 * pitch});
    const int run = longest > 70 ? 1 : dice.size(rows);
    const bool is_even = dice.flip();
    int length = longest > 0 ? dice.size(longest) : 0;
    if (longest > 70 && dice.flip()) length = pitch * dice.between(1, 3) + dice.between(-2, 2);
    for (int row = 0; row < run; ++row) {
      if (!is_even && longest <= 70) length = dice.between(0, longest);
      lengths.push_back(std::min(length, entries_left));
      entries_left -= static_cast<int>(lengths.back());
    }
  }
  lengths.resize(rows);
  return lengths;
}

}  // namespace lacuna::test
