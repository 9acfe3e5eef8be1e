// Each site's Gaussian mixture, in the form in which the emissions evaluate it.
#pragma once

#include <vector>

#include "anylight/turbo_hmm.hpp"

namespace anylight {

// A component's log density is constant + sum over dimensions of e (linear + quadratic e), where
// the error e is the query's feature minus the illumination and the template's feature.
struct Mixtures {
  explicit Mixtures(const TurboHmmParameters& parameters);

  TurboHmmShape shape;
  Index components;
  std::vector<float> constants;          // [site][component]
  std::vector<float> linear, quadratic;  // [site][dimension][component]
  // [site][dimension]: the one Gaussian with the mixture's mean and variance.
  std::vector<float> overall_offsets, overall_precisions;
};

}  // namespace anylight
