// Finding and aligning faces: the YuNet detector, and the descriptor that alignment works from.
#pragma once

#include <array>
#include <complex>
#include <memory>
#include <vector>

#include "anylight/views.hpp"

namespace anylight::faces {

// What one cell of the detector reports. Points are x + iy, from the image's outer top left corner:
// the eyes, the tip of the nose and the corners of the mouth.
struct Candidate {
  float score;
  std::array<std::complex<float>, 5> points;
};

// YuNet (Wu, Peng and Yu, 2023) in its version of March 2023, for grey images. It is a 3 x 3
// convolution and then 18 units, each a 1 x 1 convolution followed by a depthwise 3 x 3 one.
// One object serves any number of threads.
class YuNet {
 public:
  static constexpr Index kWeights = 52'816;
  static constexpr Index kCell = 32;  // the stride of the coarsest layer

  // Takes kWeights finite numbers: each convolution's weights, as inputs (or taps) x outputs, and
  // then its biases. The three heads come last, finest first, with 16 outputs each: the class, the
  // box (4), the objectness and the points (10).
  YuNet(const float* weights, Index count);
  ~YuNet();

  // Returns the cells that score at least `threshold`, by stride and then row by row. The image has
  // levels in 0..255. It is centred in `padded`, whose sides are multiples of kCell and no shorter
  // than its own, and its edges are continued to fill it.
  std::vector<Candidate> detect(ConstImage image, GridShape padded, float threshold) const;

 private:
  struct Weights;
  std::unique_ptr<const Weights> weights_;
};

inline constexpr GridShape kPatch{58, 51};
inline constexpr Index kDescriptorSize = 9 * 11 * 10 + 1;

// Describes a patch of shape kPatch, with levels in 0..1, in terms that light changes little. For
// each of 11 x 10 cells there are nine channels: edges in six directions, bright spots, dark spots
// and the downward slope. The last number is 1.
void describe(ConstImage patch, float* descriptor);

}  // namespace anylight::faces
