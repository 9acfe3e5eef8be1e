#include "turbo_hmm/lane_codes.hpp"

#include <cstring>

namespace anylight {

void LaneCodes::load(const LaneImages& images, Index cells, Index dims, float unit) {
  words_per_cell_ = dims / kCodesPerWord;
  unit_ = unit;
  const Index count = cells * words_per_cell_, whole = count / kLanes * kLanes;
  words_.resize(count);
  Pack* const words = words_.data();
  const LaneImages from = images;  // which no store can alias
  for (Index first = 0; first < whole; first += kLanes) {
    for (Index x = 0; x < kPack; x += kLanes) {
      LaneSquare square;
      ANYLIGHT_UNROLL_FULLY
      for (Index i = 0; i < kLanes; ++i) {
        std::memcpy(&square.packet[i], from[x + i] + first * kCodesPerWord, sizeof(Lanes));
      }
      simd::ptranspose(square);
      ANYLIGHT_UNROLL_FULLY
      for (Index i = 0; i < kLanes; ++i) simd::pstoreu(&words[first + i][x], square.packet[i]);
    }
  }
  for (Index i = whole; i < count; ++i) {
    for (Index lane = 0; lane < kPack; ++lane) {
      std::memcpy(&words[i][lane], from[lane] + i * kCodesPerWord, kCodesPerWord);
    }
  }
}

EIGEN_ALWAYS_INLINE void LaneCodes::subtract_word(const Pack* minuend, const Pack& words,
                                                  Pack* out) const {
  for (Index x = 0; x < kPack; x += kLanes) {
    const Lanes bits = lanes_at(words, x);
    ANYLIGHT_UNROLL
    for (Index byte = 0; byte < kCodesPerWord; ++byte) {
      simd::pstoreu(&out[byte][x], less_feature(lanes_at(minuend[byte], x), bits, byte, unit_));
    }
  }
}

void LaneCodes::subtract(const Pack* minuend, Index cell, Pack* out) const {
  for (Index i = 0; i < words_per_cell_; ++i) {
    subtract_word(minuend + i * kCodesPerWord, words(cell)[i], out + i * kCodesPerWord);
  }
}

void LaneCodes::subtract(const Pack* minuend, const Index* cells, Pack* out) const {
  const Index count = words_per_cell_;
  // All are gathered before any is read, since a wide load waits for narrow stores to finish.
  for (Index lane = 0; lane < kPack; ++lane) {
    const Pack* const own = words(cells[lane]);
    for (Index i = 0; i < count; ++i) {
      std::memcpy(&out[i * kCodesPerWord][lane], own[i].data() + lane, kCodesPerWord);
    }
  }
  for (Index i = 0; i < count * kCodesPerWord; i += kCodesPerWord) {
    subtract_word(minuend + i, out[i], out + i);
  }
}

}  // namespace anylight
