// The full comparison: emissions from the jets, one turbo round, and what it found at each site.
#include <algorithm>
#include <cstring>

#include "anylight/threads.hpp"
#include "anylight/turbo.hpp"
#include "elastic_parts.hpp"
#include "flush_to_zero.hpp"
#include "unroll.hpp"

namespace anylight::elastic {
float ftune[8] = {4.5f, 0.27f, 1e-3f};
namespace {

// log emission = kGain x cosine. More lets each site follow its own jet, and strangers' fit too.
#define kGain ftune[0]
// From a site to the next, a shift changes by a pixel either way with this probability, or jumps
// anywhere with that one. Jumps follow a turned head's nose and an open mouth.
#define kStepProbability ftune[1]
#define kJumpProbability ftune[2]

// References that share one reading of the probe. More saves reading; fewer stay in the cache.
constexpr Index kBatch = 3;

constexpr TurboShape kShape{kSites, kShifts, 1};
using ShiftRows = float[kShifts.rows][kPack];

struct Workspace {
  alignas(64) ShiftRows window[kJet];
  alignas(64) ShiftRows log_emissions[2 * kBatch][kSites.size()];
  alignas(64) ShiftRows posterior[kSites.size()];
  SiteJets jets[2 * kBatch];  // each reference as it is, and mirrored
  float taps[4 * kSites.size()][3];
  TurboDecoder decoder{kShape};

  void retune() {
    for (auto& edge : taps) {
      edge[0] = edge[2] = kStepProbability;
      edge[1] = 1 - 2 * kStepProbability;
    }
  }
};

template <Index kFirst, Index kCount>
EIGEN_ALWAYS_INLINE void emit_rows(const Workspace& work, const float* jet, ShiftRows& out) {
  Pack sums[kCount];
  ANYLIGHT_UNROLL
  for (Index y = 0; y < kCount; ++y) sums[y].setZero();
  for (Index c = 0; c < kJet; ++c) {
    ANYLIGHT_UNROLL
    for (Index y = 0; y < kCount; ++y) sums[y] += jet[c] * pack(work.window[c][kFirst + y]);
  }
  ANYLIGHT_UNROLL
  for (Index y = 0; y < kCount; ++y) pack(out[kFirst + y]) = sums[y];
}

void emit(const DenseFace& probe, Index count, Workspace& work) {
  const float scale = kGain / kJetScale;
  for (Index site = 0; site < kSites.size(); ++site) {
    const auto [top, left] = window_of(site);
    for (Index y = 0; y < kShifts.rows; ++y) {
      ANYLIGHT_UNROLL
      for (Index c = 0; c < kJet; ++c)
        pack(work.window[c][y]) = pack(&probe.jets[top + y][c][left]);
    }
    for (Index i = 0; i < count; ++i) {
      float jet[kJet];
      for (Index c = 0; c < kJet; ++c) jet[c] = work.jets[i][site][c] * scale;
      // In two parts, whose sums fit AVX2's registers.
      emit_rows<0, kReachY>(work, jet, work.log_emissions[i][site]);
      emit_rows<kReachY, kReachY + 1>(work, jet, work.log_emissions[i][site]);
    }
  }
}

// Positive floats order as their bits do, so the index can ride in the lowest eight.
Index likeliest_shift(const ShiftRows& posterior) {
  static_assert(kShape.site_size() <= 256);
  std::int32_t best = 0;
  for (std::int32_t i = 0; i < kShape.site_size(); ++i) {
    std::int32_t bits;
    std::memcpy(&bits, reinterpret_cast<const char*>(posterior) + i * sizeof bits, sizeof bits);
    best = std::max(best, (bits & ~0xFF) | i);
  }
  return best & 0xFF;
}

void read_posterior(const DenseFace& probe, const Template& reference, const Workspace& work,
                    Index slot, Correspondence& found) {
  const Pack shifts_x = Pack::LinSpaced(-kReachX, kPack - 1 - kReachX);
  found.mirrored = slot % 2;
  for (Index site = 0; site < kSites.size(); ++site) {
    Pack mass = Pack::Zero(), cumulative = Pack::Zero(), emission = Pack::Zero();
    for (Index y = 0; y < kShifts.rows; ++y) {
      const Pack posterior = pack(work.posterior[site][y]);
      mass += posterior;
      cumulative += mass;
      emission += posterior * pack(work.log_emissions[slot][site][y]);
    }
    found.similarity[site] = emission.sum() / kGain;
    found.shift_y[site] = kReachY + 1 - cumulative.sum();
    found.shift_x[site] = (mass * shifts_x).sum();

    const Index best = likeliest_shift(work.posterior[site]);
    const Index y = window_of(site).y + best / kPack, x = window_of(site).x + best % kPack;
    float fine = 0;
    for (Index c = 0; c < kJet / kBands; ++c)
      fine += probe.jets[y][c][x] * work.jets[slot][site][c];
    found.fine[site] = fine / kJetScale;
    found.probe_contrast[site] = probe.contrast[y][x];
    found.probe_light[site] = probe.light[y][x];
    const Index own = found.mirrored ? mirror_site(site) : site;
    found.reference_contrast[site] = reference.contrast[own] / kLogScale;
    found.reference_light[site] = reference.light[own] / kLogScale;
  }
}

}  // namespace

void decode(const DenseFace& probe, const std::vector<const Template*>& references,
            const std::function<void(Index, const Correspondence&)>& visit) {
  const auto count = static_cast<Index>(references.size());
  parallel_for(round_up(count, kBatch) / kBatch, [&](Index batch) {
    const FlushToZero flush_to_zero;
    thread_local const auto workspace = std::make_unique<Workspace>();
    Workspace& work = *workspace;
    work.retune();
    const Index first = batch * kBatch, size = std::min(kBatch, count - first);
    for (Index i = 0; i < size; ++i) {
      std::memcpy(work.jets[2 * i], references[first + i]->jets, sizeof(SiteJets));
      mirror_jets(work.jets[2 * i], work.jets[2 * i + 1]);
    }
    emit(probe, 2 * size, work);
    for (Index slot = 0; slot < 2 * size; ++slot) {
      work.decoder.decode(work.log_emissions[slot][0][0], {work.taps[0], 1, kJumpProbability}, 1,
                          {work.posterior[0][0]});
      Correspondence found;
      read_posterior(probe, *references[first + slot / 2], work, slot, found);
      visit(first + slot / 2, found);
    }
  });
}

}  // namespace anylight::elastic
