#include <algorithm>
#include <array>
#include <cmath>

#include "anylight/network.hpp"
#include "core/checks.hpp"
#include "core/eigen.hpp"

namespace anylight::network {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Cells = Eigen::Matrix<float, kStyleCells, kStyleCells, Eigen::RowMajor>;

// In levels of 255, before the logarithm; and as a curvature of it. Both keep noise from counting.
constexpr float kBlack = 12, kSmooth = 0.004f;

// A matrix whose rows take means: weight(row, column), scaled to a sum of 1.
template <typename Weight>
Matrix averaging(Index rows, Index cols, const Weight& weight) {
  Matrix weights(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) weights(i, j) = weight(float(i), float(j));
    weights.row(i) /= weights.row(i).sum();
  }
  return weights;
}

// Cells x pixels: how much of each pixel lies in each cell.
Matrix pooling(Index size) {
  const float width = float(size) / kStyleCells;
  return averaging(kStyleCells, size, [=](float cell, float pixel) {
    return std::max(std::min((cell + 1) * width, pixel + 1) - std::max(cell * width, pixel), 0.0f);
  });
}

Matrix halving(Index size) {
  return averaging(size / 2, size, [](float to, float from) {
    const float distance = from - (2 * to + 0.5f);
    return std::abs(distance) < 3 ? std::exp(-distance * distance / 2) : 0.0f;
  });
}

struct Weights {
  Weights() : pool_last(pooling(kColorSide >> kStyleScales)) {
    for (Index scale = 0; scale < kStyleScales; ++scale) {
      pool[scale] = pooling((kColorSide >> scale) - 2);
      halve[scale] = halving(kColorSide >> scale);
    }
  }
  std::array<Matrix, kStyleScales> pool, halve;
  Matrix pool_last;
};

Matrix on_both_axes(const Matrix& weights, const Matrix& values) {
  return weights * values * weights.transpose();
}

}  // namespace

void style(View<const std::uint8_t> color_crop, float* style) {
  check::shape("color_crop", color_crop, {kColorSide, 3 * kColorSide});
  check::not_null("style", style);
  static const Weights weights;
  Matrix levels(kColorSide, kColorSide);
  for (Index i = 0; i < levels.size(); ++i) {
    const std::uint8_t* const rgb = color_crop.data + 3 * i;
    levels.data()[i] = float(rgb[0] + rgb[1] + rgb[2]) / 3 + kBlack;
  }
  levels = levels.array().log();
  for (Index scale = 0; scale < kStyleScales; ++scale) {
    const auto at = [&, inner = levels.rows() - 2](Index y, Index x) {
      return levels.block(1 + y, 1 + x, inner, inner);
    };
    const auto add = [&](const Matrix& curvature) {
      const Cells means = on_both_axes(weights.pool[scale], curvature.cwiseAbs());
      Cells::Map(style) = (means.array() + kSmooth).log();
      style += Cells::SizeAtCompileTime;
    };
    add(at(0, 1) + at(0, -1) - 2 * at(0, 0));
    add(at(1, 0) + at(-1, 0) - 2 * at(0, 0));
    add((at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 2);
    levels = on_both_axes(weights.halve[scale], levels);
  }
  Cells::Map(style) = on_both_axes(weights.pool_last, levels);
}

}  // namespace anylight::network
