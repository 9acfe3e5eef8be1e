// What goes with a face network: the cosines between its embeddings, and the style of its input.
#pragma once

#include <cstdint>

#include "anylight/views.hpp"

namespace anylight::network {

inline constexpr Index kMaxDims = 4096;

// cosines[i] is that between `probe` and the `dims` numbers from column `first` of row i, or 0 if
// either is all zeros. The sums are exact, so a result is the same at every instruction-set level.
// On the thread pool.
void cosines(const std::int8_t* probe, Index dims, View<const std::int8_t> templates, Index first,
             float* cosines);

inline constexpr Index kColorSide = 112, kStyleScales = 4, kStyleCells = 4;
inline constexpr Index kStyleSize = (3 * kStyleScales + 1) * kStyleCells * kStyleCells;

// Describes where a square of kColorSide RGB pixels is rough or smooth, and bright or dark. For
// each scale and direction (across, down, slanted), `style` gets the logarithm of each cell's mean
// curvature. Each cell's mean log brightness comes last.
void style(View<const std::uint8_t> color_crop, float* style);

}  // namespace anylight::network
