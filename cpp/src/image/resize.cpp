// Separable Lanczos resizing: down the columns, to grey, and then across the rows.
#include <algorithm>
#include <cmath>
#include <list>
#include <type_traits>

#include "anylight/resample.hpp"
#include "core/eigen.hpp"
#include "image/checks.hpp"

namespace anylight {
namespace {

constexpr double kLobes = 3;
constexpr Index kBand = 4;  // rows filtered together, which hides the latency of their sums

// The kernel, up to a factor. With three lobes, sin(3 a) follows from sin(a).
Eigen::ArrayXf lanczos(const Eigen::ArrayXf& x) {
  const Eigen::ArrayXf angle = (x.abs() * static_cast<float>(EIGEN_PI / kLobes)).max(1e-4f);
  const Eigen::ArrayXf sine = angle.sin();
  return (sine / angle).square() * (3 - 4 * sine.square());
}

// One axis of a resize, as a banded matrix cut into blocks of `group` outputs. Block b reads the
// `span` inputs from first[b]; its weights are stored input by input.
struct Filter {
  Index inputs, outputs, group, span = 0;
  std::vector<Index> first;
  AlignedVector<float> weights;

  Filter(Index input_count, Index output_count, Index group_size)
      : inputs(input_count), outputs(output_count), group(group_size) {
    const double scale = static_cast<double>(inputs) / static_cast<double>(outputs);
    const double width = std::max(scale, 1.0);
    const double reach = inputs == outputs ? 0.5 : kLobes * width;
    const auto centre = [&](Index i) { return (static_cast<double>(i) + 0.5) * scale; };
    const auto edge = [&](double x) {
      return std::clamp<Index>(static_cast<Index>(x + 0.5), 0, inputs);
    };
    for (Index i = 0; i < outputs; i += group) {
      first.push_back(edge(centre(i) - reach));
      span = std::max(span, edge(centre(std::min(i + group, outputs) - 1) + reach) - first.back());
    }
    for (Index& start : first) start = std::min(start, inputs - span);
    weights.resize(first.size() * span * group);
    // All the taps are computed in one vectorised pass, in a column for each output.
    const Index most = static_cast<Index>(std::min<double>(2 * reach + 2, inputs));
    Eigen::ArrayXf distances(most * outputs);
    for (Index i = 0; i < outputs; ++i) {
      const float start = static_cast<float>(edge(centre(i) - reach) + 0.5 - centre(i));
      for (int j = 0; j < most; ++j) distances[i * most + j] = start + j;
    }
    const Eigen::ArrayXf kernels = lanczos(distances / static_cast<float>(width));
    for (Index i = 0; i < outputs; ++i) {
      const Index begin = edge(centre(i) - reach), end = edge(centre(i) + reach);
      const auto kernel = kernels.segment(i * most, end - begin);
      const float sum = kernel.sum();
      float* taps = &weights[(i / group * span + begin - first[i / group]) * group + i % group];
      for (Index j = 0; j < end - begin; ++j) taps[j * group] = kernel[j] / sum;
    }
  }

