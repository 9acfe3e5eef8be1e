// From score terms to scores. The evidence network gives each site a log likelihood ratio against
// each kind of stranger: the ordinary one, and then those who share a pattern with the other face.
// With z the means over the sites, a pair must beat every kind:
//
//   score = softmin(z_0, softmax(softmin(z_1, z_2, ...), kUndecided))
//
// where softmax(a, b) = log(exp(a) + exp(b)), and softmin is its mirror image.
#include <numeric>

#include "core/checks.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {
namespace {

// Scales the score of a pair that holds no upright face.
constexpr float kNoFaceScale = 0.1f;
// No pair of faces scores lower, and so none is taken for such a pair.
constexpr float kLowestScore = -50.0f;

float softmax(float a, float b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }
float softmin(float a, float b) { return -softmax(-a, -b); }

// Returns the score, and each site's share of it if that is asked for.
float weigh(const Model& model, const DenseFace& probe, const Template& reference,
            const Correspondence& found, float* shares = nullptr) {
  SiteTable<kTerms> terms;
  SiteTable<kKinds> table;
  site_terms(probe, reference, found, terms);
  evaluate(model.evidence, terms.data(), kPaddedSites, table.data());
  table = table.min(kMostAtSite);

  const auto evidence = [&](Index kind) { return table.col(kind).head<kSites.size()>(); };
  float ratios[kKinds];
  for (Index kind = 0; kind < kKinds; ++kind) ratios[kind] = evidence(kind).mean();
  const float sharing = std::accumulate(ratios + 2, ratios + kKinds, ratios[1], softmin);
  float score = std::max(softmin(ratios[0], softmax(sharing, kUndecided)), kLowestScore);
  if (!probe.summary.is_upright || !reference.summary.is_upright) {
    score = kNoFaceScore + kNoFaceScale * std::min(score, -kLowestScore);
  }
  if (shares) {
    // Each kind counts by how likely it is, and what is left over is spread evenly.
    const float any = softmin(ratios[0], sharing);
    Sites sum = Sites::Zero();
    for (Index kind = 0; kind < kKinds; ++kind)
      sum += std::exp(any - ratios[kind]) * evidence(kind);
    Sites::Map(shares) = (sum - sum.mean() + score) / kSites.size();
  }
  return score;
}

}  // namespace

void Matcher::score(const DenseFace& probe, const References& references, float* scores) const {
  if (!references.empty()) check::not_null("scores", scores);
  decode(probe, references, [&](Index i, const Correspondence& found) {
    scores[i] = weigh(model_, probe, *references[i], found);
  });
}

Explanation Matcher::explain(const DenseFace& probe, const Template& reference) const {
  Explanation out{};
  decode(probe, {&reference}, [&](Index, const Correspondence& found) {
    const PairedMaps maps = paired_maps(probe.summary, reference.summary, found);
    weigh(model_, probe, reference, found, out.evidence.data());
    Sites::Map(out.shift_y.data()) = found.shift_y;
    Sites::Map(out.shift_x.data()) = found.shift_x;
    Sites::Map(out.light.data()) = maps.probe.col(kLightMap) - maps.reference.col(kLightMap);
    out.mirrored = found.mirrored;
  });
  return out;
}

}  // namespace anylight::elastic
