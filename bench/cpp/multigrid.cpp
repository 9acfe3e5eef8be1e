#include "anylight/multigrid.hpp"

#include <cmath>
#include <random>
#include <vector>

#include "limits.hpp"

namespace {

using namespace anylight;

// For each pixel in one iteration, counted from the stages: the finest grid's share, and a third of
// what a coarser grid spends on each of its nodes. The bytes are those that a sweep reads or writes
// at least once. The set-up costs about as much as two iterations.
constexpr double kFlops = 61 + 52 / 3.0, kBytes = 67 + 98 / 3.0, kSetUpIterations = 2;

// Smooth shading, hard shadows and sensor noise, in 8 bits.
std::vector<float> scene(Index rows, Index cols) {
  std::mt19937 random(0);
  std::vector<float> pixels(rows * cols);
  for (Index y = 0; y < rows; ++y) {
    for (Index x = 0; x < cols; ++x) {
      const double shade = std::sin(x / 37.0) * std::cos(y / 29.0);
      const double level = (shade > -0.3 ? 150 : 60) + 50 * shade + random() % 8;
      pixels[y * cols + x] = static_cast<float>(std::round(level) / 255);
    }
  }
  return pixels;
}

// The arguments are rows and columns.
void multigrid(benchmark::State& state) {
  const Index rows = state.range(0), cols = state.range(1);
  const std::vector<float> pixels = scene(rows, cols);
  std::vector<float> field(pixels.size()), scratch(multigrid_scratch_size({rows, cols}));
  MultigridSummary summary;
  for (auto _ : state) {
    summary = estimate_illumination({pixels.data(), rows, cols}, {}, {field.data(), rows, cols},
                                    scratch.data());
    if (!summary.converged) return state.SkipWithError("did not converge");
  }
  state.counters["iterations"] = summary.iterations;
  const double passes = (summary.iterations + kSetUpIterations) * pixels.size();
  report_share(state, kFlops * passes, kBytes * passes);
}

BENCHMARK(multigrid)
    ->Args({192, 168})
    ->Args({512, 512})
    ->Args({3000, 4000})
    ->Unit(benchmark::kMillisecond);

}  // namespace
