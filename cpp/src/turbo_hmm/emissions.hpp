// The emissions of Perronnin and Dugelay, section 2.2: a Gaussian mixture for each site, evaluated
// at every shift, for 16 pairs at once.
#pragma once

#include "anylight/turbo_hmm.hpp"
#include "core/eigen.hpp"
#include "turbo_hmm/mixtures.hpp"
#include "turbo_hmm/sums.hpp"

namespace anylight {

// `observed` is [dimension]: the query's feature at the site, minus the illumination.
class SiteEmissions {
 public:
  SiteEmissions(const Mixtures& mixtures, const LaneCodes& templates);

  // Writes the mixture's log density at each shift.
  void evaluate(Index site, const Pack* observed, Pack* log_emissions);
  // The same in half the arithmetic, if only `observed` has changed since the site's last call.
  void update(Index site, const Pack* observed, Pack* log_emissions);

  // Section 4.1: takes the likeliest shift, and the likeliest component there. Writes, for each
  // dimension, `observed` minus their mean, and their precision.
  void likeliest_residual(Index site, const Pack* observed, const Pack* posterior, Pack* residual,
                          Pack* precision);
  // The same before any shift is known: for the zero shift and the overall Gaussian.
  void initial_residual(Index site, const Pack* observed, Pack* residual, Pack* precision) const;

  // Adds the Baum-Welch sums for the site's last emissions. `posterior` is zero in unused lanes,
  // and `uncertainty` is the variance of `observed`.
  void accumulate(Index site, const Pack* log_emissions, const Pack* uncertainty,
                  const Pack* posterior, const TurboHmmStatistics& statistics);

 private:
  Index cell(Index site, Index shift) const;
  ShiftedErrors errors_of(Index site, const Pack* observed) const;
  Quadratics quadratics_of(Index site) const;
  void mix(Index site, Pack* log_emissions);
  Pack* densities(Index site) { return &densities_[site * mixtures_.components * kShifts]; }

  const Mixtures& mixtures_;
  const LaneCodes& templates_;
  Index dims_;
  AlignedVector<Pack> errors_;               // [shift][dimension], for training
  AlignedVector<Pack> observed_;             // [site][dimension], from the last call
  AlignedVector<Pack> densities_;            // [site][component][shift], as logarithms
  AlignedVector<Pack> slopes_, intercepts_;  // [dimension][component], [component]
  AlignedVector<Pack> at_one_shift_;         // [component][shift], of which the first shift is used
};

}  // namespace anylight
