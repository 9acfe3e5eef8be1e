// Blurring and pooling are separable averages, so each is two small matrix products.
#include <algorithm>
#include <cmath>

#include "anylight/faces.hpp"
#include "core/checks.hpp"
#include "core/eigen.hpp"
#include "core/unroll.hpp"

namespace anylight::faces {
namespace {

// The patch without its border of one pixel. Its rows are stored in whole packs.
constexpr Index kRows = kPatch.rows - 2, kCols = kPatch.cols - 2, kWidth = round_up(kCols, kPack);
constexpr Index kCellRows = 11, kCellCols = 10, kDirections = 6, kChannels = kDirections + 3;
static_assert(kDescriptorSize == kChannels * kCellRows * kCellCols + 1);
// As shares of white and of local contrast: below these, detail is taken for noise.
constexpr float kLogOffset = 0.02f, kContrastFloor = 0.02f;
// The Gaussians, in pixels, over which contrast is measured and against which a spot stands out.
constexpr double kContrastSigma = 5, kSpotSigma = 2.5;

// out = a b, for the first `inner` rows of b. Rows of b and out hold `Width` values, and the number
// of rows of a is a multiple of 4.
template <Index Width>
void product(const float* a, Index a_width, Index rows, Index inner, const float* b, float* out) {
  constexpr Index kBand = 4, kPacks = Width == kPack ? 1 : 2;
  for (Index y = 0; y < rows; y += kBand) {
    for (Index x = 0; x < Width; x += kPacks * kPack) {
      Pack sums[kBand * kPacks];
      for (Pack& sum : sums) sum.setZero();
      for (Index j = 0; j < inner; ++j) {
        ANYLIGHT_UNROLL
        for (Index s = 0; s < kBand * kPacks; ++s) {
          sums[s] +=
              a[(y + s / kPacks) * a_width + j] * pack(b + j * Width + x + s % kPacks * kPack);
        }
      }
      ANYLIGHT_UNROLL
      for (Index s = 0; s < kBand * kPacks; ++s) {
        pack(out + (y + s / kPacks) * Width + x + s % kPacks * kPack) = sums[s];
      }
    }
  }
}

// A weighted mean down and across a plane, for each of `Rows` x `Cols` outputs.
template <Index Rows, Index Cols>
class Average {
 public:
  static constexpr Index kOutRows = round_up(Rows, 4), kOutWidth = round_up(Cols, kPack);

  // weight(d) is the weight of an input that lies d outputs from the output's centre.
  template <typename Weight>
  explicit Average(Weight weight) {
    const auto fill = [&](auto&& matrix, Index outputs, Index inputs) {
      for (Index o = 0; o < outputs; ++o) {
        for (Index i = 0; i < inputs; ++i) {
          matrix(o, i) =
              static_cast<float>(weight(std::abs((i + 0.5) * outputs / inputs - 0.5 - o)));
        }
        matrix.row(o) /= matrix.row(o).sum();
      }
    };
    fill(down_.transpose(), Rows, kRows);
    fill(across_, Cols, kCols);
  }

  void operator()(const float* plane, float* out) const {
    alignas(64) float band[kOutRows * kWidth];
    product<kWidth>(down_.data(), kRows, kOutRows, kRows, plane, band);
    product<kOutWidth>(band, kWidth, kOutRows, kCols, across_.data(), out);
  }

 private:
  Eigen::ArrayXXf down_ = Eigen::ArrayXXf::Zero(kRows, kOutRows);
  Eigen::ArrayXXf across_ = Eigen::ArrayXXf::Zero(kOutWidth, kCols);
};

Average<kRows, kCols> gaussian(double sigma) {
  return Average<kRows, kCols>(
      [sigma](double d) { return d < 4 * sigma ? std::exp(-d * d / (2 * sigma * sigma)) : 0; });
}

}  // namespace

void describe(ConstImage patch, float* descriptor) {
  check::shape("patch", patch, kPatch);
  check::numbers("patch", patch.data, patch.size(), 0, 1);
  check::not_null("descriptor", descriptor);
  static const auto wide_blur = gaussian(kContrastSigma), narrow_blur = gaussian(kSpotSigma);
  static const Average<kCellRows, kCellCols> pool([](double d) { return std::max(1 - d, 0.0); });

  // The columns past kCols hold finite values of the next row, which no average uses.
  Eigen::ArrayXf logarithm = Eigen::ArrayXf::Zero(patch.size() + kPack);
  logarithm.head(patch.size()) = (ConstFloats(patch.data, patch.size()) + kLogOffset).log();
  Eigen::ArrayXXf planes(kRows * kWidth, 7);
  auto level = planes.col(0), across = planes.col(1), down = planes.col(2);
  auto steepness = planes.col(3), contrast = planes.col(4), spots = planes.col(5);
  auto channel = planes.col(6);
  for (Index y = 0; y < kRows; ++y) {
    for (Index x = 0; x < kWidth; x += kPack) {
      const float* at = &logarithm[(y + 1) * kPatch.cols + x + 1];
      pack(&level[y * kWidth + x]) = pack(at);
      pack(&across[y * kWidth + x]) = pack(at + 1) - pack(at - 1);
      pack(&down[y * kWidth + x]) = pack(at + kPatch.cols) - pack(at - kPatch.cols);
    }
  }
  steepness = (across.square() + down.square()).sqrt() + 1e-6f;
  across /= steepness;
  down /= steepness;
  wide_blur(steepness.data(), contrast.data());
  contrast += kContrastFloor;
  narrow_blur(level.data(), spots.data());
  spots = (level - spots) / ((level - spots).abs() + contrast);
  auto& strength = steepness = (steepness / contrast).sqrt();

  const auto add = [&](const auto& values) {
    channel = values;
    alignas(64) float cells[pool.kOutRows * pool.kOutWidth];
    pool(channel.data(), cells);
    for (Index y = 0; y < kCellRows; ++y) {
      descriptor = std::copy_n(cells + y * pool.kOutWidth, kCellCols, descriptor);
    }
  };
  for (Index d = 0; d < kDirections; ++d) {
    const float angle = static_cast<float>(EIGEN_PI) * d / kDirections;
    add((std::cos(angle) * across + std::sin(angle) * down).square().cube() * strength);
  }
  add(spots.max(0.0f));
  add((-spots).max(0.0f));
  // Lamps mostly stand above or beside a face, so only the downward slope keeps its sign.
  add(down * strength * 0.5f);
  *descriptor = 1;
}

}  // namespace anylight::faces
