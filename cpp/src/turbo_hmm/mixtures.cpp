#include "turbo_hmm/mixtures.hpp"

#include <cmath>

namespace anylight {
namespace {

constexpr double kLogTwoPi = 1.8378770664093453;

}  // namespace

Mixtures::Mixtures(const TurboHmmParameters& parameters)
    : shape(parameters.shape), components(parameters.components) {
  const Index dims = shape.dims;
  linear.resize(shape.sites.size() * dims * components);
  quadratic.resize(linear.size());
  for (Index site = 0; site < shape.sites.size(); ++site) {
    std::vector<double> mean(dims), second_moment(dims);
    double total = 0;
    for (Index k = site * components; k < (site + 1) * components; ++k) {
      const double weight = parameters.weights[k];
      double constant = std::log(weight);
      total += weight;
      for (Index d = 0; d < dims; ++d) {
        const double offset = parameters.offsets[k * dims + d];
        const double variance = parameters.variances[k * dims + d];
        constant -= 0.5 * (kLogTwoPi + std::log(variance) + offset * offset / variance);
        const Index at = (site * dims + d) * components + k % components;
        linear[at] = static_cast<float>(offset / variance);
        quadratic[at] = static_cast<float>(-0.5 / variance);
        mean[d] += weight * offset;
        second_moment[d] += weight * (variance + offset * offset);
      }
      constants.push_back(static_cast<float>(constant));
    }
    for (Index d = 0; d < dims; ++d) {
      mean[d] /= total;
      overall_offsets.push_back(static_cast<float>(mean[d]));
      overall_precisions.push_back(
          static_cast<float>(1 / (second_moment[d] / total - mean[d] * mean[d])));
    }
  }
}

}  // namespace anylight
