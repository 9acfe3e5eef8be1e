// The signs of a face's jets, which a search compares in place of the jets.
#include <cstring>

#include "core/unroll.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {

void sketch_probe(DenseFace& face) {
  for (Index y = 0; y < kField.rows; ++y) {
    for (Index group = 0; group < kGroups; ++group) {
      const auto jets = face.jets[y] + group * kGroupSigns;
      std::uint8_t signs[kField.cols];
      for (Index x = 0; x < kField.cols; ++x) {
        std::uint32_t code = 0;
        for (Index c = 0; c < kGroupSigns; ++c) code |= jets[c][x] < 0 ? 1u << c : 0;
        signs[x] = static_cast<std::uint8_t>(code);
      }
      std::memcpy(face.signs[group][y], signs, sizeof signs);
    }
  }
  for (Index group = 0; group < kGroups; ++group) {
    for (Index y = 0; y < kField.rows; ++y) {
      ANYLIGHT_KEEP_LOOP
      for (Index x = 0; x < kField.cols / 2; ++x) {
        face.odd_signs[group][y][x] = face.signs[group][y][2 * x + 1];
      }
    }
  }
}

void sketch_template(Template& reference) {
  constexpr Index kSigns = kJet / kBands;
  SiteJets mirror;
  mirror_jets(reference.jets, mirror);
  for (const bool mirrored : {false, true}) {
    const SiteJets& jets = mirrored ? mirror : reference.jets;
    for (Index band = 0; band < kBands; ++band) {
      for (Index w = 0; w < kSketchWords; ++w) {
        std::uint64_t word = 0;
        for (Index bit = 0; bit < kWordSites * kSigns; ++bit) {
          const std::int8_t value =
              jets[word_site(w) + bit / kSigns * kSites.cols][band * kSigns + bit % kSigns];
          word |= std::uint64_t{value < 0} << bit;
        }
        std::memcpy(reference.sketch[band][mirrored][w], &word, sizeof word);
      }
    }
  }
}

}  // namespace anylight::elastic
