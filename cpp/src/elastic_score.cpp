// From decoded pairs to scores.
#include <algorithm>
#include <limits>

#include "elastic_parts.hpp"

namespace anylight::elastic {
namespace {

using Figures = Eigen::Array<float, 1, kFigures>;

// A pair in which either image is no upright face keeps its rank, far below any threshold.
constexpr float kNoFaceScore = -100.0f, kNoFaceScale = 0.1f;

Figures figures_of(const Correspondence& found) {
  SiteFigures sites;
  site_figures(found, sites);
  return sites.colwise().mean();
}

float weigh(const Correspondence& found, const Model& model) {
  // A copy is aligned, so that the sum is taken in one order wherever the model lies.
  const Figures weights(model.weights.data());
  return model.bias + (figures_of(found) * weights).sum();
}

std::vector<const Template*> addresses(const Template* references, Index count) {
  std::vector<const Template*> all(count);
  for (Index i = 0; i < count; ++i) all[i] = references + i;
  return all;
}

}  // namespace

void Matcher::score(const DenseFace& probe, const std::vector<const Template*>& references,
                    float* scores) const {
  decode(probe, references, [&](Index i, const Correspondence& found) {
    float score = weigh(found, model_);
    if (!probe.is_face || !references[i]->is_face) score = kNoFaceScore + kNoFaceScale * score;
    scores[i] = found.mirrored ? std::max(scores[i], score) : score;
  });
}

void Matcher::score(const DenseFace& probe, const Template* references, Index count,
                    float* scores) const {
  score(probe, addresses(references, count), scores);
}

void Matcher::figures(const DenseFace& probe, const Template* references, Index count,
                      float* out) const {
  decode(probe, addresses(references, count), [&](Index i, const Correspondence& found) {
    Figures::Map(out + (2 * i + found.mirrored) * kFigures) = figures_of(found);
  });
}

Explanation Matcher::explain(const DenseFace& probe, const Template& reference) const {
  Explanation best{};
  decode(probe, {&reference}, [&](Index, const Correspondence& found) {
    if (!found.mirrored || weigh(found, model_) > weigh(best.found, model_)) best.found = found;
  });
  SiteFigures sites;
  site_figures(best.found, sites);
  Floats(best.evidence.data(), kSites.size()) =
      (sites.rowwise() * Figures::Map(model_.weights.data())).rowwise().sum() /
      float{kSites.size()};
  return best;
}

}  // namespace anylight::elastic
