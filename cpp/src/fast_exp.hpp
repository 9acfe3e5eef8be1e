// The exponential that the decoders spend their time in.
#pragma once

#include <cstdint>
#include <cstring>

#include "eigen.hpp"

namespace anylight {

// exp(x) for x <= 0, to 3e-6 of its value, and 0 below -87. It needs none of the overflow handling
// that is half the cost of a general exp.
EIGEN_ALWAYS_INLINE Pack exp_nonpositive(const Pack& x) {
  // Adding this leaves the nearest integer, plus the exponent's bias, in the lowest bits.
  constexpr float kRounder = (3 << 22) + 127;
  const Pack exponent = (x * 1.44269504f).max(-127.0f);
  const Pack rounded = exponent + kRounder;
  const Pack f = exponent - (rounded - kRounder);
  Eigen::Array<std::int32_t, kPack, 1> bits;
  std::memcpy(bits.data(), rounded.data(), sizeof bits);
  bits = (bits - 0x4B400000).shiftLeft<23>();
  Pack power;
  std::memcpy(power.data(), bits.data(), sizeof bits);
  return power * (0.99999926f +
                  f * (0.69312181f + f * (0.24024745f + f * (0.05591786f + f * 0.00957010f))));
}

}  // namespace anylight
