// Affine warping by cubic convolution (Keys, 1981).
#include <algorithm>
#include <cstdint>

#include "anylight/resample.hpp"
#include "core/checks.hpp"
#include "core/eigen.hpp"
#include "core/unroll.hpp"

namespace anylight {
namespace {

// Keys's cubic at the four pixels around points that lie `t` past the second. Its parameter of
// -0.75 keeps more of the finest texture than the usual -0.5.
struct CubicWeights {
  Pack of[4];

  EIGEN_ALWAYS_INLINE explicit CubicWeights(const Pack& t) {
    constexpr float a = -0.75f;
    of[0] = ((a * t - 2 * a) * t + a) * t;
    of[1] = ((a + 2) * t - (a + 3)) * t * t + 1.0f;
    of[2] = ((2 * a + 3 - (a + 2) * t) * t - a) * t;
    of[3] = (a - a * t) * t * t;
  }
};

// Where a pack of samples lies along one axis: its first taps, and how far it is past the second.
// Lanes past `count` repeat the last sample.
struct Taps {
  Eigen::Array<std::int32_t, kPack, 1> first;
  Pack fraction;

  EIGEN_ALWAYS_INLINE Taps(double start, double step, int count, Index size) {
    const double last = static_cast<double>(size + 3);
    ANYLIGHT_KEEP_LOOP
    for (int i = 0; i < kPack; ++i) {
      // Counted from 2 pixels outside the source: beyond that, every tap reads the edge.
      const double place = start + step * std::min(i, count - 1) + 1.5;
      const double above = place > 0 ? place : 0, within = above < last ? above : last;
      const auto whole = static_cast<std::int32_t>(within);
      first[i] = whole - 3;
      fraction[i] = static_cast<float>(within - whole);
    }
  }

  // The places lie on a line, so the two ends tell.
  bool are_within(Index size) const {
    return std::min(first[0], first[kPack - 1]) >= 0 &&
           std::max(first[0], first[kPack - 1]) + 4 <= size;
  }
};

using Four = Eigen::Array4f;

Four four_with_edges(ConstImage source, Index y, Index left) {
  const float* row = source.row(std::clamp<Index>(y, 0, source.rows - 1));
  if (left >= 0 && left + 4 <= source.cols) return Eigen::Map<const Four>(row + left);
  const auto at = [&](Index x) { return row[std::clamp<Index>(x, 0, source.cols - 1)]; };
  return {at(left), at(left + 1), at(left + 2), at(left + 3)};
}

}  // namespace

void warp(ConstImage source, const Affine& to_source, Image target) {
  check::image("source", source);
  check::image("target", target);
  for (const double term : to_source) check::number("a term of to_source", term);
  const Affine& m = to_source;
  // A row goes through each step as a whole, so that no step waits for the stores of the last.
  const Index width = round_up(target.cols, kPack);
  Eigen::Array4Xf columns = Eigen::Array4Xf::Zero(4, width);
  Eigen::ArrayXXf across_weights(width, 4);
  Eigen::ArrayXf row(width);
  for (Index y = 0; y < target.rows; ++y) {
    for (Index x = 0; x < width; x += kPack) {
      const int count = static_cast<int>(std::min(kPack, target.cols - x));
      const Taps left(m[0] * (x + 0.5) + m[1] * (y + 0.5) + m[2], m[0], count, source.cols);
      const Taps top(m[3] * (x + 0.5) + m[4] * (y + 0.5) + m[5], m[3], count, source.rows);
      const CubicWeights across(left.fraction), down(top.fraction);
      for (Index j = 0; j < 4; ++j) pack(&across_weights(x, j)) = across.of[j];
      const auto filter_down = [&, sums = &columns(0, x)](auto four) {
        ANYLIGHT_KEEP_LOOP
        for (Index i = 0; i < count; ++i) {
          const Index u = left.first[i], v = top.first[i];
          Eigen::Map<Four>(sums + 4 * i) =
              down.of[0][i] * four(v, u) + down.of[1][i] * four(v + 1, u) +
              down.of[2][i] * four(v + 2, u) + down.of[3][i] * four(v + 3, u);
        }
      };
      if (left.are_within(source.cols) && top.are_within(source.rows)) {
        filter_down([source](Index v, Index u) { return Eigen::Map<const Four>(&source(v, u)); });
      } else {
        filter_down([source](Index v, Index u) { return four_with_edges(source, v, u); });
      }
    }
    const float *sums = columns.data(), *weights = across_weights.data();
    float* const levels = row.data();
    for (Index x = 0; x < width; ++x) {
      levels[x] = sums[4 * x] * weights[x] + sums[4 * x + 1] * weights[width + x] +
                  sums[4 * x + 2] * weights[2 * width + x] +
                  sums[4 * x + 3] * weights[3 * width + x];
    }
    std::copy_n(levels, target.cols, target.row(y));
  }
}

}  // namespace anylight
