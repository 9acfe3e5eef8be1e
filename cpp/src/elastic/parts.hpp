// What the elastic matcher's source files share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>

#include "anylight/elastic.hpp"
#include "core/eigen.hpp"

namespace anylight::elastic {

// A probe's features cover the image and the margin that the shifts reach. Pixel (y, x) of the
// image is at (kTop + y, kLeft + x) of this field, and site (i, j) under its first shift is at
// (kStep i, kStep j + kWindowLeft). A row of shifts is one pack.
inline constexpr Index kReachY = kShifts.rows / 2, kReachX = kShifts.cols / 2;
inline constexpr Index kTop = kReachY - kFirstSiteY, kLeft = 6;
inline constexpr GridShape kField{kTop + kImage.rows, kImage.cols + 2 * kLeft};
inline constexpr Index kWindowLeft = kLeft + kFirstSiteX - kReachX;
static_assert(kField.cols % kPack == 0 && kShifts.cols <= kPack && sizeof(Template) % 64 == 0);

// A sketch word holds one band's signs at this many sites, one below the other.
inline constexpr Index kWordSites = kSites.size() / kSketchWords;
// The first site of a word.
constexpr Index word_site(Index word) {
  return word / kSites.cols * kWordSites * kSites.cols + word % kSites.cols;
}
// A jet's signs are looked up a few at a time, and each such group is a number.
inline constexpr Index kBandSigns = kJet / kBands, kGroupSigns = 4;

struct alignas(64) DenseFace {
  float jets[kField.rows][kJet][kField.cols];
  // The coarse band's groups of signs, in the even rows and the odd columns.
  std::uint8_t signs[kBandSigns / kGroupSigns][(kField.rows + 1) / 2][kField.cols / 2];
  Summary summary;
};

struct Place {
  Index y, x;
};

// Where the site's window of shifts starts in the field.
constexpr Place window_of(Index site) {
  return {site / kSites.cols * kStep, site % kSites.cols * kStep + kWindowLeft};
}

constexpr Index mirror_site(Index site) {
  return site + kSites.cols - 1 - 2 * (site % kSites.cols);
}

// One value for each site, and then zeros up to whole packs.
inline constexpr Index kPaddedSites = round_up(kSites.size(), kPack);
template <Index kColumns>
using SiteTable = Eigen::Array<float, kPaddedSites, kColumns>;
using Sites = Eigen::Array<float, kSites.size(), 1>;
using Grid = Eigen::Array<float, kSites.rows, kSites.cols, Eigen::RowMajor>;

inline std::int8_t quantise(float value) {
  return static_cast<std::int8_t>(std::lrint(std::clamp(value, -127.0f, 127.0f)));
}

constexpr float scale_of(Index map) { return map <= kBackgroundMap ? kShareScale : kLogScale; }

// elastic/grid.cpp: a binomial blur over 5 x 5 sites; each site's row, from -1 to 1; and its
// distance from the middle column, from 0 to 1.
Sites smoothed(const Sites& values);
const Sites& site_rows();
const Sites& site_distances();

// elastic/sites.cpp: fills in the rest of the summary, from the jets and the measured maps.
void summarise(const Model& model, View<const std::uint8_t> inside, DenseFace& face);

// elastic/network.cpp. Inputs and outputs are [number][column], and `columns` is whole packs.
void check_network(const char* name, const Network& network, Index inputs, Index outputs);
void evaluate(const Network& network, const float* inputs, Index columns, float* outputs);

// elastic/features.cpp: the jets of the mirror image.
using SiteJets = std::int8_t[kSites.size()][kJet];
void mirror_jets(const SiteJets& jets, SiteJets& mirrored);

// elastic/sketch.cpp: fill in the signs from the jets.
void sketch_probe(DenseFace& face);
void sketch_template(Template& reference);

// The faces whose signs one task compares: each of some references, and perhaps its mirror image.
struct SketchedFaces {
  const Template* const* references;
  Index count, sides;

  Index size() const { return count * sides; }
  const auto& words(Index face, Index band) const {
    return references[sides == 1 ? face : face / 2]->sketch[band][face & (sides - 1)];
  }
};

// The probe's jets as small integers, which weigh the signs.
struct SignWeights {
  explicit SignWeights(const DenseFace& probe);
  std::int8_t at[kField.rows][kJet][kField.cols];
};

// elastic/rough_sketch.cpp, close_sketch.cpp: how far each face agrees with the probe.
// More faces in a call spread the cost of the probe's tables; these many fit the cache.
inline constexpr Index kMostRough = 512, kMostClose = 128;
void rough_agreements(const DenseFace& probe, const SketchedFaces& faces, float* agreements);
void close_agreements(const SignWeights& probe, const SketchedFaces& faces, float* agreements);

// What the decoder found at each site of a reference.
struct Correspondence {
  Sites similarity, certainty, shift_y, shift_x;
  bool mirrored;  // whether this is of the reference's mirror image
};

// log emission = kGain x cosine. More lets each site follow its own jet, and strangers' fit too.
inline constexpr float kGain = 4.5f;

// One value for each site and shift. A row of shifts is padded to a pack.
struct alignas(64) SiteShifts {
  float at[kSites.size()][kShifts.rows][kPack];
};

// elastic/shifts.cpp: one turbo round, on this thread.
Correspondence find_shifts(const SiteShifts& log_emissions);

// elastic/decode.cpp: calls visit(i, correspondence) for each reference, as it is or mirrored,
// whichever fits better. On the thread pool.
void decode(const DenseFace& probe, const References& references,
            const std::function<void(Index, const Correspondence&)>& visit);
// The similarity at each site of these jets as they are, on this thread.
Sites similarity_to(const DenseFace& probe, const SiteJets& jets);

// elastic/terms.cpp: both faces' maps, at the places that each site of the reference was matched.
struct PairedMaps {
  Eigen::Array<float, kSites.size(), kMaps> probe, reference;
};
PairedMaps paired_maps(const Summary& probe, const Summary& reference, const Correspondence& found);
void site_terms(const DenseFace& probe, const Template& reference, const Correspondence& found,
                SiteTable<kTerms>& terms);

}  // namespace anylight::elastic
