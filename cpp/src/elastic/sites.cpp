// What one face says of itself: where it is visible, how well strangers would match it there, and
// whether it is an upright face at all.
#include "core/checks.hpp"
#include "core/flush_to_zero.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {
namespace {

// The site network knows only the damage that it was fitted on. So visibility also fades out
// between these two novelties, whatever the cause. Lower ones trust unusual faces less too.
constexpr float kFamiliar = 1.7f, kForeign = 3.5f;
constexpr float kLeastNovelty = 0.1f, kMostNovelty = 1e3f;

using Features = Eigen::Array<float, kSites.size(), kFeatures>;

// A filter's mean power over the kStep x kStep pixels about each site.
Sites cell_power(const DenseFace& face, Index filter) {
  using Line = Eigen::Array<float, kField.cols, 1>;
  constexpr Index kFirstY = kReachY - kStep / 2, kFirstX = kWindowLeft + kReachX - kStep / 2;
  Sites power;
  for (Index row = 0; row < kSites.rows; ++row) {
    Line sum = Line::Zero();
    for (Index y = kFirstY + row * kStep; y < kFirstY + (row + 1) * kStep; ++y) {
      sum += Line::Map(face.jets[y][2 * filter]).square() +
             Line::Map(face.jets[y][2 * filter + 1]).square();
    }
    for (Index col = 0; col < kSites.cols; ++col) {
      power[row * kSites.cols + col] = sum.segment<kStep>(kFirstX + col * kStep).sum();
    }
  }
  return power / (kStep * kStep);
}

Sites jet_part(const DenseFace& face, Index part) {
  using Spaced = Eigen::Stride<kStep * kJet * kField.cols, kStep>;
  Sites values;
  Grid::Map(values.data()) =
      Eigen::Map<const Grid, 0, Spaced>(&face.jets[kReachY][part][kWindowLeft + kReachX]);
  return values;
}

Sites measured(const DenseFace& face, Map map) {
  using Bytes = Eigen::Array<std::int8_t, kSites.size(), 1>;
  return Bytes::Map(face.summary.maps[map]).cast<float>() / kLogScale;
}

// Each feature but the novelty, less its usual value at the site.
void measure(const Model& model, const DenseFace& face, Features& features) {
  constexpr float kLeastPower = 0.01f;
  features.setZero();
  for (Index filter = 0; filter < kFilters; ++filter) {
    const Index band = filter / kOrientations;
    const Sites power = cell_power(face, filter);
    const Sites even = jet_part(face, 2 * filter), odd = jet_part(face, 2 * filter + 1);
    features.col(kPower + filter) = (power + kLeastPower).log();
    features.col(kCellPeak + band) += power.square();
    features.col(kJetPeak + band) += (even.square() + odd.square()).square();
    features.col(kPolarity + band) += even;
    features.col(kEvenPower + band) += even.square();
  }
  features.col(kTypicality) = similarity_to(face, model.mean_jets);
  features.col(kSharpness) = measured(face, kSharpnessMap);
  const Sites contrast = measured(face, kContrastMap), light = measured(face, kLightMap);
  features.col(kRelativeContrast) = contrast - contrast.mean();
  features.col(kContrast) = contrast;
  features.col(kLight) = light;
  features.col(kRelativeLight) = light - light.mean();
  features -= Features::Map(model.usual[0]);
}

// Of the face network's columns, only the first is used.
struct Inputs {
  SiteTable<kSiteInputs> site = SiteTable<kSiteInputs>::Zero();
  Eigen::Array<float, kPack, kFaceInputs> face = decltype(face)::Zero();
  Sites novelty;
};

// The squared Mahalanobis distance from real faces, for each feature: about 1 on a face.
Sites novelty_of(const Model& model, const float* smoothed_features) {
  SiteTable<kNovelty> whitened;
  evaluate(model.site_whitening, smoothed_features, kPaddedSites, whitened.data());
  Sites sum = Sites::Zero();
  for (Index f = 0; f < kNovelty; ++f) sum += whitened.col(f).head<kSites.size()>().square();
  return (sum / kNovelty).min(kMostNovelty);
}

const Inputs& inputs_of(const Model& model, const DenseFace& face) {
  thread_local const auto inputs = std::make_unique<Inputs>();
  Features features;
  measure(model, face, features);
  auto site = inputs->site.topRows<kSites.size()>();
  Index block = 0;
  for (Index f = 0; f < kFeatures; ++f) {
    if (f == kNovelty) {
      inputs->novelty = novelty_of(model, inputs->site.col(kFeatures).data());
      features.col(f) += (inputs->novelty + kLeastNovelty).log();
    }
    const Sites own = features.col(f), smooth = smoothed(own);
    site.col(f) = own;
    site.col(kFeatures + f) = smooth;
    site.col(2 * kFeatures + f).setConstant(own.mean());
    site.col(3 * kFeatures + f).setConstant(std::sqrt((smooth - own.mean()).square().mean()));
    site.col(4 * kFeatures + f) = Sites::Map(model.usual[f]);
    for (Index y = 0; y < kSites.rows && f < kContrast; y += kBlock) {
      for (Index x = 0; x < kSites.cols; x += kBlock) {
        inputs->face(0, block++) = Grid::Map(own.data()).block<kBlock, kBlock>(y, x).mean();
      }
    }
  }
  site.col(5 * kFeatures) = site_rows();
  site.col(5 * kFeatures + 1) = site_distances();
  return *inputs;
}

bool is_inside(View<const std::uint8_t> inside, Index site) {
  if (inside.rows == 0) return true;
  const Index y = kFirstSiteY + site / kSites.cols * kStep,
              x = kFirstSiteX + site % kSites.cols * kStep;
  return inside.row((2 * y + 1) * inside.rows /
                    (2 * kImage.rows))[(2 * x + 1) * inside.cols / (2 * kImage.cols)] != 0;
}

}  // namespace

