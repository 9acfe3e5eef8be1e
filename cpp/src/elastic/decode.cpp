// The full comparison: emissions from the jets, decoded for each reference and its mirror image.
#include <algorithm>
#include <cstring>

#include "anylight/threads.hpp"
#include "core/checks.hpp"
#include "core/flush_to_zero.hpp"
#include "core/lanes.hpp"
#include "core/unroll.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {
namespace {

// The mirror image counts if its mean squared similarity is higher by this much.
constexpr float kMirrorMargin = 0.004f;

// References that share one reading of the probe, which does not fit the second cache. Each has two
// faces: as it is, and mirrored.
constexpr Index kBatch = 5;
// Sums that stay in registers together.
constexpr Index kSums = kLanes == kPack ? 26 : 12;

struct Workspace {
  SiteShifts log_emissions[2 * kBatch];
  SiteJets jets[2 * kBatch];
};

Workspace& workspace() {
  thread_local const auto own = std::make_unique<Workspace>();
  return *own;
}

using RowJets = float[kSites.cols * kJet];

// The log emissions of one row of sites, under their shifts from row kFirst on. Each piece of the
// probe is read once for all the faces, and stays in the nearest cache for the next site.
template <Index kFirst, Index kFaces>
EIGEN_ALWAYS_INLINE void emit_rows(const DenseFace& probe, const RowJets (&jets)[kFaces], Index row,
                                   SiteShifts* out) {
  constexpr Index kRows = std::min(kSums / kFaces, kShifts.rows - kFirst);
  for (Index column = 0; column < kSites.cols; ++column) {
    const Index site = row * kSites.cols + column;
    const auto [top, left] = window_of(site);
    for (Index x = 0; x < kPack; x += kLanes) {
      Lanes sums[kRows * kFaces];
      ANYLIGHT_UNROLL_FULLY
      for (Index i = 0; i < kRows * kFaces; ++i) sums[i] = simd::pset1<Lanes>(0);
      ANYLIGHT_KEEP_LOOP
      for (Index c = 0; c < kJet; ++c) {
        ANYLIGHT_UNROLL_FULLY
        for (Index y = 0; y < kRows; ++y) {
          Lanes shifted = simd::ploadu<Lanes>(&probe.jets[top + kFirst + y][c][left + x]);
          ANYLIGHT_KEEP_IN_REGISTER(shifted)
          ANYLIGHT_UNROLL_FULLY
          for (Index face = 0; face < kFaces; ++face) {
            Lanes& sum = sums[y * kFaces + face];
            sum = simd::pmadd(simd::pset1<Lanes>(jets[face][column * kJet + c]), shifted, sum);
          }
        }
      }
      ANYLIGHT_UNROLL_FULLY
      for (Index i = 0; i < kRows * kFaces; ++i) {
        simd::pstore(&out[i % kFaces].at[site][kFirst + i / kFaces][x], sums[i]);
      }
    }
  }
  if constexpr (kFirst + kRows < kShifts.rows) emit_rows<kFirst + kRows>(probe, jets, row, out);
}

// The log emissions of the first few faces in the workspace.
template <Index kFaces>
void emit(const DenseFace& probe, Index faces, Workspace& work) {
  if constexpr (kFaces > 2) {
    if (faces < kFaces) return emit<kFaces - 2>(probe, faces, work);
  }
  for (Index row = 0; row < kSites.rows; ++row) {
    RowJets jets[kFaces];
    for (Index face = 0; face < kFaces; ++face) {
      std::int8_t bytes[kSites.cols * kJet];
      std::memcpy(bytes, work.jets[face] + row * kSites.cols, sizeof bytes);
      for (Index i = 0; i < kSites.cols * kJet; ++i) jets[face][i] = bytes[i] * (kGain / kJetScale);
    }
    emit_rows<0>(probe, jets, row, work.log_emissions);
  }
}

float fit_of(const Correspondence& found) {
  return (found.similarity * found.similarity.abs()).mean() - kMirrorMargin * found.mirrored;
}

}  // namespace

void decode(const DenseFace& probe, const References& references,
            const std::function<void(Index, const Correspondence&)>& visit) {
  for (const Template* reference : references) check::not_null("a reference", reference);
  const auto count = static_cast<Index>(references.size());
  parallel_for(round_up(count, kBatch) / kBatch, [&](Index batch) {
    const FlushToZero flush_to_zero;
    Workspace& work = workspace();
    const Index first = batch * kBatch, size = std::min(kBatch, count - first);
    for (Index i = 0; i < size; ++i) {
      std::memcpy(work.jets[2 * i], references[first + i]->jets, sizeof(SiteJets));
      mirror_jets(work.jets[2 * i], work.jets[2 * i + 1]);
    }
    emit<2 * kBatch>(probe, 2 * size, work);
    for (Index i = 0; i < size; ++i) {
      const Correspondence direct = find_shifts(work.log_emissions[2 * i]);
      Correspondence mirror = find_shifts(work.log_emissions[2 * i + 1]);
      mirror.mirrored = true;
      visit(first + i, fit_of(mirror) > fit_of(direct) ? mirror : direct);
    }
  });
}

Sites similarity_to(const DenseFace& probe, const SiteJets& jets) {
  Workspace& work = workspace();
  std::memcpy(work.jets[0], jets, sizeof(SiteJets));
  emit<1>(probe, 1, work);
  return find_shifts(work.log_emissions[0]).similarity;
}

}  // namespace anylight::elastic
