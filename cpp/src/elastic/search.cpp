// The cheap comparison that a search ranks references by: counting the signs that differ.
//
// The grid is cut into blocks. Each block counts its differing signs at every shift, and may then
// lie a few steps, at a price, from the shift that all blocks share.
//
// A vector holds one byte for each shift. For each value that a group of signs can have, a table
// gives how many differ from the probe's at every shift, so a reference only adds up entries.
#include <algorithm>
#include <cstring>

#include "anylight/threads.hpp"
#include "core/checks.hpp"
#include "core/unroll.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {
namespace {

using Byte = std::uint8_t;
constexpr Index kVector = 64;
constexpr Index kBlockWords = 3;
constexpr Index kBandGroups = kGroups / kBands, kWordGroups = kWordSites * kBandGroups;
constexpr Index kValues = 1 << kGroupSigns;
// A block's count stops here, at two thirds of both bands' signs, so that it fits a byte.
constexpr Byte kMost = 240;
// The counts that one task works on. More spread the cost of the tables; these fit the cache.
constexpr Index kTaskBytes = 32768;

// The bands from kFirstBand on, at every kStride-th shift. A block may stray by kSlack such shifts,
// and each counts as kPrice differing signs. More slack follows a turned or tilted face, and lets
// strangers agree too.
template <Index kFirstBand, Index kStride, int kSlack, Byte kPrice>
class Sketch {
 public:
  static void score(const DenseFace& probe, const References& references, Index sides,
                    float* scores) {
    const Index count = static_cast<Index>(references.size()), chunk = kMostFaces / sides;
    parallel_for(round_up(count, chunk) / chunk, [&](Index task) {
      thread_local const auto own = std::make_unique<Sketch>();
      const Index first = task * chunk, size = std::min(chunk, count - first);
      own->gather(references.data() + first, size, sides);
      own->compare(probe);
      for (Index i = 0; i < size; ++i) {
        scores[first + i] = own->best_agreement(i * sides, sides);
      }
    });
  }

  Sketch() {
    std::memset(counts_, kMost, sizeof counts_);
    for (Index i = 0; i < kSize; ++i)
      padding_[i] = i / kPitch < kRows && i % kPitch < kCols ? 0 : kMost;
  }

 private:
  // A face's counts are a square of shifts, symmetric about zero, with padding below and after.
  static constexpr Index kRows = kReachY / kStride * 2 + 1, kCols = kReachX / kStride * 2 + 1;
  static constexpr Index kPitch = kPack / kStride, kSize = kPitch * kPitch;
  static constexpr Index kUsed = kBands - kFirstBand, kMostFaces = kTaskBytes / kSize;
  static_assert(kRows < kPitch && kCols < kPitch && kSize % kVector == 0);
  static_assert(kStride == 1 || (kStride == 2 && kReachY % 2 == 0 && (kWindowLeft + kReachX) % 2));

  void gather(const Template* const* references, Index count, Index sides) {
    constexpr Index kAhead = 8;
    faces_ = count * sides;
    for (Index face = 0; face < faces_; ++face) {
      const Index i = face / sides, side = face % sides;
      for (Index band = 0; band < kUsed; ++band) {
        const auto& later = references[std::min(i + kAhead, count - 1)]->sketch[kFirstBand + band];
        for (Index word = 0; word < kSketchWords; word += 8)
          Eigen::internal::prefetch(later[side][word]);
        std::memcpy(words_[face][band], references[i]->sketch[kFirstBand + band][side],
                    sizeof words_[0][0]);
      }
    }
  }

  void compare(const DenseFace& probe) {
    std::fill_n(totals_, faces_ * kSize, std::int16_t{0});
    Byte* const counts = counts_[0] + kVector;
    for (Index first = 0; first < kSketchWords; first += kBlockWords) {
      for (Index face = 0; face < faces_; ++face)
        std::memcpy(counts + face * kSize, padding_, kSize);
      for (Index start = 0; start < kSize; start += kVector) {
        for (Index i = 0; i < kUsed * kBlockWords; ++i) {
          const Index band = i / kBlockWords, word = first + i % kBlockWords;
          tabulate(probe, kFirstBand + band, word, start / kPitch);
          add_word(band, word, start);
        }
      }
      for (int step = 0; step < kSlack; ++step) {
        relax<0, 1>();
        relax<1, kPitch>();
      }
      for (Index i = 0, size = faces_ * kSize; i < size; ++i) totals_[i] += counts_[0][kVector + i];
    }
  }

