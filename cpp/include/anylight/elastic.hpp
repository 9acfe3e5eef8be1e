// The elastic matcher: Gabor jets that keep their phase (Kim et al.), decoded by turbo passes
// (Perronnin and Dugelay). A reference has a jet at each site of a sparse grid, and a probe at
// every pixel. The score is a log likelihood ratio: one person, against strangers who may share a
// lamp, a camera or a pattern. docs/elastic.md gives the method.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "anylight/gabor.hpp"
#include "anylight/views.hpp"

namespace anylight::elastic {

inline constexpr GridShape kImage{96, 84};  // that a crop is resized to
inline constexpr Index kStep = 6;           // pixels between sites
// The sites leave out the crop's sides and bottom, where the outline and background show.
inline constexpr GridShape kSites{15, 12};
inline constexpr Index kFirstSiteY = 3, kFirstSiteX = 9;
inline constexpr GridShape kShifts{13, 15};  // whole pixels, about zero
inline constexpr Index kOrientations = 6;
inline constexpr Index kBands = 2;  // fine, coarse
inline constexpr Index kFilters = kBands * kOrientations;
inline constexpr Index kJet = 2 * kFilters;  // [band][orientation][real, imaginary]
inline constexpr Index kSketchWords = 3 * kSites.cols;

// What is measured at each site of one face. Those before kContrast do not follow the exposure.
enum Feature : Index {
  kPower,                         // for each filter, the logarithm of its mean power about the site
  kCellPeak = kPower + kFilters,  // for each band, how far one orientation dominates that power
  kJetPeak = kCellPeak + kBands,  // the same for the site's own jet
  kPolarity = kJetPeak + kBands,  // for each band: positive on a bright line, negative on a dark
  kEvenPower = kPolarity + kBands,    // for each band: high on a line, and low on an edge
  kTypicality = kEvenPower + kBands,  // the similarity to the mean face, after decoding
  kSharpness,                         // the logarithm of the fine band over the coarse one
  kRelativeContrast,                  // the logarithm of the contrast, less its mean over the face
  kNovelty,        // the logarithm of how unlike real faces' the features above are, about the site
  kContrast,       // logarithm
  kLight,          // logarithm
  kRelativeLight,  // the same, less its mean over the face
  kFeatures
};

// The site network's inputs are five views of the features, each less its usual value at the site:
// at the site, smoothed, their mean and their spread over the face, and the usual values
// themselves. Then come the site's row and its distance from the middle.
inline constexpr Index kSiteInputs = 5 * kFeatures + 2;
// The face network's inputs are the jets' features, averaged over blocks of 3 x 3 sites.
inline constexpr Index kBlock = 3;
inline constexpr Index kFaceInputs = kContrast * kSites.size() / (kBlock * kBlock);

// What is known at each site of a decoded pair. Every term lies in -1..1. "Lower" and "higher" are
// of the two faces' values.
enum Term : Index {
  kSimilarity,         // the posterior's mean of the dot product of the two jets
  kCoarseSimilarity,   // the coarse band's part of it at the mean shift, doubled
  kFaceSimilarity,     // the mean similarity
  kFeatureSimilarity,  // the same, with the sites of high contrast counting most
  kNearbyExcess,       // the similarity less the mean of the two backgrounds, smoothed over sites
  kCertainty,          // the root of the summed squares of the posterior: low if many shifts fit
  kLowerVisibility,
  kHigherVisibility,
  kFaceVisibility,  // the mean of kHigherVisibility over the face
  kLowerBackground,
  kHigherBackground,
  kLowerContrast,
  kHigherContrast,
  kLowerSharpness,
  kHigherSharpness,
  kLightGap,         // how much the two lights differ
  kFaceLightGap,     // its mean over the face
  kSharedLight,      // positive where both faces are brighter, or both darker, than elsewhere
  kSharedStyle,      // positive if both faces differ from usual ones in the same way
  kRoughnessDown,    // how much the downward shift differs from the neighbours'
  kRoughnessAcross,  // the same for the shift across
  kRow,
  kDistanceFromMiddle,
  kMirrored,  // 1 if the reference's mirror image fitted better
  kTerms
};

// The maps that a face keeps of its sites.
enum Map : Index {
  kVisibilityMap,  // how much of the jet is the face's own, from 0 to 1
  kBackgroundMap,  // the similarity that a stranger would reach under the same conditions
  kContrastMap,
  kLightMap,
  kSharpnessMap,
  kMaps
};

// A template's integers are the jets, the first two maps and the other maps times these.
inline constexpr float kJetScale = 180.0f, kShareScale = 127.0f, kLogScale = 16.0f;
// The kinds of stranger: an ordinary one, and others who share a pattern with the other face.
inline constexpr Index kKinds = 3;
// No site gives more evidence than this, so a part that matches perfectly, such as a shared cloth,
// cannot outweigh the rest of the face.
inline constexpr float kMostAtSite = 30.0f;
// A shared pattern hides who is behind it, but is no evidence of two people. So it lowers a score
// only to about this, which is below the usual thresholds, and such scores keep their order.
inline constexpr float kUndecided = -2.5f;
// A pair in which either image is no upright face scores about this, and keeps its rank.
inline constexpr float kNoFaceScore = -100.0f;

// What a probe and a reference both know of their own face.
struct Summary {
  std::int8_t maps[kMaps][kSites.size()];
  std::int8_t style[kNovelty];  // the whitened means of the features, times kLogScale
  std::int8_t visible_share;    // the mean of the visibility map
  std::int8_t is_upright;       // 1 if the crop looks like an upright face
};

// A reference. Any bytes are safe to match against.
struct Template {
  // The signs of the jets, for searching: [band][as it is, mirrored][word], little-endian.
  std::int8_t sketch[kBands][2][kSketchWords][8];
  std::int8_t jets[kSites.size()][kJet];
  Summary summary;
  std::int8_t unused[3];  // 0; keeps a stack of templates on cache lines
};
using References = std::vector<const Template*>;

// A dense layer. `weights` is [input][output], and its last row is the bias.
struct Layer {
  Index inputs = 0, outputs = 0;
  std::vector<float> weights;
};
// Layers with max(x, 0) between them.
using Network = std::vector<Layer>;
inline constexpr Index kMaxLayers = 4, kMaxOutputs = 64;

struct Model {
  bool logarithm = true;  // false behind a normaliser
  // The jets of the mean face, and each feature's mean over real faces.
  std::int8_t mean_jets[kSites.size()][kJet] = {};
  float usual[kFeatures][kSites.size()] = {};
  // kNovelty smoothed features -> as many, which have a mean square of 1 over real faces.
  Network site_whitening;
  Network face_whitening;  // the same for their means over the face
  Network site;            // kSiteInputs -> visibility, background
  Network face;            // kFaceInputs -> negative if the crop is no upright face
  Network evidence;        // kTerms -> the log likelihood ratio against each kind of stranger
};

using SiteMap = std::array<float, kSites.size()>;

// The maps of one comparison, at each site of the reference.
struct Explanation {
  SiteMap shift_y, shift_x;  // the posterior's mean
  SiteMap light;             // the logarithm of the probe's light over the reference's
  SiteMap evidence;          // sums to the score
  bool mirrored;             // whether these are of the reference's mirror image
};

// A probe's features at every pixel: about 1 MB.
struct DenseFace;
using Probe = std::shared_ptr<const DenseFace>;

const Summary& summary_of(const DenseFace& probe);
Template template_of(const DenseFace& probe);

struct SketchOptions {
  bool close = false;   // finer and slower, and on another scale
  bool mirror = false;  // the better of each reference and its mirror image
};

// How far the signs of the probe's jets agree with each reference's: a cheap
// estimate of how the references will rank. On the thread pool.
void sketch_scores(const DenseFace& probe, const References& references, SketchOptions options,
                   float* scores);

// The evidence network's inputs, for fitting: [reference][term][site]. On the thread pool.
void score_terms(const DenseFace& probe, const References& references, float* terms);

// All calls may come from several threads at once. A broken precondition, here and above, throws
// std::invalid_argument.
class Matcher {
 public:
  // The networks' layers must fit together, and every number must be under a million in size.
  explicit Matcher(const Model& model);

  // The crop is of any size, with grey levels in 0..1. `inside` is empty, or is of any size and 0
  // where the crop lay outside the photo. The networks know plain crops only, so behind a
  // normaliser give the `plain` crop too, if it is known.
  Probe prepare(ConstImage crop, View<const std::uint8_t> inside = {}, ConstImage plain = {}) const;

  // One score for each reference. On the thread pool.
  void score(const DenseFace& probe, const References& references, float* scores) const;

  Explanation explain(const DenseFace& probe, const Template& reference) const;

  // The inputs of the other two networks, for fitting: [kSiteInputs][site] and [kFaceInputs].
  void network_inputs(const DenseFace& probe, float* site_inputs, float* face_inputs) const;

 private:
  // Fills in the jets, and the maps that are measured.
  void measure(ConstImage crop, bool logarithm, DenseFace& face) const;

  Model model_;
  GaborBank bank_;
};

}  // namespace anylight::elastic
