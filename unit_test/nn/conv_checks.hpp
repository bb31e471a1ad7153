#pragma once

// Checks of a convolution and its gradients that need not be compiled for each type.

#include "nn/conv_samples.hpp"
#include "support/tensors.hpp"

#include <lacuna/nn/channels.hpp>
#include <lacuna/nn/window.hpp>

#include <string>

namespace lacuna::test {

enum class Pass { forward, input_grad, filter_grad };

/// The tensors of a pass, of which it writes one, and the layouts that they are to have.
struct ConvCall {
  ConvSample conv;
  Pass pass;
  Tensor x;
  Tensor filter;
  Tensor y;
  Layout x_layout;
  Layout filter_layout;
  Layout y_layout;

  Channels channels() const { return conv.channels_first ? Channels::first : Channels::last; }
  Stride stride() const { return {conv.rows.stride, conv.cols.stride}; }
  Dilation dilation() const { return {conv.rows.dilation, conv.cols.dilation}; }
  Padding padding() const {
    if (conv.is_same) return Padding::same();
    return {conv.rows.before, conv.rows.after, conv.cols.before, conv.cols.after};
  }
};

/// One set of kernels for one type.
struct ConvSubject {
  /// The elements that the pass writes.
  Values (*run)(const ConvCall& call);
  Tensor (*rounded)(const Tensor& tensor);
  /// The relative errors of rounding a result, and of a step in its sum.
  double result_roundoff;
  double sum_roundoff;
  bool has_teams;
};

/// `Passes::run(call, x, filter, y)` gets Views.
template <class T, class Passes>
Values run_on_device(const ConvCall& call) {
  const DeviceTensor<T> x(call.x, call.x_layout);
  const DeviceTensor<T> filter(call.filter, call.filter_layout);
  const DeviceTensor<T> y(call.y, call.y_layout);
  Passes::run(call, x.template view<4>(), filter.template view<4>(), y.template view<4>());
  if (call.pass == Pass::forward) return y.elements();
  return (call.pass == Pass::input_grad ? x : filter).elements();
}

template <class T, class Passes>
ConvSubject conv_subject(bool has_teams) {
  const double sum_roundoff = sizeof(T) == 8 ? 0x1p-53 : 0x1p-24;
  return {run_on_device<T, Passes>, rounded<T>, sizeof(T) == 2 ? 0x1p-11 : sum_roundoff,
          sum_roundoff, has_teams};
}

/// On small integers, so exactly. The samples must also reach every kind of kernel.
void check_tuned_samples(const ConvSubject& subject);
void check_general_samples(const ConvSubject& subject);
void check_extreme_samples(const ConvSubject& subject);
void check_mixed_layouts(const ConvSubject& subject);
/// Enough strips that they are as tall as they get, and enough items for many parts.
void check_large_tensors(const ConvSubject& subject);

/// `<conv(x, f), g> = <x, input_grad(f, g)> = <f, filter_grad(x, g)>`, on random reals.
void check_adjoint_identities(const ConvSubject& subject);

/// NaN and infinity reach the results that read them, and no others.
void check_special_values(const ConvSubject& subject);

/// Many taps, many outputs for each channel, and many pixels, with terms that round.
void check_long_sums(const ConvSubject& subject);

void check_same_bits(const ConvSubject& subject);

}  // namespace lacuna::test
