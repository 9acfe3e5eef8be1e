// The sums over dimensions that give a mixture's log densities: nearly all of a comparison's
// arithmetic. A few shifts and components are summed together, in registers.
#pragma once

#include "turbo_hmm/lane_codes.hpp"

namespace anylight {

inline constexpr Index kShifts = kShiftsPerAxis * kShiftsPerAxis;

// A template's errors at each shift of a site. They are unpacked where they are summed, by parts of
// the processor that the sums leave idle.
struct ShiftedErrors {
  static constexpr Index kCount = kShifts;
  const Pack* observed;
  const Pack* words[kShifts];
  float unit;

  EIGEN_ALWAYS_INLINE Lanes at(Index shift, Index word, Index byte, Index x) const {
    return less_feature(lanes_at(observed[word * kCodesPerWord + byte], x),
                        lanes_at(words[shift][word], x), byte, unit);
  }
};

// The errors at one shift, [dimension].
struct GivenErrors {
  static constexpr Index kCount = 1;
  const Pack* errors;

  EIGEN_ALWAYS_INLINE Lanes at(Index, Index word, Index byte, Index x) const {
    return lanes_at(errors[word * kCodesPerWord + byte], x);
  }
};

// The terms of a log density. Both tables are [dimension][component].
struct Quadratics {
  const float *constants, *linear, *quadratic;

  EIGEN_ALWAYS_INLINE Lanes start(Index k, const Pack&, Index) const {
    return simd::pset1<Lanes>(constants[k]);
  }
  template <Index kCount>
  EIGEN_ALWAYS_INLINE void add(const Lanes (&errors)[kCount], Index entry, Index,
                               Lanes* sums) const {
    const Lanes first = simd::pset1<Lanes>(linear[entry]),
                second = simd::pset1<Lanes>(quadratic[entry]);
    ANYLIGHT_UNROLL
    for (Index i = 0; i < kCount; ++i) {
      sums[i] = simd::pmadd(errors[i], simd::pmadd(errors[i], second, first), sums[i]);
    }
  }
};

// The terms of a change to it, which each lane has of its own. `slopes` is [dimension][component].
struct Changes {
  const Pack *intercepts, *slopes;

  EIGEN_ALWAYS_INLINE Lanes start(Index k, const Pack& density, Index x) const {
    return simd::padd(lanes_at(density, x), lanes_at(intercepts[k], x));
  }
  template <Index kCount>
  EIGEN_ALWAYS_INLINE void add(const Lanes (&errors)[kCount], Index entry, Index x,
                               Lanes* sums) const {
    Lanes slope = lanes_at(slopes[entry], x);
    if constexpr (kCount > 1) {
      ANYLIGHT_KEEP_IN_REGISTER(slope)
    }
    ANYLIGHT_UNROLL
    for (Index i = 0; i < kCount; ++i) sums[i] = simd::pmadd(errors[i], slope, sums[i]);
  }
};

// Sums kComponents components from `first` on, at kAtOnce shifts from `shift` on.
template <Index kComponents, Index kAtOnce, typename Errors, typename Terms>
EIGEN_ALWAYS_INLINE void sum_tile(const Errors& errors, const Terms terms, Index dims,
                                  Index components, Index first, Index shift, Pack* densities) {
  const auto density = [&](Index i) -> Pack& {
    return densities[(first + i / kAtOnce) * kShifts + shift + i % kAtOnce];
  };
  for (Index x = 0; x < kPack; x += kLanes) {
    Lanes sums[kComponents * kAtOnce];
    ANYLIGHT_UNROLL_FULLY
    for (Index i = 0; i < kComponents * kAtOnce; ++i)
      sums[i] = terms.start(first + i / kAtOnce, density(i), x);
    for (Index word = 0, entry = first; word < dims / kCodesPerWord; ++word) {
      ANYLIGHT_UNROLL_FULLY
      for (Index byte = 0; byte < kCodesPerWord; ++byte, entry += components) {
        Lanes error[kAtOnce];
        ANYLIGHT_UNROLL_FULLY
        for (Index i = 0; i < kAtOnce; ++i) error[i] = errors.at(shift + i, word, byte, x);
        ANYLIGHT_UNROLL_FULLY
        for (Index k = 0; k < kComponents; ++k) terms.add(error, entry + k, x, sums + k * kAtOnce);
      }
    }
    ANYLIGHT_UNROLL_FULLY
    for (Index i = 0; i < kComponents * kAtOnce; ++i) simd::pstoreu(&density(i)[x], sums[i]);
  }
}

// Fills or changes `densities`, which is [component][shift], from component `first` on.
template <Index kComponents = 8, typename Errors, typename Terms>
void sum_terms(const Errors& errors, const Terms& terms, Index dims, Index components,
               Pack* densities, Index first = 0) {
  constexpr Index kAtOnce = kLanes == kPack ? 2 : 1;
  for (; first + kComponents <= components; first += kComponents) {
    Index shift = 0;
    for (; shift + kAtOnce <= Errors::kCount; shift += kAtOnce) {
      sum_tile<kComponents, kAtOnce>(errors, terms, dims, components, first, shift, densities);
    }
    for (; shift < Errors::kCount; ++shift) {
      sum_tile<kComponents, 1>(errors, terms, dims, components, first, shift, densities);
    }
  }
  if constexpr (kComponents > 1) {
    if (first < components)
      sum_terms<kComponents / 2>(errors, terms, dims, components, densities, first);
  }
}

}  // namespace anylight
