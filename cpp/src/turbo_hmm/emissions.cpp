#include "turbo_hmm/emissions.hpp"

#include <algorithm>

#include "core/fast_exp.hpp"
#include "core/unroll.hpp"

namespace anylight {
namespace {

// How many components' sums for a row of shifts fit in the registers.
constexpr Index kComponentTile = Eigen::internal::packet_traits<float>::size == kPack ? 4 : 1;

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
      errors_(kShiftsPerAxis * dims_),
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

template <Index kShiftCount, Index kComponentCount>
EIGEN_ALWAYS_INLINE void SiteEmissions::log_densities(Index gaussian, const Pack* errors,
                                                      Pack* densities) const {
  const Index dims = dims_;
  const float* const linear = &mixtures_.linear[gaussian * dims];
  const float* const quadratic = &mixtures_.quadratic[gaussian * dims];
  constexpr Index kSums = kComponentCount * kShiftCount;
  Pack sums[kSums];
  ANYLIGHT_UNROLL_FULLY
  for (Index i = 0; i < kSums; ++i) {
    sums[i] = Pack::Constant(mixtures_.constants[gaussian + i / kShiftCount]);
  }
  for (Index d = 0; d < dims; ++d) {
    ANYLIGHT_UNROLL_FULLY
    for (Index i = 0; i < kSums; ++i) {
      const Pack& error = errors[i % kShiftCount * dims + d];
      const Index at = i / kShiftCount * dims + d;
      sums[i] += error * (linear[at] + quadratic[at] * error);
    }
  }
  ANYLIGHT_UNROLL_FULLY
  for (Index i = 0; i < kSums; ++i)
    densities[i / kShiftCount * kShifts + i % kShiftCount] = sums[i];
}

template <Index kShiftCount>
void SiteEmissions::log_densities(Index site, const Pack* errors, Pack* densities) const {
  const Index count = mixtures_.components;
  Index k = 0;
  for (; k + kComponentTile <= count; k += kComponentTile) {
    log_densities<kShiftCount, kComponentTile>(site * count + k, errors, densities + k * kShifts);
  }
  for (; k < count; ++k) {
    log_densities<kShiftCount, 1>(site * count + k, errors, densities + k * kShifts);
  }
}

void SiteEmissions::evaluate(Index site, const Pack* observed, Pack* log_emissions) {
  for (Index row = 0; row < kShifts; row += kShiftsPerAxis) {
    const Index first = cell(site, row);
    for (Index x = 0; x < kShiftsPerAxis; ++x) {
      templates_.subtract(observed, first + x, &errors_[x * dims_]);
    }
    log_densities<kShiftsPerAxis>(site, errors_.data(), densities(site) + row);
  }
  std::copy_n(observed, dims_, &observed_[site * dims_]);
  mix(site, log_emissions);
}

// For a row of shifts, whose errors are in `errors_`.
template <Index kComponentCount>
EIGEN_ALWAYS_INLINE void SiteEmissions::add_changes(Index component, Pack* densities) const {
  const Index dims = dims_;
  const Pack* const errors = errors_.data();
  const Pack* const slopes = &slopes_[component * dims];
  constexpr Index kSums = kComponentCount * kShiftsPerAxis;
  Pack sums[kSums];
  ANYLIGHT_UNROLL_FULLY
  for (Index i = 0; i < kSums; ++i) sums[i] = intercepts_[component + i / kShiftsPerAxis];
  for (Index d = 0; d < dims; ++d) {
    ANYLIGHT_UNROLL_FULLY
    for (Index i = 0; i < kSums; ++i) {
      sums[i] += errors[i % kShiftsPerAxis * dims + d] * slopes[i / kShiftsPerAxis * dims + d];
    }
  }
  densities += component * kShifts;
  ANYLIGHT_UNROLL_FULLY
  for (Index i = 0; i < kSums; ++i) {
    densities[i / kShiftsPerAxis * kShifts + i % kShiftsPerAxis] += sums[i];
  }
}

// A quadratic changes by the step times its derivative halfway, which is linear in the error there.
void SiteEmissions::update(Index site, const Pack* observed, Pack* log_emissions) {
  const Index count = mixtures_.components, dims = dims_;
  Pack* const kept = &observed_[site * dims];
  Pack* const steps = errors_.data();
  for (Index d = 0; d < dims; ++d) {
    steps[d] = observed[d] - kept[d];
    kept[d] += 0.5f * steps[d];
  }
  for (Index k = 0; k < count; ++k) {
    const float* const linear = &mixtures_.linear[(site * count + k) * dims];
    const float* const quadratic = &mixtures_.quadratic[(site * count + k) * dims];
    Pack* const slopes = &slopes_[k * dims];
    Pack intercept = Pack::Zero();
    for (Index d = 0; d < dims; ++d) {
      const Pack step = steps[d];
      intercept += step * linear[d];
      slopes[d] = (step + step) * quadratic[d];
    }
    intercepts_[k] = intercept;
  }
  for (Index row = 0; row < kShifts; row += kShiftsPerAxis) {
    const Index first = cell(site, row);
    for (Index x = 0; x < kShiftsPerAxis; ++x) {
      templates_.subtract(kept, first + x, &errors_[x * dims]);
    }
    Index k = 0;
    for (; k + kComponentTile <= count; k += kComponentTile) {
      add_changes<kComponentTile>(k, densities(site) + row);
    }
    for (; k < count; ++k) add_changes<1>(k, densities(site) + row);
  }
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
  log_densities<1>(site, residual, at_one_shift_.data());

  // Each lane has its own choice, so it is applied as a sum with weights of 0 and 1.
  const Index count = mixtures_.components;
  const Pack component = argmax(at_one_shift_.data(), count, kShifts).cast<float>();
  Pack* const chosen = at_one_shift_.data();
  for (Index k = 0; k < count; ++k) {
    chosen[k] = (1.0f - (component - static_cast<float>(k)).abs()).max(0.0f);
  }
  for (Index d = 0; d < dims_; ++d) {
    Pack linear = Pack::Zero(), quadratic = Pack::Zero();
    for (Index k = 0, at = site * count * dims_ + d; k < count; ++k, at += dims_) {
      linear += chosen[k] * mixtures_.linear[at];
      quadratic += chosen[k] * mixtures_.quadratic[at];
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
