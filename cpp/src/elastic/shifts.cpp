// One turbo round over a pair's emissions, and the posterior's means at each site.
//
// TurboDecoder gives the same posterior. Here the shape is fixed and all edges share three taps, so
// a message stays in registers while it crosses an edge, and the posterior is never stored.
#include <limits>

#include "core/fast_exp.hpp"
#include "core/lanes.hpp"
#include "elastic/parts.hpp"
#include "turbo/chains.hpp"

namespace anylight::elastic {
namespace {

// From a site to the next, a shift changes by a pixel either way with the first probability, or
// jumps anywhere with the second. Jumps follow a turned head's nose and an open mouth.
constexpr float kStepProbability = 0.27f, kJumpProbability = 1e-3f;
constexpr float kStayProbability = 1 - 2 * kStepProbability;
constexpr float kStepOdds = kStepProbability / kStayProbability;

constexpr Index kRows = kShifts.rows, kSize = kRows * kPack;
using Messages = float[std::max(kSites.rows, kSites.cols)][kRows][kPack];

struct Scratch {
  SiteShifts local;  // the emissions, and after the rows' pass those times its messages
  Messages alphas, betas;
};

// A site's belief, blurred across, and what turns the whole blur into a message.
struct Spread {
  Pack across[kRows];
  float scale;
};

// The padding's belief is 0, which keeps the two ends of a row apart.
EIGEN_ALWAYS_INLINE void spread_across(const float* local, const float* in, Spread& spread) {
  static_assert(kShifts.cols < kPack);
  Pack total = Pack::Zero();
  ANYLIGHT_UNROLL_FULLY
  for (Index y = 0; y < kRows; ++y) {
    const Pack belief = pack(local + y * kPack) * pack(in + y * kPack);
    total += belief;
    spread.across[y] = belief + kStepOdds * neighbour_sums(belief);
  }
  spread.scale = kStayProbability * kStayProbability / total.sum();
}

EIGEN_ALWAYS_INLINE void spread_down(const Spread& spread, float* out) {
  ANYLIGHT_UNROLL_FULLY
  for (Index y = 0; y < kRows; ++y) {
    Pack beside = spread.across[y == 0 ? 1 : y - 1];
    if (y > 0 && y + 1 < kRows) beside += spread.across[y + 1];
    pack(out + y * kPack) =
        (spread.across[y] + kStepOdds * beside) * spread.scale + kJumpProbability;
  }
}

void pass_messages(const Chain& chain, Scratch& scratch) {
  sweep(chain, kSize, scratch.local.at[0][0], scratch.alphas[0][0], scratch.betas[0][0],
        [](Hop forwards, Hop backwards) {
          Spread ahead, behind;
          spread_across(forwards.local, forwards.in, ahead);
          spread_across(backwards.local, backwards.in, behind);
          spread_down(ahead, forwards.out);
          spread_down(behind, backwards.out);
        });
}

// A row of a site's evidence, times the messages from both sides.
EIGEN_ALWAYS_INLINE Pack belief(const Scratch& scratch, Index site, Index position, Index y) {
  return pack(scratch.local.at[site][y]) * pack(scratch.alphas[position][y]) *
         pack(scratch.betas[position][y]);
}

// A cosine is bounded, so the emissions need no scaling to stay within float32's range.
void pass_along_row(const Chain& row, const SiteShifts& log_emissions, Scratch& scratch) {
  Pack padding = Pack::Zero();
  padding.tail<kPack - kShifts.cols>() = -std::numeric_limits<float>::infinity();
  for (Index site = row.first; site < row.site(row.length); ++site) {
    ANYLIGHT_UNROLL_FULLY
    for (Index y = 0; y < kRows; ++y) {
      pack(scratch.local.at[site][y]) = fast_exp(pack(log_emissions.at[site][y]) + padding);
    }
  }
  pass_messages(row, scratch);
  for (Index p = 0; p < row.length; ++p) {
    ANYLIGHT_UNROLL_FULLY
    for (Index y = 0; y < kRows; ++y) {
      pack(scratch.local.at[row.site(p)][y]) = belief(scratch, row.site(p), p, y);
    }
  }
}

void pass_along_column(const Chain& column, const SiteShifts& log_emissions, Scratch& scratch,
                       Correspondence& found) {
  const Pack shifts_x = Pack::LinSpaced(-kReachX, kPack - 1 - kReachX);
  pass_messages(column, scratch);
  for (Index p = 0; p < column.length; ++p) {
    const Index site = column.site(p);
    Pack mass = Pack::Zero(), cumulative = mass, emission = mass, squares = mass;
    ANYLIGHT_UNROLL_FULLY
    for (Index y = 0; y < kRows; ++y) {
      const Pack weight = belief(scratch, site, p, y);
      mass += weight;
      cumulative += mass;
      emission += weight * pack(log_emissions.at[site][y]);
      squares += weight * weight;
    }
    const float scale = 1 / mass.sum();
    found.similarity[site] = emission.sum() * scale * (1 / kGain);
    found.certainty[site] = std::sqrt(squares.sum()) * scale;
    found.shift_y[site] = kReachY + 1 - cumulative.sum() * scale;
    found.shift_x[site] = (mass * shifts_x).sum() * scale;
  }
}

}  // namespace

Correspondence find_shifts(const SiteShifts& log_emissions) {
  thread_local const auto scratch = std::make_unique<Scratch>();
  Correspondence found{};
  for (Index y = 0; y < kSites.rows; ++y) {
    pass_along_row(Chain::row(kSites, y), log_emissions, *scratch);
  }
  for (Index x = 0; x < kSites.cols; ++x) {
    pass_along_column(Chain::column(kSites, x), log_emissions, *scratch, found);
  }
  return found;
}

}  // namespace anylight::elastic
