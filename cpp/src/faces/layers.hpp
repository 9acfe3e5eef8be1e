// The layers of a small convolutional network. A layer gives its output a row at a time, from
// next(), and pulls rows from the layer before it, so that the large maps never leave the cache.
// A row holds each pixel's channels together, and is valid until the next call.
#pragma once

#include <algorithm>
#include <utility>

#include "core/lanes.hpp"
#include "core/unroll.hpp"

namespace anylight::faces {

// Floats that are aligned, and not cleared.
using Buffer = Eigen::ArrayXf;

EIGEN_ALWAYS_INLINE Lanes lanes_at(const float* values) { return simd::pload<Lanes>(values); }

// Multiplies `Pixels` pixels by the matrix, In x Out, and adds the biases that follow it.
template <Index In, Index Out, Index Pixels>
EIGEN_ALWAYS_INLINE void multiply(const float* input, const float* matrix, float* output) {
  constexpr Index kVectors = std::min<Index>(Out / kLanes, kLanes == 16 ? 4 : 2);
  for (Index first = 0; first < Out; first += kVectors * kLanes) {
    Lanes sums[Pixels * kVectors];
    ANYLIGHT_UNROLL_FULLY
    for (Index s = 0; s < Pixels * kVectors; ++s) {
      sums[s] = lanes_at(matrix + In * Out + first + s % kVectors * kLanes);
    }
    for (Index i = 0; i < In; ++i) {
      ANYLIGHT_UNROLL_FULLY
      for (Index s = 0; s < Pixels * kVectors; ++s) {
        sums[s] = simd::pmadd(simd::pset1<Lanes>(input[s / kVectors * In + i]),
                              lanes_at(matrix + i * Out + first + s % kVectors * kLanes), sums[s]);
      }
    }
    ANYLIGHT_UNROLL_FULLY
    for (Index s = 0; s < Pixels * kVectors; ++s) {
      simd::pstore(output + s / kVectors * Out + first + s % kVectors * kLanes, sums[s]);
    }
  }
}

template <Index In, Index Out>
void pointwise(const float* input, const float* matrix, Index cols, float* output) {
  constexpr Index kMany = Out == kLanes ? 8 : 6;
  Index x = 0;
  for (; x + kMany <= cols; x += kMany) {
    multiply<In, Out, kMany>(input + x * In, matrix, output + x * Out);
  }
  for (; x + 2 <= cols; x += 2) multiply<In, Out, 2>(input + x * In, matrix, output + x * Out);
  if (x < cols) multiply<In, Out, 1>(input + x * In, matrix, output + x * Out);
}

// Filters each channel by its own 3 x 3 taps. The rows have a further pixel at either end.
template <Index Channels, bool Rectified>
void depthwise(const float* above, const float* middle, const float* below, const float* weights,
               Index cols, float* output) {
  for (Index c = 0; c < Channels; c += kLanes) {
    Lanes taps[9];
    ANYLIGHT_UNROLL_FULLY
    for (Index t = 0; t < 9; ++t) taps[t] = lanes_at(weights + t * Channels + c);
    const Lanes bias = lanes_at(weights + 9 * Channels + c);
    const auto add = [&](Index at, Index tap, Lanes sum) {
      sum = simd::pmadd(lanes_at(above + at), taps[tap], sum);
      sum = simd::pmadd(lanes_at(middle + at), taps[tap + 3], sum);
      return simd::pmadd(lanes_at(below + at), taps[tap + 6], sum);
    };
    // Each column is read once, and goes into the three sums that are under way.
    Lanes older = add(c + Channels, 1, add(c, 0, bias)), newer = add(c + Channels, 0, bias);
    for (Index at = c; at < cols * Channels; at += Channels) {
      const Lanes sum = add(at + 2 * Channels, 2, older);
      older = add(at + 2 * Channels, 1, newer);
      newer = add(at + 2 * Channels, 0, bias);
      simd::pstore(output + at, Rectified ? simd::pmax(sum, simd::pzero(sum)) : sum);
    }
  }
}

// A 1 x 1 convolution, and then a depthwise 3 x 3 one with zeros around its input.
template <Index Out, bool Rectified, typename Source>
class Unit {
 public:
  static constexpr Index kChannels = Out;
  const GridShape shape;

