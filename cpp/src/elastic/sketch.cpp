// The signs of a face's jets, which a search compares in place of the jets.
#include <cstring>

#include "elastic/parts.hpp"

namespace anylight::elastic {

void sketch_probe(DenseFace& face) {
  for (Index y = 0; y < kField.rows; y += 2) {
    for (Index group = 0; group < kBandSigns / kGroupSigns; ++group) {
      const auto jets = face.jets[y] + kJet - kBandSigns + group * kGroupSigns;
      std::uint8_t signs[kField.cols];
      for (Index x = 0; x < kField.cols; ++x) {
        std::uint32_t code = 0;
        for (Index c = 0; c < kGroupSigns; ++c) code |= jets[c][x] < 0 ? 1u << c : 0;
        signs[x] = static_cast<std::uint8_t>(code);
      }
      for (Index x = 0; x < kField.cols / 2; ++x) face.signs[group][y / 2][x] = signs[2 * x + 1];
    }
  }
}

void sketch_template(Template& reference) {
  SiteJets mirror;
  mirror_jets(reference.jets, mirror);
  for (const bool mirrored : {false, true}) {
    const SiteJets& jets = mirrored ? mirror : reference.jets;
    for (Index band = 0; band < kBands; ++band) {
      for (Index w = 0; w < kSketchWords; ++w) {
        std::uint64_t word = 0;
        for (Index bit = 0; bit < kWordSites * kBandSigns; ++bit) {
          const std::int8_t value = jets[word_site(w) + bit / kBandSigns * kSites.cols]
                                        [band * kBandSigns + bit % kBandSigns];
          word |= std::uint64_t{value < 0} << bit;
        }
        std::memcpy(reference.sketch[band][mirrored][w], &word, sizeof word);
      }
    }
  }
}

}  // namespace anylight::elastic
