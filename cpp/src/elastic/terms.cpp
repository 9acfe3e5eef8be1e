// The score terms of a decoded pair. Each is bounded, so that no unusual image can buy a high score
// with one of them.
#include <numeric>

#include "core/checks.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {
namespace {

// The logarithm of a usual face's contrast.
constexpr float kUsualContrast = -3.0f;

// Keeps small values, and squeezes large ones into -1..1.
Sites squeezed(const Sites& values) { return values / (1 + values.abs()); }

// How far each site stands out from its face.
Sites relative(const Sites& values) { return squeezed(values - values.mean()); }

// How much a shift differs from those above and to the left.
Sites roughness(const Sites& shifts) {
  constexpr Index kRows = kSites.rows - 1, kCols = kSites.cols - 1;
  const auto grid = Grid::Map(shifts.data());
  Sites result = Sites::Zero();
  auto out = Grid::Map(result.data());
  out.bottomRows<kRows>() += (grid.bottomRows<kRows>() - grid.topRows<kRows>()).abs();
  out.rightCols<kCols>() += (grid.rightCols<kCols>() - grid.leftCols<kCols>()).abs();
  return squeezed(result / 2);
}

// The site of the probe that lies nearest to where a site of the reference was found.
Index nearest_site(Index site, const Correspondence& found) {
  const auto nearest = [](Index at, float shift, Index size) {
    return std::clamp<Index>(static_cast<Index>(static_cast<float>(at) + shift / kStep + 0.5f), 0,
                             size - 1);
  };
  return nearest(site / kSites.cols, found.shift_y[site], kSites.rows) * kSites.cols +
         nearest(site % kSites.cols, found.shift_x[site], kSites.cols);
}

Sites coarse_similarity(const DenseFace& probe, const Template& reference,
                        const Correspondence& found) {
  SiteJets mirror;
  if (found.mirrored) mirror_jets(reference.jets, mirror);
  const SiteJets& jets = found.mirrored ? mirror : reference.jets;
  const auto nearest = [](float shift, Index reach) {
    return std::clamp<Index>(static_cast<Index>(shift + reach + 0.5f), 0, 2 * reach);
  };
  Sites sums = Sites::Zero();
  for (Index site = 0; site < kSites.size(); ++site) {
    const Index y = window_of(site).y + nearest(found.shift_y[site], kReachY);
    const Index x = window_of(site).x + nearest(found.shift_x[site], kReachX);
    for (Index c = kJet / kBands; c < kJet; ++c) sums[site] += jets[site][c] * probe.jets[y][c][x];
  }
  return sums * (kBands / kJetScale);
}

float shared_style(const Summary& a, const Summary& b) {
  const float mean = std::inner_product(a.style, a.style + kNovelty, b.style, 0) /
                     (kNovelty * kLogScale * kLogScale);
  return mean / (1 + std::abs(mean));
}

}  // namespace

PairedMaps paired_maps(const Summary& probe, const Summary& reference,
                       const Correspondence& found) {
  PairedMaps maps;
  for (Index site = 0; site < kSites.size(); ++site) {
    const Index there = nearest_site(site, found), here = found.mirrored ? mirror_site(site) : site;
    for (Index map = 0; map < kMaps; ++map) {
      maps.probe(site, map) = probe.maps[map][there] * (1 / scale_of(map));
      maps.reference(site, map) = reference.maps[map][here] * (1 / scale_of(map));
    }
  }
  return maps;
}

void site_terms(const DenseFace& probe, const Template& reference, const Correspondence& found,
                SiteTable<kTerms>& terms) {
  const PairedMaps maps = paired_maps(probe.summary, reference.summary, found);
  const auto lower = [&](Map map) -> Sites {
    return maps.probe.col(map).min(maps.reference.col(map));
  };
  const auto higher = [&](Map map) -> Sites {
    return maps.probe.col(map).max(maps.reference.col(map));
  };
  auto out = terms.topRows<kSites.size()>();

  const Sites background = (lower(kBackgroundMap) + higher(kBackgroundMap)) / 2;
  out.col(kSimilarity) = found.similarity;
  out.col(kCoarseSimilarity) = coarse_similarity(probe, reference, found);
  const Sites prominence = (2 * lower(kContrastMap)).exp();
  out.col(kFaceSimilarity).setConstant(found.similarity.mean());
  out.col(kFeatureSimilarity).setConstant((found.similarity * prominence).sum() / prominence.sum());
  out.col(kNearbyExcess) = smoothed(found.similarity - background);
  out.col(kCertainty) = found.certainty;

  out.col(kLowerVisibility) = lower(kVisibilityMap);
  out.col(kHigherVisibility) = higher(kVisibilityMap);
  out.col(kFaceVisibility).setConstant(higher(kVisibilityMap).mean());
  out.col(kLowerBackground) = lower(kBackgroundMap);
  out.col(kHigherBackground) = higher(kBackgroundMap);
  out.col(kLowerContrast) = squeezed((lower(kContrastMap) - kUsualContrast) / 2);
  out.col(kHigherContrast) = squeezed((higher(kContrastMap) - kUsualContrast) / 2);
  out.col(kLowerSharpness) = squeezed(lower(kSharpnessMap));
  out.col(kHigherSharpness) = squeezed(higher(kSharpnessMap));

  const Sites gap = squeezed(2 * (higher(kLightMap) - lower(kLightMap)));
  out.col(kLightGap) = gap;
  out.col(kFaceLightGap).setConstant(gap.mean());
  out.col(kSharedLight) =
      relative(maps.probe.col(kLightMap)) * relative(maps.reference.col(kLightMap));

  out.col(kSharedStyle).setConstant(shared_style(probe.summary, reference.summary));

  out.col(kRoughnessDown) = roughness(found.shift_y);
  out.col(kRoughnessAcross) = roughness(found.shift_x);
  out.col(kRow) = site_rows();
  out.col(kDistanceFromMiddle) = site_distances();
  out.col(kMirrored).setConstant(found.mirrored);

  terms.bottomRows<kPaddedSites - kSites.size()>().setZero();
  terms = terms.max(-1.0f).min(1.0f);
}

void score_terms(const DenseFace& probe, const References& references, float* terms) {
  if (!references.empty()) check::not_null("terms", terms);
  decode(probe, references, [&](Index i, const Correspondence& found) {
    SiteTable<kTerms> table;
    site_terms(probe, *references[i], found, table);
    Eigen::ArrayXXf::Map(terms + i * kTerms * kSites.size(), kSites.size(), kTerms) =
        table.topRows<kSites.size()>();
  });
}

}  // namespace anylight::elastic