  // Moves `weights` past its own.
  Unit(Source&& source, const float*& weights)
      : shape(source.shape),
        source_(std::move(source)),
        matrix_(weights),
        taps_(matrix_ + (Source::kChannels + 1) * Out),
        rows_(Buffer::Zero(4 * (shape.cols + 2) * Out)) {
    weights = taps_ + 10 * Out;
  }

  const float* next() {
    if (y_ == 0) pull(0);
    pull(++y_);
    float* const output = slot(3);
    depthwise<Out, Rectified>(slot((y_ + 1) % 3), slot((y_ + 2) % 3), slot(y_ % 3), taps_,
                              shape.cols, output);
    return output;
  }

 private:
  float* slot(Index number) { return rows_.data() + number * (shape.cols + 2) * Out; }

  void pull(Index y) {
    float* const row = slot(y % 3) + Out;
    if (y < shape.rows) {
      pointwise<Source::kChannels, Out>(source_.next(), matrix_, shape.cols, row);
    } else {
      std::fill_n(row, shape.cols * Out, 0.0f);
    }
  }

  Source source_;
  const float *matrix_, *taps_;
  Buffer rows_;  // the last three rows of the 1 x 1 convolution, and the output
  Index y_ = 0;
};

template <Index Out, bool Rectified = true, typename Source>
Unit<Out, Rectified, Source> unit(Source source, const float*& weights) {
  return {std::move(source), weights};
}

// The maximum of each 2 x 2 pixels.
template <typename Source>
class Pooled {
 public:
  static constexpr Index kChannels = Source::kChannels;
  const GridShape shape;

  explicit Pooled(Source source)
      : shape{source.shape.rows / 2, source.shape.cols / 2},
        source_(std::move(source)),
        row_(shape.cols * kChannels) {}

  const float* next() {
    float* const row = row_.data();
    for (const bool is_second : {false, true}) {
      const float* pair = source_.next();
      for (Index at = 0; at < row_.size(); at += kChannels, pair += 2 * kChannels) {
        for (Index c = 0; c < kChannels; c += kLanes) {
          const Lanes most = simd::pmax(lanes_at(pair + c), lanes_at(pair + kChannels + c));
          simd::pstore(row + at + c, is_second ? simd::pmax(most, lanes_at(row + at + c)) : most);
        }
      }
    }
    return row;
  }

 private:
  Source source_;
  Buffer row_;
};

// A layer's whole output, for more than one reader.
template <Index Channels>
struct FeatureMap {
  struct Reader {
    static constexpr Index kChannels = Channels;
    GridShape shape;
    const float* row;

    const float* next() { return std::exchange(row, row + shape.cols * Channels); }
  };

  GridShape shape;
  Buffer values;

  template <typename Source>
  explicit FeatureMap(Source source) : shape(source.shape), values(shape.size() * Channels) {
    for (Index y = 0; y < shape.rows; ++y) {
      std::copy_n(source.next(), shape.cols * Channels, &values[y * shape.cols * Channels]);
    }
  }

  Reader reader() const { return {shape, values.data()}; }

  auto pixel(Index y, Index x) { return values.segment<Channels>((y * shape.cols + x) * Channels); }

  // Adds a map of half the size, with each of its pixels repeated.
  void add_enlarged(FeatureMap& coarser) {
    for (Index y = 0; y < shape.rows; ++y) {
      for (Index x = 0; x < shape.cols; ++x) pixel(y, x) += coarser.pixel(y / 2, x / 2);
    }
  }
};

}  // namespace anylight::faces
