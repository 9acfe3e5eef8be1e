#include "anylight/turbo_hmm.hpp"

#include <algorithm>
#include <vector>

#include "anylight/illumination.hpp"
#include "limits.hpp"

namespace {

using namespace anylight;

constexpr Index kDims = 24, kComponents = 8, kShifts = kShiftsPerAxis * kShiftsPerAxis;

// For each site: the factorisation's triangle, and a row of the band for each of the multipliers,
// the pivot, and the two substitutions.
double banded_flops(GridShape grid) {
  const double width = static_cast<double>(std::min(grid.rows, grid.cols));
  return static_cast<double>(grid.size() * kDims) * (width * (width - 1) + 8 * width);
}

// The arguments are rows and columns.
void illumination(benchmark::State& state, FieldMethod method) {
  const GridShape grid{state.range(0), state.range(1)};
  const Eigen::ArrayXf residual = Eigen::ArrayXf::Random(grid.size() * kDims);
  const Eigen::ArrayXf variance = residual + 2, s2 = Eigen::ArrayXf::Ones(kDims);
  Eigen::ArrayXf field(residual.size());
  const FieldOptions options{method};
  for (auto _ : state) {
    solve_illumination(grid, {residual.data(), grid.size(), kDims},
                       {variance.data(), grid.size(), kDims}, s2.data(), options,
                       {field.data(), grid.size(), kDims});
    benchmark::ClobberMemory();
  }
  // A pass sends four messages of 8 operations through each site, and combines them in 12 more.
  const double pass_flops = 44.0 * options.passes * static_cast<double>(field.size());
  report_share(state, method == FieldMethod::kBanded ? banded_flops(grid) : pass_flops,
               12.0 * static_cast<double>(field.size()));
}

// The argument is the number of references.
void turbo_hmm_score(benchmark::State& state, FieldMethod method) {
  const TurboHmmShape shape{{8, 8}, kDims};
  const Index sites = shape.sites.size(), count = state.range(0);
  const Eigen::ArrayXf weights = Eigen::ArrayXf::Constant(sites * kComponents, 1.0f / kComponents);
  const Eigen::ArrayXf offsets = 0.1f * Eigen::ArrayXf::Random(weights.size() * kDims);
  const Eigen::ArrayXf variances = 0.02f + 0.1f * offsets;
  const std::vector<float> taps(4 * sites * 5, 0.2f), s2(kDims, 0.005f);
  const TurboHmmOptions options{3, 1, {method}};
  const TurboHmm model({shape,
                        kComponents,
                        1e-4f,
                        weights.data(),
                        offsets.data(),
                        variances.data(),
                        {taps.data(), 2},
                        s2.data()},
                       options);
  const Index size = shape.cells().size() * kDims;
  const Eigen::ArrayX<FeatureCode> codes =
      (64 * Eigen::ArrayXf::Random((count + 1) * size).abs()).cast<FeatureCode>();
  std::vector<float> scores(count);
  for (auto _ : state) {
    model.score(codes.data(), {codes.data() + size, count, size}, scores.data());
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * count);
  // Two multiply-adds for each dimension of a Gaussian, and about 16 operations for its
  // exponential.
  const double emission_flops = sites * kShifts * kComponents * (4.0 * kDims + 16);
  report_share(state, options.iterations * (emission_flops + banded_flops(shape.sites)) * count,
               static_cast<double>(count * size));
}

BENCHMARK_CAPTURE(illumination, banded_cholesky, FieldMethod::kBanded)
    ->Args({8, 8})
    ->Args({32, 48})
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(illumination, gaussian_passes, FieldMethod::kPasses)
    ->Args({8, 8})
    ->Args({32, 48})
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(turbo_hmm_score, viterbi, FieldMethod::kBanded)
    ->Arg(1)
    ->Arg(100)
    ->Arg(1000)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(turbo_hmm_score, forward_backward, FieldMethod::kPasses)
    ->Arg(100)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
