#include "anylight/jets.hpp"

#include "limits.hpp"

namespace {

using namespace anylight;

constexpr Index kFilters = 24, kOrientations = 8, kGraph = 2 * kFilters * kLandmarks;

struct Inputs {
  explicit Inputs(Index count)
      : bytes((Eigen::ArrayXf::Random(count * kGraph) * 127).cast<std::int8_t>()), scores(count) {}

  JetSimilarity similarity(float phase, float magnitude, float displacement) const {
    return {phase, magnitude, displacement, {waves.data(), kFilters, 2}, kOrientations};
  }
  View<const std::int8_t> references() const { return {bytes.data(), scores.size(), kGraph}; }

  Eigen::ArrayXf waves = Eigen::ArrayXf::Random(2 * kFilters);
  Eigen::Array<std::int8_t, Eigen::Dynamic, 1> bytes;
  Eigen::ArrayXf scores;
};

// `flops` is for one filter at one landmark. The argument is the number of references.
void jets_compare(benchmark::State& state, float phase, float magnitude, float displacement,
                  double flops) {
  Inputs in(state.range(0));
  const Eigen::ArrayXf probe = Eigen::ArrayXf::Random(kGraph);
  for (auto _ : state) {
    compare_graphs(in.similarity(phase, magnitude, displacement), probe.data(), in.references(),
                   in.scores.data());
    benchmark::ClobberMemory();
  }
  report_share(state, flops * in.bytes.size() / 2, static_cast<double>(in.bytes.size()));
}

void jets_fit(benchmark::State& state) {
  constexpr Index kRows = 128, kCols = 112, kLayouts = 9, kShift = 7, kSpread = 6;
  Inputs in(state.range(0));
  const Eigen::ArrayXf field = Eigen::ArrayXf::Random(kRows * 2 * kFilters * kCols);
  Eigen::ArrayXXi layouts(2 * kLandmarks, kLayouts);
  layouts.colwise() = (Eigen::ArrayXf::Random(2 * kLandmarks) * 45 + 52).cast<int>();
  layouts.col(1) += kSpread;
  for (auto _ : state) {
    fit_and_compare_graphs(
        in.similarity(0, 0.75f, 0.25f), {field.data(), kRows, 2 * kFilters * kCols},
        {{layouts.data(), kLayouts, 2 * kLandmarks}, kShift}, in.references(), in.scores.data());
    benchmark::ClobberMemory();
  }
  constexpr double kWindow = 2 * kShift + 1 + kSpread;
  report_share(state, 2 * kWindow * kWindow * in.bytes.size(),
               in.bytes.size() + 4.0 * field.size());
}

BENCHMARK_CAPTURE(jets_compare, phase, 1, 0, 0, 8)->Arg(1000)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(jets_compare, magnitude, 0, 1, 0, 16)->Arg(1000)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(jets_compare, displacement, 0, 0, 1, 85)
    ->Arg(1000)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK(jets_fit)->Arg(1)->Arg(38)->Arg(1000)->Unit(benchmark::kMicrosecond);

}  // namespace
