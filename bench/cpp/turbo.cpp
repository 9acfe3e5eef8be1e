#include "anylight/turbo.hpp"

#include <vector>

#include "limits.hpp"

namespace {

using namespace anylight;

void forward_backward(benchmark::State& state, TurboShape shape, Index radius, int rounds) {
  const Eigen::ArrayXf log_emissions = 4 * Eigen::ArrayXf::Random(shape.size());
  Eigen::ArrayXf posterior(shape.size());
  const Index width = 2 * radius + 1;
  const std::vector<float> taps(4 * shape.sites.size() * width, 1.0f / width);
  TurboDecoder decoder(shape);
  for (auto _ : state) {
    decoder.decode(log_emissions.data(), {taps.data(), radius}, rounds, {posterior.data()});
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * shape.lanes);
  // For each state: an exponential; in each round, four messages of two convolutions, a product,
  // a sum and a scaling, and two products of three.
  const double states = static_cast<double>(shape.sites.size() * shape.shifts.size() * shape.lanes);
  report_share(state, states * (16 + rounds * (4 * (4.0 * width + 2) + 6)), 8 * states);
}

BENCHMARK_CAPTURE(forward_backward, turbo_hmm_16_pairs, {{8, 8}, {5, 5}, 16}, 4, 2);
BENCHMARK_CAPTURE(forward_backward, motion_640x480, {{80, 107}, {15, 15}, 1}, 2, 2);

}  // namespace
