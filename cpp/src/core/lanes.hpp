// One vector register, for kernels whose blocking is sized to the register file. Its width depends
// on the level, so no stored layout may depend on it.
#pragma once

#include <utility>

#include "core/eigen.hpp"
#include "core/unroll.hpp"

namespace anylight {

namespace simd = Eigen::internal;
using Lanes = simd::packet_traits<float>::type;
inline constexpr Index kLanes = simd::packet_traits<float>::size;

// A register of as many integers, and a square of registers. They are deduced, since GCC warns when
// a register's type is written as a class template's argument.
template <typename Register>
typename simd::unpacket_traits<Register>::integer_packet integers_like(Register);
template <typename Register>
simd::PacketBlock<Register> square_of(Register);
using IntegerLanes = decltype(integers_like(Lanes()));
using LaneSquare = decltype(square_of(Lanes()));

// One register's worth of `low` followed by `high`, from lane kFirst on. Eigen has no such shuffle.
template <int kFirst, int... kLane>
EIGEN_ALWAYS_INLINE Lanes slide(Lanes low, Lanes high, std::integer_sequence<int, kLane...>) {
#if defined(__clang__) || __GNUC__ >= 12
  return __builtin_shufflevector(low, high, (kFirst + kLane)...);
#else
  float both[2 * kLanes];
  simd::pstoreu(both, low);
  simd::pstoreu(both + kLanes, high);
  return simd::ploadu<Lanes>(both + kFirst);
#endif
}

// The sum of each value's two neighbours. The pack's ends count as neighbours of each other.
EIGEN_ALWAYS_INLINE Pack neighbour_sums(const Pack& values) {
  constexpr std::make_integer_sequence<int, kLanes> lanes;
  const auto at = [&](Index x) { return simd::ploadu<Lanes>(values.data() + x % kPack); };
  Pack sums;
  ANYLIGHT_UNROLL
  for (Index x = 0; x < kPack; x += kLanes) {
    simd::pstoreu(sums.data() + x,
                  simd::padd(slide<kLanes - 1>(at(x + kPack - kLanes), at(x), lanes),
                             slide<1>(at(x), at(x + kLanes), lanes)));
  }
  return sums;
}

}  // namespace anylight
