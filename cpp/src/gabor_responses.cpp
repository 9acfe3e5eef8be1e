// Dense and strided responses. A tile of the output is made in strips one register wide: the pass
// across leaves a strip's sums in the cache, aligned, for the costlier pass down.
#include "gabor_taps.hpp"

namespace anylight {
namespace {

// The side of a tile, in image pixels. Larger ones redo less of their margins; smaller ones stay in
// the cache and share out better among threads.
constexpr Index kTile = 256;
constexpr int kRowsAtOnce = 4;

// In the coordinates of the output.
struct Tile {
  Index top, left, rows, cols;
};

struct Scratch {
  AlignedVector<float> pixels, strip;
  std::vector<Index> offsets;
};

template <typename Vector>
auto* at_least(Vector& vector, Index size) {
  if (static_cast<Index>(vector.size()) < size) vector.resize(size);
  return vector.data();
}

struct PlanarWriter {
  GaborPlanes out;

  EIGEN_ALWAYS_INLINE void operator()(Index filter, Index y, Index x, Index count, Lanes real,
                                      Lanes imag) const {
    const Index at = filter * out.plane_pitch + y * out.row_pitch + x;
    if (count == kLanes) {
      simd::pstoreu(out.real + at, real);
      simd::pstoreu(out.imag + at, imag);
      return;
    }
    float parts[2][kLanes];
    simd::pstoreu(parts[0], real);
    simd::pstoreu(parts[1], imag);
    std::copy_n(parts[0], count, out.real + at);
    std::copy_n(parts[1], count, out.imag + at);
  }
};

struct ComplexWriter {
  std::complex<float>* out;
  GridShape shape;

