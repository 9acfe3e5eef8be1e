// The figures of a decoded pair that the score weighs. Each is bounded, so that no unusual image
// can buy a high score with one of them.
#include "elastic_parts.hpp"

namespace anylight::elastic {
namespace {

using Sites = Eigen::Array<float, kSites.size(), 1>;

// Keeps small values, and squeezes large ones into -1..1.
Sites squeezed(const Sites& values) { return values / (1 + values.abs()); }
Sites centred(const Sites& values) { return values - values.mean(); }

// Each site's row and column, from the middle of the grid.
const Sites kRow =
    Sites::NullaryExpr([](Index i) { return i / kSites.cols - (kSites.rows - 1) / 2.0f; });
const Sites kColumn =
    Sites::NullaryExpr([](Index i) { return i % kSites.cols - (kSites.cols - 1) / 2.0f; });

// What an affine warp leaves unexplained of a shift, in pixels.
Sites bend(const SiteMap& shifts) {
  Sites rest = centred(Sites(shifts.data()));
  for (const Sites* axis : {&kRow, &kColumn})
    rest -= *axis * ((rest * *axis).sum() / axis->square().sum());
  return rest.abs().min(2.0f);
}

}  // namespace

void site_figures(const Correspondence& found, SiteFigures& out) {
  const Sites similarity(found.similarity.data());
  const Sites strong = similarity * similarity.abs();
  const Sites probe_contrast(found.probe_contrast.data());
  const Sites reference_contrast(found.reference_contrast.data());
  const Sites light_gap =
      squeezed(2 * (Sites(found.probe_light.data()) - Sites(found.reference_light.data()))).abs();

  out.col(0) = strong;
  out.col(1) = Sites(found.fine.data());
  out.col(2) = strong * (kRow < -4.5f).cast<float>();
  out.col(3) = similarity * squeezed(centred(probe_contrast.max(reference_contrast)));
  out.col(4) = similarity * squeezed(centred(probe_contrast.min(reference_contrast)));
  out.col(5) = similarity * squeezed(centred(probe_contrast + reference_contrast));
  out.col(6) = squeezed(centred(probe_contrast)) * squeezed(centred(reference_contrast));
  out.col(7) = light_gap;
  out.col(8) = similarity * light_gap;
  out.col(9) = strong * light_gap;
  out.col(10) = squeezed(2 * (probe_contrast - reference_contrast)).abs();
  out.col(11) = bend(found.shift_y);
  out.col(12) = bend(found.shift_x);
  out.col(13).setConstant(found.mirrored);
}

}  // namespace anylight::elastic
