// From a crop to its jets.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "anylight/resample.hpp"
#include "core/checks.hpp"
#include "core/flush_to_zero.hpp"
#include "core/unroll.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {
namespace {

// Added before the logarithm. More hides the noise in shadows, and their detail with it.
constexpr float kBlack = 2.0f / 255;
// Of the blurs that give the light and the contrast, in pixels.
constexpr float kLightSigma = 2.0f, kContrastSigma = 1.5f;
constexpr Index kBlurRadius = 6;
// The share of the mean contrast that is added to the local one, so that flat skin stays flat.
constexpr float kContrastFloor = 0.1f;

using Field = Eigen::Map<Eigen::Array<float, kField.size(), 1>>;

// The pixel that stands at `i` when a line of `size` is mirrored at its ends.
constexpr Index reflect(Index i, Index size) {
  return i < 0 ? -1 - i : i < size ? i : 2 * size - 1 - i;
}

void blur(const float* source, float sigma, float* target) {
  Eigen::Array<float, kBlurRadius + 1, 1> taps;
  taps = (-0.5f * (taps.LinSpaced(0, kBlurRadius) / sigma).square()).exp();
  taps /= 2 * taps.sum() - 1;
  const auto filter = [&taps](float* out, auto at) {
    for (Index x = 0; x < kField.cols; x += kPack) {
      Pack sum = taps[0] * pack(at(0) + x);
      ANYLIGHT_UNROLL
      for (Index k = 1; k <= kBlurRadius; ++k)
        sum += taps[k] * (pack(at(k) + x) + pack(at(-k) + x));
      pack(out + x) = sum;
    }
  };
  alignas(64) float line[kPack + kField.cols + kPack];
  float* const middle = line + kPack;
  for (Index y = 0; y < kField.rows; ++y) {
    filter(middle, [&](Index k) { return source + reflect(y + k, kField.rows) * kField.cols; });
    std::reverse_copy(middle, middle + kBlurRadius, middle - kBlurRadius);
    std::reverse_copy(middle + kField.cols - kBlurRadius, middle + kField.cols,
                      middle + kField.cols);
    filter(target + y * kField.cols, [&](Index k) { return middle + k; });
  }
}

// Resizes the crop into the field, and mirrors it into the margin.
void place(ConstImage crop, float* scratch, float* field) {
  const Image small{scratch, kImage.rows, kImage.cols};
  resize(crop, small);
  for (Index y = 0; y < kField.rows; ++y) {
    const float* const row = small.row(reflect(y - kTop, kImage.rows));
    float* out = std::reverse_copy(row, row + kLeft, field + y * kField.cols);
    out = std::copy_n(row, kImage.cols, out);
    std::reverse_copy(row + kImage.cols - kLeft, row + kImage.cols, out);
  }
}

// Takes the square root of each magnitude, keeps its phase, and gives each band the same length.
// A flat patch stays 0. Sharpness is the logarithm of the fine band over the coarse one.
void equalise(float (&jets)[kJet][kField.cols], float* sharpness) {
  // A textured band's magnitudes sum to about 1. One far fainter is not made as long.
  constexpr float kFaint = 0.04f, kFlat = 1e-8f;
  for (Index x = 0; x < kField.cols; x += kPack) {
    Pack totals[kBands];
    for (Index band = 0; band < kBands; ++band) {
      const auto filters = jets + band * 2 * kOrientations;
      Pack scales[kOrientations], total = Pack::Zero();
      ANYLIGHT_UNROLL
      for (Index a = 0; a < kOrientations; ++a) {
        const Pack power =
            pack(filters[2 * a] + x).square() + pack(filters[2 * a + 1] + x).square();
        const Pack magnitude = (power + kFlat).sqrt();
        scales[a] = magnitude.rsqrt();
        total += magnitude;
      }
      const Pack unit = ((total + kFaint) * float{kBands}).rsqrt();
      ANYLIGHT_UNROLL
      for (Index a = 0; a < kOrientations; ++a) {
        const Pack scale = scales[a] * unit;
        pack(filters[2 * a] + x) *= scale;
        pack(filters[2 * a + 1] + x) *= scale;
      }
      totals[band] = total;
    }
    pack(sharpness + x) = (totals[0] / totals[1]).log();
  }
}

// Keeps a field's values at the sites.
void keep_sites(const float* field, std::int8_t* map) {
  for (Index site = 0; site < kSites.size(); ++site) {
    const auto [y, x] = window_of(site);
    map[site] = quantise(field[(y + kReachY) * kField.cols + x + kReachX] * kLogScale);
  }
}

}  // namespace

