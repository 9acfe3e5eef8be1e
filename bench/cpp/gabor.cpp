#include "anylight/gabor.hpp"

#include <cmath>

#include "limits.hpp"

namespace {

using namespace anylight;

const GaborOptions kFine{{3.5, 6}, 6, 0.5};
const GaborOptions kKim{{4, 4 * std::sqrt(2.0), 8, 8 * std::sqrt(2.0), 16}, 8, 1.0};

// The multiply-adds that the pass over one pixel needs once both symmetries are used, summed over
// the scales: as they are, or times each scale's window.
double pass_multiply_adds(const GaborOptions& options, bool over_window = false) {
  double sum = 0;
  for (const double wavelength : options.wavelengths) {
    const double radius = std::round(wavelength * options.sigma * options.truncate);
    sum += (options.orientations + 1) * (radius + 1) * (over_window ? 2 * radius + 1 : 1);
  }
  return sum;
}

// The arguments are rows, columns and stride.
void gabor_responses(benchmark::State& state, const GaborOptions& options, bool planar) {
  const GaborBank bank(options);
  const Index rows = state.range(0), cols = state.range(1), stride = state.range(2);
  const Eigen::ArrayXf pixels = Eigen::ArrayXf::Random(rows * cols);
  const ConstImage image{pixels.data(), rows, cols};
  const GridShape shape = strided_shape(image.shape(), stride);
  Eigen::ArrayXcf out = Eigen::ArrayXcf::Zero(bank.size() * shape.size());
  float* const floats = reinterpret_cast<float*>(out.data());
  for (auto _ : state) {
    if (planar) {
      bank.responses(image, {floats, floats + shape.size(), shape.cols, 2 * shape.size()}, stride);
    } else {
      bank.responses(image, out.data(), stride);
    }
    benchmark::ClobberMemory();
  }
  // The pass across runs on every row; the pass down costs twice as much, on the rows kept.
  report_share(state, 2 * pass_multiply_adds(options) * shape.cols * (rows + 2.0 * shape.rows),
               4.0 * pixels.size() + 8.0 * out.size());
}

void gabor_jets(benchmark::State& state) {
  constexpr Index kSide = 128;
  const GaborBank bank(kKim);
  const Index count = state.range(0);
  const Eigen::ArrayXf pixels = Eigen::ArrayXf::Random(kSide * kSide);
  const Eigen::ArrayXi points = (Eigen::ArrayXf::Random(2 * count).abs() * (kSide - 1)).cast<int>();
  Eigen::ArrayXcf out(count * bank.size());
  for (auto _ : state) {
    bank.jets({pixels.data(), kSide, kSide}, {points.data(), count, 2},
              {out.data(), count, bank.size()});
    benchmark::ClobberMemory();
  }
  report_share(state, 2 * pass_multiply_adds(kKim, true) * count,
               4.0 * pixels.size() + 8.0 * out.size());
}

BENCHMARK_CAPTURE(gabor_responses, fine_planar, kFine, true)
    ->Args({96, 84, 1})
    ->Args({1080, 1920, 1})
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(gabor_responses, kim, kKim, false)
    ->Args({128, 128, 1})
    ->Args({128, 128, 4})
    ->Args({480, 640, 1})
    ->Unit(benchmark::kMicrosecond);
BENCHMARK(gabor_jets)->Arg(80)->Arg(2000)->Unit(benchmark::kMicrosecond);

}  // namespace
