// The exponential and the logarithm that the decoders spend their time in.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/eigen.hpp"
#include "core/unroll.hpp"

namespace anylight {

// exp(x) for x < 88, to 3e-6 of its value, and 0 below -87. It needs none of the overflow handling
// that is half the cost of a general exp.
EIGEN_ALWAYS_INLINE Pack fast_exp(const Pack& x) {
  // Adding this leaves the nearest integer, plus the exponent's bias, in the lowest bits.
  constexpr float kRounder = (3 << 22) + 127;
  const Pack exponent = (x * 1.44269504f).max(-127.0f);
  const Pack rounded = exponent + kRounder;
  const Pack f = exponent - (rounded - kRounder);
  // Eigen 3.4 would do this in 128-bit pieces, and stall on putting them together.
  Pack power;
  ANYLIGHT_KEEP_LOOP
  for (Index lane = 0; lane < kPack; ++lane) {
    std::uint32_t bits;
    std::memcpy(&bits, rounded.data() + lane, sizeof bits);
    bits <<= 23;
    std::memcpy(power.data() + lane, &bits, sizeof bits);
  }
  return power * (0.99999926f +
                  f * (0.69312181f + f * (0.24024745f + f * (0.05591786f + f * 0.00957010f))));
}

// log(x) for a positive, finite and normal x, to 2e-6. As above, the special cases are left out.
EIGEN_ALWAYS_INLINE Pack log_positive(const Pack& x) {
  // x = 2^exponent (1 + f), with 1 + f from the root of a half, whose bits these are, to twice
  // that.
  constexpr std::int32_t kRootHalf = 0x3f3504f3;
  Pack exponent, f;
  ANYLIGHT_KEEP_LOOP
  for (Index lane = 0; lane < kPack; ++lane) {
    std::int32_t bits;
    std::memcpy(&bits, x.data() + lane, sizeof bits);
    bits -= kRootHalf;
    exponent[lane] = static_cast<float>(bits >> 23);
    bits = (bits & 0x7fffff) + kRootHalf;
    std::memcpy(f.data() + lane, &bits, sizeof bits);
  }
  f -= 1.0f;
  return exponent * 0.69314718f +
         f * (1.00001438f +
              f * (-0.49984403f +
                   f * (0.33224210f + f * (-0.25487329f + f * (0.22325519f + f * -0.14230379f)))));
}

}  // namespace anylight
