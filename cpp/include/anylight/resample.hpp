// Resizing and warping. Pixel (y, x) covers [x, x + 1) x [y, y + 1), so its centre is at +0.5.
// No image may be empty. Results are not clipped: a sharp edge overshoots a little.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "anylight/views.hpp"

namespace anylight {

template <typename T>
inline constexpr float kWhite = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;

// Pixels as a camera or a file gives them, or a window on them: grey (1 channel), or colour (3, or
// 4 with an alpha that is ignored). T is float in 0..1, std::uint8_t or std::uint16_t.
template <typename T>
struct Raster {
  const T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index channels = 1;
  Index row_stride = 0;  // in values; at least cols x channels, or as far backwards
  bool bgr = false;

  const T* row(Index y) const { return data + y * row_stride; }
};

// Turns `source` into grey levels in 0..1 (Rec. 601 luma, as in JPEG) at the size of `target`, with
// a three-lobed Lanczos kernel that widens to antialias. An axis that keeps its size is not
// filtered.
template <typename T>
void resize(const Raster<T>& source, Image target);

void resize(ConstImage source, Image target);

// Takes (x, y) to (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]).
using Affine = std::array<double, 6>;

// target(p) = source(to_source(p)) by cubic convolution, with the source's edges replicated. It
// does not antialias: resize the source first if the map shrinks it. The map's terms must be within
// the range of a float.
void warp(ConstImage source, const Affine& to_source, Image target);

// target(p) = source(origin + step p) in grey, for points p = x + iy. The part of the source that
// this covers is resized first if `step` shrinks it, and then warped.
template <typename T>
void sample(const Raster<T>& source, std::complex<double> origin, std::complex<double> step,
            Image target);

}  // namespace anylight
