#include "anylight/elastic.hpp"

#include <limits>
#include <numeric>
#include <vector>

#include "limits.hpp"

namespace {

using namespace anylight;
using namespace anylight::elastic;

// The time does not depend on what the crops show.
struct Faces {
  explicit Faces(Index count) : people(count) {
    for (Index i = 0; i < count; ++i) {
      references.push_back(i < 16 ? matcher.prepare_reference(crop()) : references[i % 16]);
    }
    std::iota(people.begin(), people.end(), 0);
  }

  ConstImage crop() {
    pixels = Eigen::ArrayXf::Random(128 * 112).abs();
    return {pixels.data(), 128, 112};
  }

  const Matcher matcher{Model{}};
  Eigen::ArrayXf pixels;
  std::vector<Template> references;
  std::vector<std::int32_t> people;
};

void elastic_features(benchmark::State& state) {
  Faces faces(0);
  const ConstImage crop = faces.crop();
  for (auto _ : state) benchmark::DoNotOptimize(faces.matcher.prepare_probe(crop));
}

void elastic_score(benchmark::State& state) {
  const Index count = state.range(0);
  Faces faces(count);
  const Probe probe = faces.matcher.prepare_probe(faces.crop());
  std::vector<float> scores(count);
  for (auto _ : state) faces.matcher.score(*probe, faces.references.data(), count, scores.data());
  state.SetItemsProcessed(state.iterations() * count);
  // In both orientations, each state has a dot product, and 78 operations in the decoder.
  const double states = 2.0 * static_cast<double>(count * kSites.size() * kShifts.size());
  report_share(state, states * (2 * kJet + 78), static_cast<double>(count * sizeof(Template)));
}

// A probe that the first round settles, or a stranger, for whom the search goes to its end.
void elastic_search(benchmark::State& state, float enough) {
  const Index count = state.range(0);
  Faces faces(count);
  const Probe probe = faces.matcher.prepare_probe(faces.crop());
  for (auto _ : state) {
    benchmark::DoNotOptimize(faces.matcher.search(*probe, faces.references.data(),
                                                  faces.people.data(), count, 5, enough));
  }
}

constexpr float kInfinity = std::numeric_limits<float>::infinity();
BENCHMARK(elastic_features);
BENCHMARK(elastic_score)->Arg(5)->Arg(38);
BENCHMARK_CAPTURE(elastic_search, settled, -kInfinity)->Arg(38)->Arg(1000)->Arg(10000);
BENCHMARK_CAPTURE(elastic_search, stranger, kInfinity)->Arg(38)->Arg(1000)->Arg(10000);

}  // namespace
