// A turned and scaled rectangle of an image, antialiased.
#include <algorithm>
#include <cmath>

#include "anylight/resample.hpp"
#include "core/eigen.hpp"
#include "image/checks.hpp"

namespace anylight {
namespace {

// How many samples past a point the resizing and the warping read.
constexpr double kReach = 4;

// The pixels of one axis within `half` of `middle`, and at least one.
struct Span {
  Index first, length;

  Span(double middle, double half, Index size) {
    const auto within = [](double value, Index low, Index high) {
      return static_cast<Index>(std::clamp<double>(value, low, high));
    };
    first = within(std::floor(middle - half), 0, size - 1);
    length = within(std::ceil(middle + half), first + 1, size) - first;
  }
};

}  // namespace

template <typename T>
void sample(const Raster<T>& source, std::complex<double> origin, std::complex<double> step,
            Image target) {
  check::raster(source);
  check::image("target", target);
  for (const double term : {origin.real(), origin.imag(), step.real(), step.imag()}) {
    check::number("a term of origin or step", term);
  }
  const double shrink = std::max(std::abs(step), 1.0), margin = kReach * shrink;
  const double along = std::abs(step.real()), aside = std::abs(step.imag());
  const std::complex<double> half(target.cols / 2.0, target.rows / 2.0);
  const std::complex<double> middle = origin + step * half;
  const Span x(middle.real(), along * half.real() + aside * half.imag() + margin, source.cols);
  const Span y(middle.imag(), along * half.imag() + aside * half.real() + margin, source.rows);
  const Raster<T> window{source.row(y.first) + x.first * source.channels,
                         y.length,
                         x.length,
                         source.channels,
                         source.row_stride,
                         source.bgr};

  const auto shrunk = [&](Index length) { return static_cast<Index>(std::ceil(length / shrink)); };
  Eigen::ArrayXf levels(shrunk(y.length) * shrunk(x.length));
  const Image grey{levels.data(), shrunk(y.length), shrunk(x.length)};
  resize(window, grey);
  const double across = static_cast<double>(grey.cols) / x.length;
  const double down = static_cast<double>(grey.rows) / y.length;
  warp(grey,
       {across * step.real(), across * -step.imag(), across * (origin.real() - x.first),
        down * step.imag(), down * step.real(), down * (origin.imag() - y.first)},
       target);
}

template void sample(const Raster<float>&, std::complex<double>, std::complex<double>, Image);
template void sample(const Raster<std::uint8_t>&, std::complex<double>, std::complex<double>,
                     Image);
template void sample(const Raster<std::uint16_t>&, std::complex<double>, std::complex<double>,
                     Image);

}  // namespace anylight
