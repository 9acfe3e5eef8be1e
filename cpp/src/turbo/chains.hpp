// The order in which a turbo round passes its messages: along every row, and then along every
// column, in both directions. How a message crosses an edge is up to the caller.
#pragma once

#include <algorithm>

#include "core/eigen.hpp"

namespace anylight {

// One row or column of sites.
struct Chain {
  Index first, step, length;
  Index direction;  // 0 to the right, 1 downwards

  static constexpr Chain row(GridShape sites, Index y) {
    return {y * sites.cols, 1, sites.cols, 0};
  }
  static constexpr Chain column(GridShape sites, Index x) { return {x, sites.cols, sites.rows, 1}; }

  constexpr Index site(Index position) const { return first + position * step; }
};

// What one site passes on: its `local` evidence times the message that came `in` gives the one that
// goes `out`, across the edge that starts at position `edge` of the chain.
struct Hop {
  Index edge;
  const float *local, *in;
  float* out;
};

// Fills `alphas` and `betas` with the messages that reach each position from before and from after.
// `local` is [site][size], and they are [position][size]. Each hop depends on the one before, so
// send(forwards, backwards) gets one of each sweep, to hide that latency.
template <typename Send>
EIGEN_ALWAYS_INLINE void sweep(const Chain& chain, Index size, const float* local, float* alphas,
                               float* betas, const Send& send) {
  const Index end = chain.length - 1;
  std::fill_n(alphas, size, 1.0f);
  std::fill_n(betas + end * size, size, 1.0f);
  for (Index p = 0, q = end; p < end; ++p, --q) {
    send(Hop{p, local + chain.site(p) * size, alphas + p * size, alphas + (p + 1) * size},
         Hop{q - 1, local + chain.site(q) * size, betas + q * size, betas + (q - 1) * size});
  }
}

}  // namespace anylight
