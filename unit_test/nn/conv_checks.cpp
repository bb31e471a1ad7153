#include "nn/conv_checks.hpp"

#include "support/tool_events.hpp"

#include <cmath>
#include <limits>
#include <set>

namespace lacuna::test {
namespace {

constexpr Pass every_pass[] = {Pass::forward, Pass::input_grad, Pass::filter_grad};

Tensor integers(const Indices& shape, unsigned seed) {
  return {shape, random_integers(reference::product(shape), seed)};
}

ConvCall call_on_integers(const ConvSample& conv, Layout layout = Layout::right) {
  return {conv,
          Pass::forward,
          real_parts(integers(conv.x_shape(), 1)),
          real_parts(integers(conv.filter_shape(), 2)),
          real_parts(integers(conv.y_shape(), 3)),
          layout,
          layout,
          layout};
}

ConvCall call_on_reals(const ConvSubject& subject, const ConvSample& conv) {
  ConvCall call = call_on_integers(conv);
  unsigned seed = 0;
  for (Tensor* tensor : {&call.x, &call.filter, &call.y}) {
    tensor->elements = random_reals(size_of(tensor->elements), 1, ++seed);
    *tensor = subject.rounded(*tensor);
  }
  return call;
}

Tensor& written_by(ConvCall& call, Pass pass) {
  if (pass == Pass::forward) return call.y;
  return pass == Pass::input_grad ? call.x : call.filter;
}

Values run(const ConvSubject& subject, ConvCall call, Pass pass) {
  call.pass = pass;
  Tensor& output = written_by(call, pass);
  output = poisoned_tensor(output.shape);
  return subject.run(call);
}

Tensor expected_of(const ConvCall& call, Pass pass) {
  if (pass == Pass::forward) return reference::depthwise_conv2d(call.conv, call.x, call.filter);
  if (pass == Pass::input_grad)
    return reference::depthwise_input_grad(call.conv, call.filter, call.y);
  return reference::depthwise_filter_grad(call.conv, call.x, call.y);
}

void check_pass(const ConvSubject& subject, const ConvCall& call, Pass pass) {
  SCOPED_TRACE(detail::concat("pass ", static_cast<int>(pass), ", layout ",
                              static_cast<int>(call.x_layout), ": ", call.conv.to_string()));
  expect_values(run(subject, call, pass), subject.rounded(expected_of(call, pass)).elements);
}

void check_passes(const ConvSubject& subject, const ConvCall& call) {
  for (const Pass pass : every_pass) check_pass(subject, call, pass);
}

/// Each in row-major order, and in one of the others.
void check_samples(const ConvSubject& subject, const std::vector<ConvSample>& samples) {
  const Layout others[] = {Layout::left, Layout::padded, Layout::left, Layout::scattered,
                           Layout::padded};
  std::size_t turn = 0;
  for (const ConvSample& sample : samples) {
    check_passes(subject, call_on_integers(sample));
    check_passes(subject, call_on_integers(sample, others[turn++ % std::size(others)]));
  }
}

long double dot(const Values& a, const Values& b) {
  long double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    sum += static_cast<long double>(a[i].real()) * b[i].real();
  return sum;
}

/// The 2-norm of the products that `dot` adds. Rounding errors are independent, and grow like it.
double spread(const Values& a, const Values& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::norm(a[i]) * std::norm(b[i]);
  return std::sqrt(sum);
}

}  // namespace

void check_tuned_samples(const ConvSubject& subject) {
  const std::vector<ConvSample> samples = tuned_samples();
  check_samples(subject, samples);

  // A team has no registers for 9 x 9 taps in double.
  const bool has_nine = !subject.has_teams || subject.sum_roundoff > 0x1p-30;
  std::set<std::string> reached;
  for (const ConvSample& sample : samples) {
    if (sample.multiplier > 1 || (sample.rows.taps == 9 && !has_nine)) continue;
    const ConvCall call = call_on_integers(sample);
    for (const Pass pass : every_pass) {
      const std::string label = events_of([&] { run(subject, call, pass); }).kernels.at(0);
      const std::string kernel = label.substr(label.rfind(':') + 1);
      EXPECT_NE(kernel, "general") << sample.to_string();
      reached.insert(detail::concat(static_cast<int>(pass), sample.rows.taps, sample.rows.stride,
                                    kernel == "staged_strips"
                                        ? kernel
                                        : kernel + (sample.channels_first ? " first" : " last")));
    }
  }
  EXPECT_EQ(reached.size(), 3U * (3 * 2 + unsigned{has_nine}) * (subject.has_teams ? 3 : 2));
}

void check_general_samples(const ConvSubject& subject) {
  check_samples(subject, general_samples());
}

void check_extreme_samples(const ConvSubject& subject) {
  check_samples(subject, extreme_samples());
}

void check_mixed_layouts(const ConvSubject& subject) {
  for (const bool first : {false, true}) {
    ConvSample conv = square_conv(9, 10, 9, 3, first ? 1 : 2, first);
    for (conv.multiplier = 1; conv.multiplier <= 2; ++conv.multiplier) {
      ConvCall call = call_on_integers(conv);
      for_layouts([&](Layout x, Layout y, Layout filter) {
        call.x_layout = x;
        call.y_layout = y;
        call.filter_layout = filter;
        check_passes(subject, call);
      });
    }
  }
}

void check_large_tensors(const ConvSubject& subject) {
  check_passes(subject, call_on_integers(square_conv(16, 36, 68, 3, 1, false)));
  check_passes(subject, call_on_integers(square_conv(100, 70, 7, 3, 1, true)));
#ifdef LACUNA_FULL_TESTS
  for (const bool first : {false, true}) {
    check_passes(subject, call_on_integers(square_conv(9, 100, 72, 5, 1, first)));
    check_passes(subject, call_on_integers(square_conv(9, 100, 72, 7, 2, first)));
  }
#endif
  // Column-major, with more images than a CPU takes together, in planes of several tiles.
  for (const std::int64_t batch : {19, 41}) {
    check_passes(subject, call_on_integers(square_conv(batch, 3, 50, 3, 1, true), Layout::left));
  }
}

void check_adjoint_identities(const ConvSubject& subject) {
  std::vector<ConvSample> samples = tuned_samples();
  for (const ConvSample& sample : general_samples()) samples.push_back(sample);
  for (const ConvSample& sample : samples) {
    SCOPED_TRACE(sample.to_string());
    ConvCall call = call_on_reals(subject, sample);
    const Values y = run(subject, call, Pass::forward);
    for (const Pass pass : {Pass::input_grad, Pass::filter_grad}) {
      const Values& argument = written_by(call, pass).elements;
      const Values gradient = run(subject, call, pass);
      const double roundoff = 4 * subject.result_roundoff + 32 * subject.sum_roundoff;
      EXPECT_LE(std::fabs(dot(y, call.y.elements) - dot(argument, gradient)),
                roundoff * (spread(y, call.y.elements) + spread(argument, gradient)));
    }
  }
}

void check_special_values(const ConvSubject& subject) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<ConvSample> samples;
  for (int number = 0; number < 24; ++number) {
    ConvSample sample = square_conv(2, 9, number / 12 == 0 ? 10 : 42, 3 + number % 3,
                                    1 + number / 3 % 2, number / 6 % 2 == 1);
    // Nothing reads the last row and column at stride 2, and only the last taps do at stride 1.
    sample.rows.before = sample.rows.after = sample.cols.before = sample.cols.after = 0;
    samples.push_back(sample);
  }
  samples.push_back(square_conv(2, 9, 6, 3, 1, false));
  samples.push_back(square_conv(2, 9, 6, 4, 2, true));
  for (const ConvSample& sample : samples) {
    ConvCall call = call_on_integers(sample);
    call.x.elements.front() = -infinity;
    call.x.elements.back() = std::nan("");
    check_passes(subject, call);

    call = call_on_integers(sample);
    call.y.elements.front() = std::nan("");
    call.y.elements.back() = infinity;
    check_passes(subject, call);

    call = call_on_integers(sample);
    call.filter.elements.front() = infinity;
    check_pass(subject, call, Pass::forward);
    call.filter.elements.back() = std::nan("");
    check_pass(subject, call, Pass::input_grad);
  }
  // Each kernel has its own way to keep such a tap from the padding.
  for (const auto& all : {tuned_samples(), general_samples()}) {
    for (const ConvSample& sample : all) {
      ConvCall call = call_on_integers(sample);
      call.filter.elements.front() = infinity;
      call.filter.elements.back() = std::nan("");
      check_pass(subject, call, Pass::input_grad);
    }
  }
  // Every tap of a filter with several outputs for each channel, in turn.
  ConvSample sample = square_conv(2, 2, 9, 3, 2, false);
  sample.multiplier = 2;
  for (std::int64_t tap = 0; tap < reference::product(sample.filter_shape()); ++tap) {
    ConvCall call = call_on_integers(sample, Layout::padded);
    call.filter.elements[tap] = -infinity;
    check_pass(subject, call, Pass::input_grad);
  }
}

