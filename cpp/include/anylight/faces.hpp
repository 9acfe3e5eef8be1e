// The descriptor from which a face's alignment is corrected.
#pragma once

#include "anylight/views.hpp"

namespace anylight::faces {

inline constexpr GridShape kPatch{58, 51};
inline constexpr Index kDescriptorSize = 9 * 11 * 10 + 1;

// Describes a patch of shape kPatch, with levels in 0..1, in terms that light changes little. For
// each of 11 x 10 cells there are nine channels: edges in six directions, bright spots, dark spots
// and the downward slope. The last number is 1.
void describe(ConstImage patch, float* descriptor);

}  // namespace anylight::faces
