#include "anylight/elastic.hpp"

#include <vector>

#include "limits.hpp"

namespace {

using namespace anylight;
using namespace anylight::elastic;

Network empty_network(const std::vector<Index>& widths) {
  Network network;
  for (std::size_t i = 1; i < widths.size(); ++i) {
    network.push_back(
        {widths[i - 1], widths[i], std::vector<float>((widths[i - 1] + 1) * widths[i])});
  }
  return network;
}

// Networks of the shipped model's sizes.
Model empty_model() {
  Model model;
  model.site_whitening = model.face_whitening = empty_network({kNovelty, kNovelty});
  model.site = empty_network({kSiteInputs, 48, 16, 2});
  model.face = empty_network({kFaceInputs, 16, 1});
  model.evidence = empty_network({kTerms, 32, kKinds});
  return model;
}

// The time does not depend on what the crops show.
struct Faces {
  explicit Faces(Index count) {
    for (Index i = 0; i < count; ++i) {
      templates.push_back(i < 16 ? template_of(*matcher.prepare(crop())) : templates[i % 16]);
    }
    for (const Template& one : templates) references.push_back(&one);
  }

  ConstImage crop() {
    pixels = Eigen::ArrayXf::Random(128 * 112).abs();
    return {pixels.data(), 128, 112};
  }

  const Matcher matcher{empty_model()};
  Eigen::ArrayXf pixels;
  std::vector<Template> templates;
  References references;
};

void elastic_features(benchmark::State& state) {
  Faces faces(0);
  const ConstImage crop = faces.crop();
  for (auto _ : state) benchmark::DoNotOptimize(faces.matcher.prepare(crop));
}

void elastic_score(benchmark::State& state) {
  const Index count = state.range(0);
  Faces faces(count);
  const Probe probe = faces.matcher.prepare(faces.crop());
  std::vector<float> scores(count);
  for (auto _ : state) faces.matcher.score(*probe, faces.references, scores.data());
  state.SetItemsProcessed(state.iterations() * count);
  // In both orientations, each state has a dot product, and 78 operations in the decoder.
  const double states = 2.0 * static_cast<double>(count * kSites.size() * kShifts.size());
  report_share(state, states * (2 * kJet + 78), static_cast<double>(count * sizeof(Template)));
}

void elastic_sketch(benchmark::State& state, bool close) {
  Faces faces(state.range(0));
  const Probe probe = faces.matcher.prepare(faces.crop());
  std::vector<float> scores(faces.references.size());
  for (auto _ : state) {
    sketch_scores(*probe, faces.references, {close, false}, scores.data());
    benchmark::DoNotOptimize(scores.data());
  }
}

BENCHMARK(elastic_features);
BENCHMARK(elastic_score)->Arg(5)->Arg(38);
BENCHMARK_CAPTURE(elastic_sketch, rough, false)->Arg(38)->Arg(10000);
BENCHMARK_CAPTURE(elastic_sketch, close, true)->Arg(38)->Arg(1000);

}  // namespace