void check_long_sums(const ConvSubject& subject) {
  const auto check = [&](std::int64_t batch, std::int64_t width, std::int64_t taps,
                         std::int64_t multiplier, Pass pass) {
    ConvSample conv = square_conv(batch, 1, 1, 1, 1, false);
    conv.cols.extent = width;
    conv.cols.taps = taps;
    conv.multiplier = multiplier;
    SCOPED_TRACE(conv.to_string());
    const auto all = [](const Indices& shape, float value) {
      return Tensor{shape, Values(reference::product(shape), value)};
    };
    ConvCall call{conv,
                  pass,
                  all(conv.x_shape(), 0.99F),
                  all(conv.filter_shape(), 0.3F),
                  all(conv.y_shape(), 1),
                  Layout::right,
                  Layout::right,
                  Layout::right};
    // A running sum loses every term after this one.
    call.x.elements.front() = 0x1p24;
    expect_long_sums(run(subject, call, pass), expected_of(call, pass).elements);
  };
  check(1, 100001, 100000, 1, Pass::forward);
  check(2, 1, 1, 100000, Pass::input_grad);
  check(1, 100000, 600, 1, Pass::filter_grad);
}

void check_same_bits(const ConvSubject& subject) {
  for (const ConvSample& sample :
       {square_conv(5, 33, 30, 3, 1, false), square_conv(5, 33, 7, 5, 1, true),
        square_conv(5, 3, 48, 3, 2, true), square_conv(5, 3, 30, 4, 1, false)}) {
    const ConvCall call = call_on_reals(subject, sample);
    for (const Pass pass : every_pass) {
      const Values first = run(subject, call, pass);
      for (int again = 0; again < 5; ++again) expect_values(run(subject, call, pass), first);
    }
  }
}

}  // namespace lacuna::test
