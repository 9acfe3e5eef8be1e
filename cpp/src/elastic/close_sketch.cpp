// The closer comparison: the dot products of the probe's jets with the signs of a reference's,
// under the best smooth warp. It ranks references nearly as the decoder does, in a tenth of its
// time.
//
// A block is three sites, one below the other. The blocks form a tree: each row of them is a chain,
// and the middle column joins the rows. From a block to the next the shift may change a little on
// each axis, at a price. The Viterbi algorithm finds the lowest cost.
#include <cmath>
#include <cstring>

#include "elastic/sign_tables.hpp"

namespace anylight::elastic {
namespace {

// A jet's length is at most 1, so this is the most at which a block's weights fit a byte.
constexpr float kWeightScale = 15;
constexpr Index kBlockSites = 3, kBlockSigns = kBlockSites * kJet;
// The last row of shifts is left out, and the others fill whole vectors.
constexpr Index kSize = (kShifts.rows - 1) * kPack;
static_assert(kSize % kVector == 0 && kSites.rows % kBlockSites == 0);

// Half the weight of the signs that differ, less half that of the others.
using Cost = std::int16_t;
// A lower price follows a turned or tilted face, and lets strangers agree too.
constexpr Cost kPrice = 6;
// How many pixels the shift may change from a block to the next. Rows lie three times as far apart.
constexpr int kSlackAcross = 1, kSlackDown = 3;
// What a block gains beyond this counts twice. Strangers seldom get there, so a face that matches
// well in a few places ranks higher.
constexpr Cost kGoodGain = 30;
// More than any two costs can differ.
constexpr Cost kForbidden = 24000;

// [face][shift], with a vector to spare at each end.
struct alignas(kVector) Costs {
  Cost* of(Index face) { return all + kVector + face * kSize; }
  Cost all[kVector + kMostClose * kSize + kVector];
};

// [from before, from after][shift]
using Prices = Cost[2][kSize];

// Lets every shift take the cost of a neighbour, `distance` places away, at its price. Clang does
// not vectorise this if it knows that the distance is 1.
EIGEN_DONT_INLINE void relax(const Cost* from, Index distance, const Prices& prices, Index faces,
                             Cost* __restrict to) {
  for (Index face = 0; face < faces; ++face, from += kSize, to += kSize) {
    for (Index i = 0; i < kSize; ++i) {
      const Cost before = from[i - distance] + prices[0][i], here = from[i];
      const Cost after = from[i + distance] + prices[1][i];
      to[i] = std::min(here, std::min(before, after));
    }
  }
}

class Tree {
 public:
  Tree() {
    for (Index i = 0; i < kSize; ++i) {
      across_[0][i] = i % kPack > 0 ? kPrice : kForbidden;
      across_[1][i] = i % kPack + 1 < kShifts.cols ? kPrice : kForbidden;
      down_[0][i] = i >= kPack ? kPrice : kForbidden;
      down_[1][i] = i + kPack < kSize ? kPrice : kForbidden;
      padding_[i] = i % kPack < kShifts.cols ? 0 : kForbidden;
    }
  }

  void solve(const SignWeights& probe, const SketchedFaces& faces, float* agreements) {
    count_ = faces.size();
    chain(kSites.rows / kBlockSites, kSlackDown, spine_, [&](Index row, Costs& spine) {
      chain(kSites.cols, kSlackAcross, row_, [&](Index column, Costs& costs) {
        add_block(probe, faces, row * kBlockSites, column, costs);
      });
      add(row_[0], spine);
    });
    for (Index face = 0; face < count_; ++face) {
      const Cost* const costs = spine_[0].of(face);
      Cost lowest = kForbidden;
      for (Index i = 0; i < kSize; ++i) lowest = std::min(lowest, Cost(costs[i] + padding_[i]));
      agreements[face] = -2 * lowest / (kWeightScale * kSites.size() * std::sqrt(float{kJet}));
    }
  }

