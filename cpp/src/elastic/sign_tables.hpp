// How both sketches compare a reference's signs with a probe, at many shifts at once.
//
// A vector holds one byte for each shift. For each value that a group of signs can have, a table
// gives the weight of the probe's numbers that have the other sign. The tables depend on the probe
// alone, so a reference only adds up their entries.
#pragma once

#include <array>

#include "core/unroll.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {

using Byte = std::uint8_t;
inline constexpr Index kVector = 64;
// Bytes may alias anything, so compilers vectorise a loop only if it writes a local one of these.
using Bytes = std::array<Byte, kVector>;

// Tables for kSigns signs, whose weights together must fit a byte.
template <Index kSigns>
class SignTables {
 public:
  // probe(group, sign, i) is the probe's number at shift i of the vector. Its size is its weight.
  template <typename Probe>
  void fill(const Probe& probe) {
    for (Index group = 0; group < kTables; ++group) {
      ANYLIGHT_KEEP_LOOP
      for (Index i = 0; i < kVector; ++i) {
        Byte differing[kValues] = {};
        ANYLIGHT_UNROLL_FULLY
        for (int sign = 0; sign < kGroupSigns; ++sign) {
          const std::int8_t number = probe(group, sign, i);
          const Byte if_negative = std::max<std::int8_t>(number, 0);
          const Byte if_positive = if_negative - number;
          ANYLIGHT_UNROLL_FULLY
          for (int value = 0; value < kValues; ++value) {
            differing[value] += value >> sign & 1 ? if_negative : if_positive;
          }
        }
        ANYLIGHT_UNROLL_FULLY
        for (int value = 0; value < kValues; ++value) entries_[group][value][i] = differing[value];
      }
    }
  }

  // The weight that differs at each shift. signs(group) has that group's signs in its lowest bits,
  // where 1 is negative.
  template <typename Signs>
  EIGEN_ALWAYS_INLINE Bytes look_up(const Signs& signs) const {
    const Byte* entries[kTables];
    ANYLIGHT_UNROLL_FULLY
    for (Index group = 0; group < kTables; ++group) {
      entries[group] = entries_[group][signs(group) & (kValues - 1)];
    }
    Bytes sums;
    ANYLIGHT_KEEP_LOOP
    for (Index i = 0; i < kVector; ++i) {
      Byte sum = 0;
      ANYLIGHT_UNROLL_FULLY
      for (Index group = 0; group < kTables; ++group) sum += entries[group][i];
      sums[i] = sum;
    }
    return sums;
  }

 private:
  static constexpr Index kTables = kSigns / kGroupSigns;
  static constexpr int kValues = 1 << kGroupSigns;

  alignas(kVector) Byte entries_[kTables][kValues][kVector];
};

}  // namespace anylight::elastic