  EIGEN_ALWAYS_INLINE void operator()(Index filter, Index y, Index x, Index count, Lanes real,
                                      Lanes imag) const {
    float parts[2][kLanes];
    simd::pstoreu(parts[0], real);
    simd::pstoreu(parts[1], imag);
    float* at = reinterpret_cast<float*>(out + (filter * shape.rows + y) * shape.cols + x);
    const auto interleave = [&](Index lanes) {
      for (Index lane = 0; lane < lanes; ++lane) {
        at[2 * lane] = parts[0][lane];
        at[2 * lane + 1] = parts[1][lane];
      }
    };
    count == kLanes ? interleave(kLanes) : interleave(count);  // A constant count is vectorised.
  }
};

// The pass down one strip, whose row 0 is at `sums`. Calls emit(orientation, row, real, imag).
template <typename Emit>
void filter_down(const GaborScale& scale, Index orientations, const float* sums, Index plane,
                 Index rows, Index stride, Emit emit) {
  const Index upright = scale.pairs - 1;
  for (Index first = 0; first < rows; first += kRowsAtOnce) {
    const auto row = [&](int line) { return std::min(first + line, rows - 1); };
    const auto down = [&](Index source, Index pair) {
      const float* centres[kRowsAtOnce];
      for (int line = 0; line < kRowsAtOnce; ++line) {
        centres[line] = sums + source * plane + row(line) * stride * kLanes;
      }
      return filter<1>(scale, &scale.down[2 * pair], centres, [](Index t) { return t * kLanes; });
    };
    const auto blur = down(2 * upright, 0);
    for (Index pair = 0; 2 * pair <= orientations; ++pair) {
      const auto cosine = down(2 * pair, pair);
      const auto sine = pair == upright ? decltype(cosine){} : down(2 * pair + 1, pair);
      const Lanes dc = simd::pset1<Lanes>(scale.dc[pair]);
      for (int line = 0; line < kRowsAtOnce; ++line) {
        const Lanes four[] = {cosine.even[0][line], cosine.odd[0][line], sine.even[0][line],
                              sine.odd[0][line]};
        emit_pair(pair, orientations, four, simd::pmul(dc, blur.even[0][line]),
                  [&](Index angle, Lanes real, Lanes imag) { emit(angle, row(line), real, imag); });
      }
    }
  }
}

template <typename Writer>
void filter_tile(const GaborScale& scale, Index orientations, Index first_filter, ConstImage image,
                 Index stride, Tile tile, const Writer write) {
  thread_local Scratch scratch;
  const Index radius = scale.radius, taps = 2 * radius + 1;

  // Rows top..bottom are needed, and begin..end of them are inside the image.
  const Index top = tile.top * stride - radius, bottom = top + (tile.rows - 1) * stride + taps;
  const Index begin = std::max<Index>(top, 0), end = std::min(bottom, image.rows);

  // A row is stored as one run for each remainder of the column by the stride, so that a tap's
  // pixels for neighbouring outputs are neighbours in memory.
  const Index runs = std::min(stride, taps);
  const Index run = std::max(tile.cols, kLanes) + 2 * radius / stride, pitch = runs * run;
  float* const pixels = at_least(scratch.pixels, (end - begin) * pitch);
  for (Index i = 0; i < runs; ++i) {
    copy_mirrored(image, begin, tile.left * stride - radius + i, stride,
                  {pixels + i * run, end - begin, run}, pitch);
  }
  Index* const offsets = at_least(scratch.offsets, taps);
  for (Index t = 0; t < taps; ++t) offsets[t] = t % stride * run + t / stride;

  const Index plane = (bottom - top) * kLanes, count = std::min(tile.cols, kLanes);
  float* const strip = at_least(scratch.strip, 2 * scale.pairs * plane);
  for (Index next = 0; next < tile.cols; next += kLanes) {
    const Index x = std::min(next, tile.cols - count);  // The last strip overlaps the one before.
    filter_all_pairs(
        scale, scale.across, end - begin, [=](Index y) { return pixels + y * pitch + x; },
        [=](Index t) { return offsets[radius + t]; }, strip + (begin - top) * kLanes, plane);

    const auto mirror_row = [&](Index y) {
      const float* source = strip + (mirrored(y, image.rows) - top) * kLanes;
      for (Index at = 0; at < 2 * scale.pairs * plane; at += plane) {
        simd::pstore(strip + (y - top) * kLanes + at, simd::pload<Lanes>(source + at));
      }
    };
    for (Index y = top; y < begin; ++y) mirror_row(y);
    for (Index y = end; y < bottom; ++y) mirror_row(y);

    filter_down(scale, orientations, strip + radius * kLanes, plane, tile.rows, stride,
                [=](Index angle, Index y, Lanes real, Lanes imag) {
                  write(first_filter + angle, tile.top + y, tile.left + x, count, real, imag);
                });
  }
}

template <typename Writer>
void filter_image(const std::vector<GaborScale>& scales, Index orientations, ConstImage image,
                  Index stride, const Writer& write) {
  const GridShape out = strided_shape(image.shape(), stride);
  const Index side = round_up(std::max<Index>(kTile / stride, 1), kPack);
  const GridShape tiles = strided_shape(out, side);
  double multiply_adds = 0;
  for (const GaborScale& scale : scales) {
    multiply_adds += 2.0 * scale.pairs * scale.radius * out.cols * (image.rows + 2 * out.rows);
  }
  const Index count = static_cast<Index>(scales.size());
  run_gabor_tasks(count * tiles.size(), multiply_adds, [&](Index task) {
    const Index scale = count - 1 - task / tiles.size(), tile = task % tiles.size();
    const Index top = tile / tiles.cols * side, left = tile % tiles.cols * side;
    filter_tile(scales[scale], orientations, scale * orientations, image, stride,
                {top, left, std::min(side, out.rows - top), std::min(side, out.cols - left)},
                write);
  });
}

}  // namespace

void GaborBank::responses(ConstImage image, const GaborPlanes& out, Index stride) const {
  filter_image(scales_, orientations_, image, stride, PlanarWriter{out});
}

void GaborBank::responses(ConstImage image, std::complex<float>* out, Index stride) const {
  filter_image(scales_, orientations_, image, stride,
               ComplexWriter{out, strided_shape(image.shape(), stride)});
}

}  // namespace anylight