 private:
  // Works from both ends of a chain to its middle node, and leaves that node's costs in halves[0].
  template <typename AddNode>
  void chain(Index length, int steps, Costs (&halves)[2], const AddNode& add_node) {
    const Index middle = length / 2;
    for (Index half = 0; half < 2; ++half) {
      std::fill_n(halves[half].of(0), count_ * kSize, Cost{0});
      for (Index node = half * (length - 1); node != middle; node += half ? -1 : 1) {
        add_node(node, halves[half]);
        for (int step = 0; step < steps; ++step) {
          relax(halves[half].of(0), 1, across_, count_, moved_.of(0));
          relax(moved_.of(0), kPack, down_, count_, halves[half].of(0));
        }
      }
    }
    add(halves[1], halves[0]);
    add_node(middle, halves[0]);
  }

  void add(Costs& from, Costs& to) const {
    for (Index i = 0, size = count_ * kSize; i < size; ++i) to.of(0)[i] += from.of(0)[i];
  }

  void add_block(const SignWeights& probe, const SketchedFaces& faces, Index row, Index column,
                 Costs& costs) {
    for (Index face = 0; face < count_; ++face) {
      ANYLIGHT_UNROLL
      for (Index part = 0; part < kBlockSites * kBands; ++part) {
        const Index y = row + part / kBands;
        std::uint64_t word;
        std::memcpy(&word, faces.words(face, part % kBands)[y / kWordSites * kSites.cols + column],
                    sizeof word);
        signs_[face][part] = static_cast<std::uint32_t>(word >> y % kWordSites * kBandSigns);
      }
    }
    for (Index start = 0; start < kSize; start += kVector) {
      alignas(kVector) std::int8_t weights[kBlockSigns][kVector];
      for (Index site = 0; site < kBlockSites; ++site) {
        const auto [top, left] = window_of((row + site) * kSites.cols + column);
        for (Index c = 0; c < kJet; ++c) {
          for (Index i = 0; i < kVector; i += kPack) {
            std::memcpy(&weights[site * kJet + c][i], &probe.at[top + (start + i) / kPack][c][left],
                        kPack);
          }
        }
      }
      tables_.fill(
          [&](Index group, int sign, Index i) { return weights[group * kGroupSigns + sign][i]; });

      // Every weight differs from either a plus or a minus.
      const Bytes negative = tables_.look_up([](Index) { return 0; });
      const Bytes positive = tables_.look_up([](Index) { return ~0; });
      alignas(kVector) Cost half_of_all[kVector];
      for (Index i = 0; i < kVector; ++i) half_of_all[i] = (negative[i] + positive[i]) / 2;
      for (Index face = 0; face < count_; ++face) {
        constexpr Index kGroups = kBandSigns / kGroupSigns;
        const Bytes differing = tables_.look_up([&](Index group) {
          return signs_[face][group / kGroups] >> (group % kGroups * kGroupSigns);
        });
        Cost* const own = costs.of(face) + start;
        ANYLIGHT_KEEP_LOOP
        for (Index i = 0; i < kVector; ++i) {
          const Cost cost = differing[i] - half_of_all[i];
          own[i] += std::min(cost, Cost(2 * cost + kGoodGain));
        }
      }
    }
  }

  SignTables<kBlockSigns> tables_;
  Costs spine_[2] = {}, row_[2] = {}, moved_ = {};
  Prices across_, down_;
  Cost padding_[kSize];  // kForbidden where there is no shift, and else 0
  std::uint32_t signs_[kMostClose][kBlockSites * kBands];  // each band's, at the block's sites
  Index count_ = 0;
};

}  // namespace

SignWeights::SignWeights(const DenseFace& probe) {
  for (Index y = 0; y < kField.rows; ++y) {
    for (Index c = 0; c < kJet; ++c) {
      for (Index x = 0; x < kField.cols; ++x) {
        // A cast rounds down only above zero.
        const auto raised = static_cast<int>(probe.jets[y][c][x] * kWeightScale + 16.5f);
        at[y][c][x] = static_cast<std::int8_t>(raised - 16);
      }
    }
  }
}

void close_agreements(const SignWeights& probe, const SketchedFaces& faces, float* agreements) {
  thread_local const auto tree = std::make_unique<Tree>();
  tree->solve(probe, faces, agreements);
}

}  // namespace anylight::elastic
