// The cheapest comparison: how many signs of the coarse band differ, at every second shift.
//
// The grid is cut into blocks. Each block counts its differing signs at every shift, and may then
// lie a few steps, at a price, from the shift that all blocks share.
#include <cstring>

#include "elastic/sign_tables.hpp"

namespace anylight::elastic {
namespace {

// How many shifts a block may stray, and the differing signs that each step counts as. More slack
// follows a turned or tilted face, and lets strangers agree too.
constexpr int kSlack = 2;
constexpr Byte kPrice = 7;

constexpr Index kBlockWords = 3, kWordSigns = kWordSites * kBandSigns;
// A face's counts are one vector: a square of shifts about zero, padded below and to the right.
constexpr Index kSide = 7, kPitch = 8;
constexpr Byte kBlockSigns = kBlockWords * kWordSigns;
static_assert(kPitch * kPitch == kVector && kReachY == kSide - 1 && kReachX == kSide);
static_assert(kWindowLeft % 2 == 0 && kStep % 2 == 0);

struct Scratch {
  SignTables<kWordSigns> tables;
  // Of one block, before and after a step, with a vector of padding at each end.
  Byte counts[2][(kMostRough + 2) * kVector];
  Byte padding[kVector];  // the highest count where there is no shift, and else 0
  std::int16_t totals[kMostRough * kVector];
  std::uint64_t words[kMostRough][kSketchWords];

  Scratch() {
    std::memset(counts, kBlockSigns, sizeof counts);
    for (Index i = 0; i < kVector; ++i) {
      padding[i] = i / kPitch < kSide && i % kPitch < kSide ? 0 : kBlockSigns;
    }
  }
};

// In a large gallery each face's words lie far from the next one's, and out of the cache.
void gather(const SketchedFaces& faces, Scratch& scratch) {
  constexpr Index kAhead = 8;
  for (Index face = 0, count = faces.size(); face < count; ++face) {
    const auto& later = faces.words(std::min(face + kAhead, count - 1), kBands - 1);
    for (Index word = 0; word < kSketchWords; word += 8) Eigen::internal::prefetch(later[word]);
    std::memcpy(scratch.words[face], faces.words(face, kBands - 1), sizeof scratch.words[face]);
  }
}

void add_word(const DenseFace& probe, Index word, Index count, Scratch& scratch) {
  constexpr Index kBandGroups = kBandSigns / kGroupSigns;
  alignas(kVector) Byte signs[kWordSites * kBandGroups][kVector] = {};
  for (Index group = 0; group < kWordSites * kBandGroups; ++group) {
    const auto [top, left] = window_of(word_site(word) + group / kBandGroups * kSites.cols);
    for (Index y = 0; y < kSide; ++y) {
      std::memcpy(&signs[group][y * kPitch],
                  &probe.signs[group % kBandGroups][top / 2 + y][left / 2], kPitch);
    }
  }
  scratch.tables.fill([&](Index group, int sign, Index i) -> std::int8_t {
    return signs[group][i] & Byte(1 << sign) ? -1 : 1;
  });
  for (Index face = 0; face < count; ++face) {
    Byte* const counts = scratch.counts[0] + (face + 1) * kVector;
    const std::uint64_t own = scratch.words[face][word];
    const Bytes differing =
        scratch.tables.look_up([own](Index group) { return own >> (group * kGroupSigns); });
    ANYLIGHT_KEEP_LOOP
    for (Index i = 0; i < kVector; ++i)
      counts[i] += std::min(differing[i], Byte(kBlockSigns - counts[i]));
  }
}

// Lets every count take a neighbour's along one axis, at the price.
EIGEN_DONT_INLINE void relax(const Byte* from, Index distance, Index count, const Byte* padding,
                             Byte* __restrict to) {
  for (Index at = kVector; at <= count * kVector; at += kVector) {
    ANYLIGHT_KEEP_LOOP
    for (Index i = 0; i < kVector; ++i) {
      const Byte before = from[at + i - distance], here = from[at + i],
                 after = from[at + i + distance], least = padding[i];
      const Byte beside = std::min(before, after) + kPrice;
      to[at + i] = std::max(std::min(here, beside), least);
    }
  }
}

}  // namespace

void rough_agreements(const DenseFace& probe, const SketchedFaces& faces, float* agreements) {
  thread_local const auto own = std::make_unique<Scratch>();
  Scratch& scratch = *own;
  const Index count = faces.size();
  Byte* const counts = scratch.counts[0] + kVector;
  gather(faces, scratch);
  std::fill_n(scratch.totals, count * kVector, std::int16_t{0});
  for (Index first = 0; first < kSketchWords; first += kBlockWords) {
    for (Index face = 0; face < count; ++face)
      std::memcpy(counts + face * kVector, scratch.padding, kVector);
    for (Index word = first; word < first + kBlockWords; ++word)
      add_word(probe, word, count, scratch);
    for (int step = 0; step < kSlack; ++step) {
      relax(scratch.counts[0], 1, count, scratch.padding, scratch.counts[1]);
      relax(scratch.counts[1], kPitch, count, scratch.padding, scratch.counts[0]);
    }
    for (Index i = 0; i < count * kVector; ++i) scratch.totals[i] += counts[i];
  }
  for (Index face = 0; face < count; ++face) {
    std::int16_t fewest = INT16_MAX;
    for (Index i = 0; i < kVector; ++i)
      fewest = std::min(fewest, scratch.totals[face * kVector + i]);
    agreements[face] = 1 - 2.0f * fewest / (kSketchWords * kWordSigns);
  }
}

}  // namespace anylight::elastic