void summarise(const Model& model, View<const std::uint8_t> inside, DenseFace& face) {
  const Inputs& inputs = inputs_of(model, face);
  SiteTable<2> maps;
  Pack upright;
  evaluate(model.site, inputs.site.data(), kPaddedSites, maps.data());
  evaluate(model.face, inputs.face.data(), kPack, upright.data());
  maps = maps.max(0.0f).min(1.0f) * kShareScale;
  maps.col(kVisibilityMap).head<kSites.size()>() *=
      ((kForeign - inputs.novelty) / (kForeign - kFamiliar)).max(0.0f).min(1.0f);
  float total = 0;
  for (Index site = 0; site < kSites.size(); ++site) {
    const float visibility = is_inside(inside, site) ? maps.col(kVisibilityMap)[site] : 0;
    face.summary.maps[kVisibilityMap][site] = quantise(visibility);
    face.summary.maps[kBackgroundMap][site] = quantise(maps.col(kBackgroundMap)[site]);
    total += visibility;
  }
  face.summary.visible_share = quantise(total / kSites.size());

  Eigen::Array<float, kPack, kNovelty> style;
  const decltype(style) means = inputs.site.block<kPack, kNovelty>(0, 2 * kFeatures);
  evaluate(model.face_whitening, means.data(), kPack, style.data());
  for (Index f = 0; f < kNovelty; ++f) face.summary.style[f] = quantise(style(0, f) * kLogScale);
  face.summary.is_upright = upright[0] >= 0;
}

void Matcher::network_inputs(const DenseFace& probe, float* site_inputs, float* face_inputs) const {
  check::not_null("site_inputs", site_inputs);
  check::not_null("face_inputs", face_inputs);
  const FlushToZero flush_to_zero;
  const Inputs& inputs = inputs_of(model_, probe);
  Eigen::ArrayXXf::Map(site_inputs, kSites.size(), kSiteInputs) =
      inputs.site.topRows<kSites.size()>();
  Floats(face_inputs, kFaceInputs) = inputs.face.row(0).transpose();
}

}  // namespace anylight::elastic
