#include "nn/conv_samples.hpp"

#include "support/dice.hpp"

#include <lacuna/detail/base/message.hpp>

#include <algorithm>

namespace lacuna::test {
namespace {

using reference::ConvAxis;

#ifdef LACUNA_FULL_TESTS
constexpr int rounds = 4;
#else
constexpr int rounds = 1;
#endif

enum class Margin { none, same, centred, uneven };

ConvSample padded(ConvSample sample, Margin margin, Dice& dice) {
  sample.is_same = margin == Margin::same;
  for (ConvAxis* axis : {&sample.rows, &sample.cols}) {
    const auto span = static_cast<int>(axis->span());
    if (margin == Margin::same) *axis = axis->padded_same();
    if (margin == Margin::centred) axis->before = axis->after = span / 2;
    if (margin == Margin::uneven) {
      axis->before = dice.between(0, span + 1);
      axis->after = dice.between(0, span + 1);
    }
    axis->extent = std::max<std::int64_t>(axis->extent, span - axis->before - axis->after);
  }
  return sample;
}

/// Small planes in many channels, tall ones, wide ones in whole packs, or wide ones with a rest.
void choose_extents(ConvSample& sample, int kind, Dice& dice) {
  sample.batch = dice.between(1, 3);
  if (kind == 0) {
    sample.channels = dice.among({8, 17, 32, 48, 67});
    sample.rows.extent = dice.among({1, 2, 7, 8, 14});
    sample.cols.extent = dice.among({1, 3, 7, 9, 14});
  } else if (kind == 1) {
    sample.channels = dice.among({2, 3, 9});
    sample.rows.extent = dice.among({29, 64, 65, 131});
    sample.cols.extent = dice.between(4, 13);
  } else if (kind == 2) {
    sample.channels = dice.among({1, 3, 16});
    sample.rows.extent = dice.between(6, 17);
    sample.cols.extent = dice.among({48, 56, 64});
  } else {
    sample.batch = dice.among({1, 9});
    sample.channels = sample.batch > 1 ? 1 : 9;
    sample.multiplier = dice.among({1, 1, 2});
    sample.rows.extent = dice.between(13, 20);
    sample.cols.extent = dice.among({113, 130, 159});
  }
}

ConvSample general_sample(int number, Dice& dice) {
  ConvSample sample;
  sample.channels_first = number % 2 == 1;
  sample.batch = dice.among({1, 2, 2, 17});
  sample.channels = sample.batch > 2 ? 2 : dice.among({1, 3, 8, 19});
  sample.multiplier = dice.among({1, 1, 2, 3});
  // A third are square at stride 1, which strips serve at any dilation.
  const int square = number % 3 == 0 ? dice.among({3, 3, 5, 7}) : 0;
  for (ConvAxis* axis : {&sample.rows, &sample.cols}) {
    axis->extent = dice.between(1, 26);
    axis->taps = square > 0 ? square : dice.between(1, 8);
    axis->stride = square > 0 ? 1 : dice.between(1, 4);
    axis->dilation = dice.among({1, 1, 2, 3});
  }
  return padded(sample, static_cast<Margin>(dice.between(0, 3)), dice);
}

}  // namespace

std::string ConvSample::to_string() const {
  const auto text = [](const ConvAxis& axis) {
    return detail::concat(axis.before, "+", axis.extent, "+", axis.after, " with ", axis.taps,
                          " taps, stride ", axis.stride, ", dilation ", axis.dilation);
  };
  return detail::concat(origin, batch, " images, ", channels, " x ", multiplier, " channels ",
                        channels_first ? "first" : "last", "; rows ", text(rows), "; columns ",
                        text(cols), is_same ? "; same" : "");
}

ConvSample square_conv(std::int64_t batch, std::int64_t channels, std::int64_t side, int taps,
                       int stride, bool channels_first) {
  const ConvAxis axis{side, taps, stride, 1, taps / 2, taps / 2};
  return {{batch, channels, 1, axis, axis, channels_first}};
}

std::vector<ConvSample> tuned_samples() {
  Dice dice(1);
  std::vector<ConvSample> samples;
  for (int number = 0; number < rounds * 12 * 4; ++number) {
    const int kind = number / 12 % 4;
    for (const Margin margin :
         {Margin::centred, static_cast<Margin>(dice.among({0, 1, 1, 3, 3}))}) {
      ConvSample sample =
          square_conv(1, 1, 1, 3 + 2 * (number % 3), 1 + number / 3 % 2, number / 6 % 2 == 1);
      sample.rows.before = sample.rows.after = sample.cols.before = sample.cols.after = 0;
      choose_extents(sample, kind, dice);
      samples.push_back(padded(sample, margin, dice));
    }
  }
  for (const bool channels_first : {false, true}) {
    for (const std::int64_t side : {3, 12, 37}) {
      samples.push_back(square_conv(2, side == 12 ? 8 : 5, side, 9, 1, channels_first));
    }
    samples.push_back(square_conv(1, 3, 17, 9, 1, channels_first));
    samples.back().cols.extent = 259;
  }
  return samples;
}

std::vector<ConvSample> general_samples() {
  Dice dice(2);
  std::vector<ConvSample> samples(rounds * 96);
  int number = 0;
  for (ConvSample& sample : samples) sample = general_sample(number++, dice);
  for (Dice& own : seeded_dice()) {
    samples.push_back(general_sample(own.between(0, 5), own));
    samples.back().origin = own.name() + ": ";
  }
  return samples;
}

std::vector<ConvSample> extreme_samples() {
  const ConvAxis plain{5, 3, 1, 1, 1, 1};
  const std::vector<Conv> convs = {
      {0, 3, 1, plain, plain},
      {2, 0, 1, plain, plain},
      {2, 3, 0, plain, plain},
      {2, 3, 1, {0, 3, 1, 1, 2, 2}, plain},
      {2, 3, 2, plain, {2, 3}},
      {2, 3, 1, {1, 3, 2}, {1, 3, 2}},
      {2, 5, 1, {1, 7, 1, 1, 3, 3}, {1, 7, 1, 1, 3, 3}},
      {1, 9, 1, {2, 3, 2, 1, 40, 37}, {3, 3, 2, 1, 21, 30}},
      {1, 9, 1, {2, 5, 1, 1, 40, 37}, {3, 5, 1, 1, 21, 30}},
      {1, 2, 1, {30, 25, 1, 1, 2, 2}, {28, 23, 2, 1, 1, 0}},
      {1, 9, 1, {9, 3, 1, 50, 50, 50}, {60, 3, 1, 50, 50, 50}},
      {1, 2, 2, {40, 2, 9}, {50, 11, 13}},
      {1, 2, 1, {9, 2, 2000000000}, {9, 2, 2000000000}},
      {1, 1, 1, {1, 1}, {5000, 5, 1, 1, 2, 2}},
      {1, 1, 1, {5000, 3, 2, 1, 1, 1}, {1, 3, 2, 1, 1, 1}},
      {1, 1, 1, {16, 7, 1, 1, 3, 3}, {2500, 7, 1, 1, 3, 3}},
      {1, 1, 70, plain, plain},
      {1, 1100, 1, {3, 7, 1, 1, 3, 3}, {3, 7, 1, 1, 3, 3}},
      {70, 3, 1, plain, plain},
      {1, 17, 1, {70, 3, 1, 1, 1, 1}, {31, 3, 1, 1, 1, 1}},
      {1, 19, 1, {17, 3, 2, 1, 1, 1}, {301, 3, 2, 1, 0, 1}},
      {2, 9, 2, {20, 3, 1, 1, 1, 1}, {19, 3, 1, 1, 1, 1}},
      {1, 16, 1, {16, 9, 1, 1, 4, 4}, {16, 9, 1, 1, 4, 4}},
      {1, 16, 1, {21, 6, 2, 1, 3, 2}, {20, 2, 3}},
  };
  std::vector<ConvSample> samples;
  for (Conv conv : convs) {
    for (const bool first : {false, true}) {
      conv.channels_first = first;
      samples.push_back({conv});
    }
  }
  return samples;
}

}  // namespace lacuna::test