  // Fills the tables of one word, for the vector of shifts that starts at `first_row`.
  void tabulate(const DenseFace& probe, Index band, Index word, Index first_row) {
    alignas(kVector) Byte signs[kWordGroups][kVector];
    for (Index g = 0; g < kWordGroups; ++g) {
      const auto [top, left] = window_of(word_site(word) + g / kBandGroups * kSites.cols);
      const Index group = band * kBandGroups + g % kBandGroups;
      ANYLIGHT_UNROLL
      for (Index row = 0; row < kVector / kPitch; ++row) {
        const Index y = top + std::min(first_row + row, kRows - 1) * kStride;
        const Byte* const source =
            kStride == 1 ? &probe.signs[group][y][left] : &probe.odd_signs[group][y][left / 2];
        std::memcpy(signs[g] + row * kPitch, source, kPitch);
      }
    }
    for (Index g = 0; g < kWordGroups; ++g) {
      ANYLIGHT_KEEP_LOOP
      for (Index i = 0; i < kVector; ++i) {
        // Each sign doubles the values that are covered.
        Byte differing[kValues] = {0};
        ANYLIGHT_UNROLL
        for (int sign = 0; sign < kGroupSigns; ++sign) {
          const int known = 1 << sign;
          const Byte is_set = signs[g][i] & Byte(known) ? 1 : 0;
          ANYLIGHT_UNROLL
          for (int value = 0; value < kValues / 2; ++value) {
            if (value >= known) continue;
            differing[known + value] = differing[value] + Byte(1 - is_set);
            differing[value] += is_set;
          }
        }
        ANYLIGHT_UNROLL_FULLY
        for (int value = 0; value < kValues; ++value) tables_[g][value][i] = differing[value];
      }
    }
  }

  void add_word(Index band, Index word, Index start) {
    for (Index face = 0, faces = faces_; face < faces; ++face) {
      const std::uint64_t signs = words_[face][band][word];
      const Byte* entries[kWordGroups];
      ANYLIGHT_UNROLL_FULLY
      for (Index g = 0; g < kWordGroups; ++g)
        entries[g] = tables_[g][signs >> g * kGroupSigns & (kValues - 1)];
      Byte* const counts = counts_[0] + kVector + face * kSize + start;
      ANYLIGHT_INDEPENDENT
      ANYLIGHT_KEEP_LOOP
      for (Index i = 0; i < kVector; ++i) {
        Byte sum = 0;
        ANYLIGHT_UNROLL_FULLY
        for (Index g = 0; g < kWordGroups; ++g) sum += entries[g][i];
        counts[i] += std::min<Byte>(sum, kMost - counts[i]);
      }
    }
  }

  // Lets every count take a neighbour's along one axis, at the price, into the other buffer.
  template <Index kFrom, Index kDistance>
  void relax() {
    for (Index at = kVector, end = at + faces_ * kSize; at < end; at += kSize) {
      const Byte* const from = counts_[kFrom] + at;
      Byte* const to = counts_[1 - kFrom] + at;
      ANYLIGHT_INDEPENDENT
      ANYLIGHT_KEEP_LOOP
      for (Index i = 0; i < kSize; ++i) {
        const Byte before = from[i - kDistance], here = from[i], after = from[i + kDistance],
                   least = padding_[i];
        const Byte beside = std::min(before, after) + kPrice;
        to[i] = std::max(std::min(here, beside), least);
      }
    }
  }

  float best_agreement(Index first, Index faces) const {
    std::int16_t fewest = INT16_MAX;
    for (Index i = first * kSize; i < (first + faces) * kSize; ++i)
      fewest = std::min(fewest, totals_[i]);
    return 1 - 2.0f * fewest / (kUsed * kSites.size() * kJet / kBands);
  }

  alignas(kVector) Byte tables_[kWordGroups][kValues][kVector];
  Byte padding_[kSize];                             // kMost where there is no shift
  Byte counts_[2][kVector + kTaskBytes + kVector];  // of one block; a vector of padding at each end
  std::int16_t totals_[kTaskBytes];
  std::uint64_t words_[kMostFaces][kUsed][kSketchWords];
  Index faces_ = 0;
};

using Rough = Sketch<1, 2, 2, 7>;
using Close = Sketch<0, 1, 4, 4>;

}  // namespace

void sketch_scores(const DenseFace& probe, const References& references, SketchOptions options,
                   float* scores) {
  if (!references.empty()) check::not_null("scores", scores);
  for (const Template* reference : references) check::not_null("a reference", reference);
  (options.close ? Close::score : Rough::score)(probe, references, options.mirror ? 2 : 1, scores);
}

}  // namespace anylight::elastic