// Wavelengths below 3.5 px are lost in small photos, and those above 6 px follow the light. The
// wide window makes the filters' responses more independent than the usual sigma of 0.5 does.
Matcher::Matcher(const Model& model)
    : model_(model), bank_({{3.5, 6.0}, kOrientations, 0.65, 2.5}) {
  check::numbers("the usual features", model.usual[0], kFeatures * kSites.size(), -1e6f, 1e6f);
  check_network("the site whitening", model.site_whitening, kNovelty, kNovelty);
  check_network("the face whitening", model.face_whitening, kNovelty, kNovelty);
  check_network("the site network", model.site, kSiteInputs, 2);
  check_network("the face network", model.face, kFaceInputs, 1);
  check_network("the evidence network", model.evidence, kTerms, kKinds);
}

void Matcher::measure(ConstImage crop, bool logarithm, DenseFace& face) const {
  check::image("the crop", crop);
  // Wider than 0..1, for normalisers that overshoot.
  check::numbers("the crop", crop.data, crop.rows * crop.cols, -1e3f, 1e3f);
  thread_local AlignedVector<float> scratch(4 * kField.size());
  Field image(scratch.data()), spare(scratch.data() + kField.size());
  Field light(scratch.data() + 2 * kField.size()), contrast(scratch.data() + 3 * kField.size());

  place(crop, spare.data(), image.data());
  if (logarithm) {
    image = (image.cwiseMax(0.0f) + kBlack).log();
  } else {
    image -= 1.0f;  // the logarithm's tangent at white, so that the light keeps its usual range
  }
  // Evening out the contrast keeps a shadow's edge from drowning the texture beside it.
  blur(image.data(), kLightSigma, light.data());
  image -= light;
  spare = image.abs();
  blur(spare.data(), kContrastSigma, contrast.data());
  image /= contrast + (kContrastFloor * contrast.mean() + 1e-3f);
  contrast = (contrast + 1e-3f).log();

  bank_.responses({image.data(), kField.rows, kField.cols},
                  {face.jets[0][0], face.jets[0][1], kJet * kField.cols, 2 * kField.cols});
  for (Index y = 0; y < kField.rows; ++y) equalise(face.jets[y], &spare[y * kField.cols]);
  keep_sites(contrast.data(), face.summary.maps[kContrastMap]);
  keep_sites(light.data(), face.summary.maps[kLightMap]);
  keep_sites(spare.data(), face.summary.maps[kSharpnessMap]);
}

Probe Matcher::prepare(ConstImage crop, View<const std::uint8_t> inside, ConstImage plain) const {
  if (inside.rows != 0 || inside.cols != 0) check::image("inside", inside);
  const FlushToZero flush_to_zero;
  const std::shared_ptr<DenseFace> face(new DenseFace);  // not make_shared, which would zero it
  const bool has_plain = plain.rows != 0 || plain.cols != 0;
  measure(has_plain ? plain : crop, has_plain || model_.logarithm, *face);
  summarise(model_, inside, *face);
  if (has_plain) {
    const Summary summary = face->summary;
    measure(crop, model_.logarithm, *face);
    face->summary = summary;
  }
  sketch_probe(*face);
  return face;
}

const Summary& summary_of(const DenseFace& probe) { return probe.summary; }

Template template_of(const DenseFace& probe) {
  Template out{};
  for (Index site = 0; site < kSites.size(); ++site) {
    const Index y = window_of(site).y + kReachY, x = window_of(site).x + kReachX;
    for (Index c = 0; c < kJet; ++c) out.jets[site][c] = quantise(probe.jets[y][c][x] * kJetScale);
  }
  out.summary = probe.summary;
  sketch_template(out);
  return out;
}

// The sites of a row are reversed, and each angle a turns to pi - a.
void mirror_jets(const SiteJets& jets, SiteJets& mirrored) {
  for (Index site = 0; site < kSites.size(); ++site) {
    const std::int8_t* const from = jets[mirror_site(site)];
    std::int8_t* const to = mirrored[site];
    for (Index band = 0; band < kJet; band += 2 * kOrientations) {
      // Angle 0 becomes pi, which is its own conjugate.
      to[band] = from[band];
      to[band + 1] = static_cast<std::int8_t>(-from[band + 1]);
      for (Index a = 1; a < kOrientations; ++a) {
        std::memcpy(to + band + 2 * a, from + band + 2 * (kOrientations - a), 2);
      }
    }
  }
}

}  // namespace anylight::elastic
