// The Turbo-HMM's 8-bit features, with one image in each lane.
#pragma once

#include <array>

#include "anylight/turbo_hmm.hpp"
#include "core/lanes.hpp"

namespace anylight {

using LaneImages = std::array<const FeatureCode*, kPack>;

// The codes of 16 images, interleaved. They stay 8-bit until used, so that they fit in the cache.
// Four dimensions move as one word, in the place of a float, and shifts take them apart.
class LaneCodes {
 public:
  void load(const LaneImages& images, Index cells, Index dims, float unit);

  // Writes minuend - feature for each dimension of one cell, or of each lane's own cell.
  void subtract(const Pack* minuend, Index cell, Pack* out) const;
  void subtract(const Pack* minuend, const Index* cells, Pack* out) const;

  const Pack* words(Index cell) const { return &words_[cell * words_per_cell_]; }
  float unit() const { return unit_; }

 private:
  void subtract_word(const Pack* minuend, const Pack& words, Pack* out) const;

  AlignedVector<Pack> words_;
  Index words_per_cell_ = 0;
  float unit_ = 1;
};

// One register of a pack, from lane x on.
EIGEN_ALWAYS_INLINE Lanes lanes_at(const Pack& values, Index x) {
  return simd::ploadu<Lanes>(values.data() + x);
}

// minuend - the feature in one byte of each word. The words are little-endian, as on every
// processor that has an instruction-set level.
EIGEN_ALWAYS_INLINE Lanes less_feature(Lanes minuend, Lanes words, Index byte, float unit) {
  const auto bits = simd::preinterpret<IntegerLanes>(words);
  const IntegerLanes at_top = byte == 0   ? simd::plogical_shift_left<24>(bits)
                              : byte == 1 ? simd::plogical_shift_left<16>(bits)
                              : byte == 2 ? simd::plogical_shift_left<8>(bits)
                                          : bits;
  const Lanes code = simd::pcast<IntegerLanes, Lanes>(simd::parithmetic_shift_right<24>(at_top));
  return simd::pmadd(simd::pmul(code, simd::pabs(code)), simd::pset1<Lanes>(-unit), minuend);
}

}  // namespace anylight
