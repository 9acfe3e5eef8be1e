#include <cstdint>
#include <vector>

#include "anylight/exposure.hpp"
#include "anylight/network.hpp"
#include "anylight/resample.hpp"
#include "limits.hpp"

namespace {

using namespace anylight;

// The arguments are the source's rows, columns and channels, and the target's rows and columns.
template <typename T>
void resize_image(benchmark::State& state) {
  const Index rows = state.range(0), cols = state.range(1), channels = state.range(2);
  const std::vector<T> pixels(rows * cols * channels, 1);
  std::vector<float> out(state.range(3) * state.range(4));
  for (auto _ : state) {
    resize(Raster<T>{pixels.data(), rows, cols, channels, cols * channels},
           {out.data(), state.range(3), state.range(4)});
    benchmark::ClobberMemory();
  }
  // When shrinking, each value that a pass reads goes into six of its outputs.
  report_share(state, 12.0 * (pixels.size() + state.range(3) * cols),
               pixels.size() * sizeof(T) + out.size() * sizeof(float));
}

void warp_crop(benchmark::State& state) {
  const Eigen::ArrayXf pixels = Eigen::ArrayXf::Random(220 * 200);
  Eigen::ArrayXf out(192 * 168);
  for (auto _ : state) {
    warp({pixels.data(), 220, 200}, {0.99, -0.1, 24, 0.1, 0.99, 6}, {out.data(), 192, 168});
    benchmark::ClobberMemory();
  }
}

void expose_and_encode(benchmark::State& state) {
  Eigen::ArrayXf pixels = Eigen::ArrayXf::Random(128 * 112).abs();
  std::vector<std::uint8_t> codes(pixels.size());
  const Image image{pixels.data(), 128, 112};
  for (auto _ : state) {
    set_exposure(image);
    encode(image, {codes.data(), 128, 112});
    benchmark::ClobberMemory();
  }
}

void measure_style(benchmark::State& state) {
  using namespace network;
  const std::vector<std::uint8_t> pixels(kColorSide * kColorSide * 3, 128);
  float found[kStyleSize];
  for (auto _ : state) {
    style({pixels.data(), kColorSide, 3 * kColorSide}, found);
    benchmark::DoNotOptimize(found);
  }
}

BENCHMARK(resize_image<float>)->Args({192, 168, 1, 128, 112});
BENCHMARK(resize_image<std::uint8_t>)
    ->Args({192, 168, 1, 128, 112})
    ->Args({1080, 1920, 3, 432, 768})
    ->Args({3000, 4000, 1, 362, 483});
BENCHMARK(warp_crop);
BENCHMARK(expose_and_encode);
BENCHMARK(measure_style);

}  // namespace
