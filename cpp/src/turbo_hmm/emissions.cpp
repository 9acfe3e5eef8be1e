#include "turbo_hmm/emissions.hpp"

#include <algorithm>

#include "core/fast_exp.hpp"
#include "core/unroll.hpp"

namespace anylight {
namespace {

using Indices = Eigen::Array<std::int32_t, kPack, 1>;

// The index of each lane's first maximum. The loop over lanes is for the compiler to vectorise:
// Eigen does not vectorise comparisons.
Indices argmax(const Pack* values, Index count, Index step) {
  Pack best = values[0];
  Indices place = Indices::Zero();
  for (std::int32_t i = 1; i < count; ++i) {
    const Pack& value = values[i * step];
    ANYLIGHT_KEEP_LOOP
    for (Index lane = 0; lane < kPack; ++lane) {
      place[lane] = std::max(place[lane], i * (value[lane] > best[lane]));
    }
    best = best.max(value);
  }
  return place;
}

}  // namespace

SiteEmissions::SiteEmissions(const Mixtures& mixtures, const LaneCodes& templates)
    : mixtures_(mixtures),
      templates_(templates),
      dims_(mixtures.shape.dims),
      observed_(mixtures.shape.sites.size() * dims_),
      densities_(mixtures.constants.size() * kShifts),
      slopes_(mixtures.components * dims_),
      intercepts_(mixtures.components),
      at_one_shift_(mixtures.components * kShifts) {}

// The template's cell that a site is compared with at a shift.
Index SiteEmissions::cell(Index site, Index shift) const {
  const Index cols = mixtures_.shape.sites.cols;
  return (site / cols * kCellsPerSite + shift / kShiftsPerAxis) * mixtures_.shape.cells().cols +
         site % cols * kCellsPerSite + shift % kShiftsPerAxis;
}

ShiftedErrors SiteEmissions::errors_of(Index site, const Pack* observed) const {
  ShiftedErrors errors{observed, {}, templates_.unit()};
  const Index corner = cell(site, 0), pitch = mixtures_.shape.cells().cols;
  ANYLIGHT_UNROLL_FULLY
  for (Index shift = 0; shift < kShifts; ++shift) {
    errors.words[shift] =
        templates_.words(corner + shift / kShiftsPerAxis * pitch + shift % kShiftsPerAxis);
  }
  return errors;
}

Quadratics SiteEmissions::quadratics_of(Index site) const {
  const Index first = site * mixtures_.components;
  return {&mixtures_.constants[first], &mixtures_.linear[first * dims_],
          &mixtures_.quadratic[first * dims_]};
}

void SiteEmissions::evaluate(Index site, const Pack* observed, Pack* log_emissions) {
  sum_terms(errors_of(site, observed), quadratics_of(site), dims_, mixtures_.components,
            densities(site));
  std::copy_n(observed, dims_, &observed_[site * dims_]);
  mix(site, log_emissions);
}

// A quadratic changes by the step times its derivative halfway, which is linear in the error there.
void SiteEmissions::update(Index site, const Pack* observed, Pack* log_emissions) {
  const Index count = mixtures_.components, dims = dims_;
  const Quadratics terms = quadratics_of(site);
  Pack *const kept = &observed_[site * dims], *const slopes = slopes_.data(),
              *const intercepts = intercepts_.data();
  std::fill_n(intercepts, count, Pack::Zero());
  for (Index d = 0; d < dims; ++d) {
    const Pack step = observed[d] - kept[d], twice = step + step;
    kept[d] += 0.5f * step;
    for (Index k = 0; k < count; ++k) {
      intercepts[k] += step * terms.linear[d * count + k];
      slopes[d * count + k] = twice * terms.quadratic[d * count + k];
    }
  }
  sum_terms(errors_of(site, kept), Changes{intercepts, slopes}, dims, count, densities(site));
  std::copy_n(observed, dims, kept);
  mix(site, log_emissions);
}

// Sums the components' densities at each shift.
void SiteEmissions::mix(Index site, Pack* log_emissions) {
  const Index end = mixtures_.components * kShifts;
  // A row of shifts at a time: they are independent, and their sums stay in registers.
  for (Index row = 0; row < kShifts; row += kShiftsPerAxis) {
    const Pack* const terms = densities(site) + row;
    Pack peaks[kShiftsPerAxis], sums[kShiftsPerAxis];
    ANYLIGHT_UNROLL
    for (Index x = 0; x < kShiftsPerAxis; ++x) {
      peaks[x] = terms[x];
      sums[x] = Pack::Zero();
    }
    for (Index i = kShifts; i < end; i += kShifts) {
      ANYLIGHT_UNROLL
      for (Index x = 0; x < kShiftsPerAxis; ++x) peaks[x] = peaks[x].max(terms[i + x]);
    }
    for (Index i = 0; i < end; i += kShifts) {
      ANYLIGHT_UNROLL
      for (Index x = 0; x < kShiftsPerAxis; ++x) sums[x] += fast_exp(terms[i + x] - peaks[x]);
    }
    ANYLIGHT_UNROLL
    for (Index x = 0; x < kShiftsPerAxis; ++x)
      log_emissions[row + x] = peaks[x] + log_positive(sums[x]);
  }
}

void SiteEmissions::likeliest_residual(Index site, const Pack* observed, const Pack* posterior,
                                       Pack* residual, Pack* precision) {
  const Indices shift = argmax(posterior, kShifts, 1);
  const Index corner = cell(site, 0), pitch = mixtures_.shape.cells().cols;
  Index cells[kPack];
  for (Index lane = 0; lane < kPack; ++lane) {
    cells[lane] = corner + shift[lane] / kShiftsPerAxis * pitch + shift[lane] % kShiftsPerAxis;
  }
  templates_.subtract(observed, cells, residual);
  const Index count = mixtures_.components;
  const Quadratics terms = quadratics_of(site);
  sum_terms(GivenErrors{residual}, terms, dims_, count, at_one_shift_.data());

  // Each lane has its own choice, so it is applied as a sum with weights of 0 and 1.
  const Pack component = argmax(at_one_shift_.data(), count, kShifts).cast<float>();
  Pack* const chosen = at_one_shift_.data();
  for (Index k = 0; k < count; ++k) {
    chosen[k] = (1.0f - (component - static_cast<float>(k)).abs()).max(0.0f);
  }
  for (Index d = 0; d < dims_; ++d) {
    Pack linear = Pack::Zero(), quadratic = Pack::Zero();
    for (Index k = 0; k < count; ++k) {
      linear += chosen[k] * terms.linear[d * count + k];
      quadratic += chosen[k] * terms.quadratic[d * count + k];
    }
    precision[d] = -2.0f * quadratic;
    residual[d] -= linear / precision[d];
  }
}

void SiteEmissions::initial_residual(Index site, const Pack* observed, Pack* residual,
                                     Pack* precision) const {
  templates_.subtract(observed, cell(site, kShifts / 2), residual);
  for (Index d = 0; d < dims_; ++d) {
    residual[d] -= mixtures_.overall_offsets[site * dims_ + d];
    precision[d] = Pack::Constant(mixtures_.overall_precisions[site * dims_ + d]);
  }
}

void SiteEmissions::accumulate(Index site, const Pack* log_emissions, const Pack* uncertainty,
                               const Pack* posterior, const TurboHmmStatistics& statistics) {
  Pack occupancy[kShifts];  // gamma(tau, k)
  const Pack* const observed = &observed_[site * dims_];
  errors_.resize(kShifts * dims_);
  for (Index shift = 0; shift < kShifts; ++shift) {
    templates_.subtract(observed, cell(site, shift), &errors_[shift * dims_]);
  }
  for (Index component = 0; component < mixtures_.components; ++component) {
    const Index k = site * mixtures_.components + component;
    Pack total = Pack::Zero();
    for (Index shift = 0; shift < kShifts; ++shift) {
      const Pack share = densities_[k * kShifts + shift] - log_emissions[shift];
      occupancy[shift] = posterior[shift] * fast_exp(share.min(0.0f));
      total += occupancy[shift];
    }
    statistics.occupancy[k] += total.sum();
    for (Index d = 0; d < dims_; ++d) {
      Pack errors = Pack::Zero(), squares = total * uncertainty[d];
      ANYLIGHT_UNROLL_FULLY
      for (Index shift = 0; shift < kShifts; ++shift) {
        const Pack weighted = occupancy[shift] * errors_[shift * dims_ + d];
        errors += weighted;
        squares += weighted * errors_[shift * dims_ + d];
      }
      statistics.errors[k * dims_ + d] += errors.sum();
      statistics.squared_errors[k * dims_ + d] += squares.sum();
    }
  }
}

}  // namespace anylight