  const float* block(Index b) const { return &weights[b * span * group]; }
};

// Computing the weights takes longer than resizing a crop, so each thread caches the last few.
const Filter& cached_filter(Index inputs, Index outputs, Index group) {
  constexpr std::size_t kKept = 16;
  thread_local std::list<Filter> recent;
  const auto found = std::find_if(recent.begin(), recent.end(), [&](const Filter& filter) {
    return filter.inputs == inputs && filter.outputs == outputs && filter.group == group;
  });
  if (found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
  } else {
    recent.emplace_front(inputs, outputs, group);
    if (recent.size() > kKept) recent.pop_back();
  }
  return recent.front();
}

template <typename T>
EIGEN_ALWAYS_INLINE Pack load(const T* values, bool scaled) {
  if constexpr (std::is_same_v<T, float>) {
    return pack(values);
  } else {
    // Through 32-bit integers, which every instruction set converts a vector at a time.
    Eigen::Array<std::int32_t, kPack, 1> wide;
    for (Index i = 0; i < kPack; ++i) wide[i] = values[i];
    const Pack levels = wide.template cast<float>();
    if (scaled) return levels / kWhite<T>;
    return levels;
  }
}

// Filters down the columns into the rows of `band`, with the channels still interleaved. Grey is
// scaled to 0..1 first, so that its result does not depend on the type that holds it. Colour, with
// three times the values, is left for the caller to scale.
template <typename T>
void filter_down(const Raster<T>& source, const Filter& filter, Index block, Image band) {
  const Index length = source.cols * source.channels;
  const bool scaled = source.channels == 1;
  const T* top = source.row(filter.first[block]);
  const float* weights = filter.block(block);
  if (length < kPack) {
    std::fill_n(band.data, band.size(), 0.0f);
    for (Index j = 0; j < filter.span; ++j) {
      for (Index r = 0; r < kBand; ++r) {
        for (Index x = 0; x < length; ++x) {
          band(r, x) +=
              weights[j * kBand + r] * (top[j * source.row_stride + x] / (scaled ? kWhite<T> : 1));
        }
      }
    }
    return;
  }
  for (Index start = 0; start < length; start += kPack) {
    const Index x = std::min(start, length - kPack);
    Pack sums[kBand];
    for (Pack& sum : sums) sum.setZero();
    for (Index j = 0; j < filter.span; ++j) {
      const Pack values = load(top + j * source.row_stride + x, scaled);
      for (Index r = 0; r < kBand; ++r) sums[r] += weights[j * kBand + r] * values;
    }
    for (Index r = 0; r < kBand; ++r) pack(band.row(r) + x) = sums[r];
  }
}

void filter_across(ConstImage band, const Filter& filter, Image target) {
  for (Index x = 0; x < target.cols; x += kPack) {
    const float* weights = filter.block(x / kPack);
    const float* left = band.data + filter.first[x / kPack];
    Pack sums[kBand];
    for (Pack& sum : sums) sum.setZero();
    for (Index j = 0; j < filter.span; ++j) {
      for (Index r = 0; r < kBand; ++r) {
        sums[r] += left[r * band.cols + j] * pack(weights + j * kPack);
      }
    }
    for (Index r = 0; r < kBand; ++r) pack(target.row(r) + x) = sums[r];
  }
}

// Computed as differences from green, so that a grey pixel keeps exactly its level.
template <Index Channels, typename T>
void luma(const T* pixels, bool bgr, Index count, float* grey) {
  const float first = bgr ? 0.114f : 0.299f, third = bgr ? 0.299f : 0.114f;
  for (Index x = 0; x < count; ++x) {
    const float green = pixels[x * Channels + 1];
    grey[x] =
        green + first * (pixels[x * Channels] - green) + third * (pixels[x * Channels + 2] - green);
  }
}

template <typename T>
void to_grey(const T* pixels, Index channels, bool bgr, Index count, float* grey) {
  if (channels == 1) std::copy_n(pixels, count, grey);
  if (channels == 3) luma<3>(pixels, bgr, count, grey);
  if (channels == 4) luma<4>(pixels, bgr, count, grey);
}

}  // namespace

template <typename T>
void resize(const Raster<T>& source, Image target) {
  check::raster(source);
  check::image("target", target);
  if (source.rows == target.rows && source.cols == target.cols) {
    for (Index y = 0; y < target.rows; ++y) {
      to_grey(source.row(y), source.channels, source.bgr, source.cols, target.row(y));
      Floats(target.row(y), target.cols) /= kWhite<T>;
    }
    return;
  }
  const Filter& down = cached_filter(source.rows, target.rows, kBand);
  const Filter& across = cached_filter(source.cols, target.cols, kPack);
  const Index length = source.cols * source.channels, padded = round_up(target.cols, kPack);
  AlignedVector<float> scratch(kBand * (length + source.cols + padded));
  const Image band{scratch.data(), kBand, length};
  const Image grey{band.row(kBand), kBand, source.cols};
  const Image result{grey.row(kBand), kBand, padded};
  const bool colour = source.channels > 1;
  const float gain = colour ? 1 / kWhite<T> : 1;
  for (Index y = 0; y < target.rows; y += kBand) {
    filter_down(source, down, y / kBand, band);
    if (colour) to_grey(band.data, source.channels, source.bgr, grey.size(), grey.data);
    filter_across(colour ? grey : band, across, result);
    for (Index r = 0; r < std::min(kBand, target.rows - y); ++r) {
      Floats(target.row(y + r), target.cols) = Floats(result.row(r), target.cols) * gain;
    }
  }
}

template void resize(const Raster<float>&, Image);
template void resize(const Raster<std::uint8_t>&, Image);
template void resize(const Raster<std::uint16_t>&, Image);

void resize(ConstImage source, Image target) {
  resize(Raster<float>{source.data, source.rows, source.cols, 1, source.cols}, target);
}

}  // namespace anylight
