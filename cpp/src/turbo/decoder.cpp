#include "anylight/turbo.hpp"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "core/eigen.hpp"
#include "core/fast_exp.hpp"
#include "core/flush_to_zero.hpp"
#include "core/unroll.hpp"
#include "turbo/chains.hpp"
#include "turbo/checks.hpp"

namespace anylight {

struct TurboDecoder::Scratch {
  TurboShape shape;
  Index radius = -1;                   // for which `belief` is padded
  AlignedVector<float> emissions;      // kept only when there is more than one round
  AlignedVector<float> alphas, betas;  // along the current chain
  AlignedVector<float> belief[2];      // forwards, backwards: one site, with zeros between its rows
  AlignedVector<Pack> sums;            // of a message's rows, if registers cannot hold them
};

namespace {

constexpr Index kAnyRadius = -1;
enum Sweep { kForwards, kBackwards };

// One decoding. A radius known at compile time keeps the taps in registers.
template <Index kLanes, Index kRadius>
class Decoding {
 public:
  Decoding(TurboDecoder::Scratch& scratch, const Transitions& transitions,
           const TurboResults& results)
      : scratch_(scratch),
        shape_(scratch.shape),
        transitions_(transitions),
        results_(results),
        padding_(round_up(radius() * kLanes, kPack)) {
    if (scratch.radius != radius()) {
      for (auto& belief : scratch.belief) {
        belief.assign(padding_ + shape_.shifts.rows * (shape_.pitch() + padding_), 0.0f);
      }
      scratch.sums.resize(width());
      scratch.radius = radius();
    }
  }

  void run(const float* log_emissions, int rounds) {
    if (rounds > 1) scratch_.emissions.resize(shape_.size());
    float* const emissions = rounds > 1 ? scratch_.emissions.data() : results_.posterior;
    exponentiate(log_emissions, emissions);
    if (results_.edge_counts) {
      std::fill_n(results_.edge_counts, 4 * shape_.sites.size() * width() * kLanes, 0.0f);
    }

    const auto [rows, cols] = shape_.sites;
    for (int round = 1; round <= rounds; ++round) {
      const bool last = round == rounds;
      const float* const local = round == 1 ? emissions : results_.posterior;
      for (Index y = 0; y < rows; ++y) pass(Chain::row(shape_.sites, y), local, emissions, last);
      for (Index x = 0; x < cols; ++x) {
        pass(Chain::column(shape_.sites, x), results_.posterior, last ? nullptr : emissions, last);
      }
    }
    if (results_.log_likelihood) std::copy_n(log_z_.data(), kLanes, results_.log_likelihood);
  }

 private:
  Index radius() const { return kRadius == kAnyRadius ? transitions_.radius : kRadius; }
  Index width() const { return 2 * radius() + 1; }
  Index edge(const Chain& chain, Index position) const {
    return (chain.direction * shape_.sites.size() + chain.site(position)) * 2 * width();
  }
  float* belief_row(Sweep sweep, Index y) const {
    return scratch_.belief[sweep].data() + padding_ + y * (shape_.pitch() + padding_);
  }

  // Each lane's sum or maximum, in all the places of that lane.
  static EIGEN_ALWAYS_INLINE Pack lane_sum(const Pack& values) {
    return kLanes == 1 ? Pack(Pack::Constant(values.sum())) : values;
  }
  static EIGEN_ALWAYS_INLINE Pack lane_max(const Pack& values) {
    if (kLanes > 1) return values;
    // By halves, since Eigen's own reduction of a wide pack goes lane by lane.
    const Eigen::Array<float, 8, 1> half = values.head<8>().cwiseMax(values.tail<8>());
    return Pack::Constant(half.head<4>().cwiseMax(half.tail<4>()).maxCoeff());
  }

  // Gaussian emissions would underflow float32, so each site's largest is scaled to 1.
  void exponentiate(const float* log_emissions, float* emissions) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    const Index pitch = shape_.pitch(), size = shape_.site_size();
    float* const ceiling = scratch_.betas.data();  // -inf in the padding
    std::fill_n(ceiling, size, -kInfinity);
    for (Index i = 0; i < size; i += pitch) {
      std::fill_n(ceiling + i, shape_.shifts.cols * kLanes, kInfinity);
    }
    for (Index site = 0; site < shape_.size(); site += size) {
      const float* const in = log_emissions + site;
      Pack peak = Pack::Constant(-kInfinity);
      for (Index i = 0; i < size; i += kPack) peak = peak.max(pack(in + i).min(pack(ceiling + i)));
      peak = lane_max(peak);
      ANYLIGHT_UNROLL
      for (Index i = 0; i < size; i += kPack) {
        pack(emissions + site + i) = fast_exp(pack(in + i).min(pack(ceiling + i)) - peak);
      }
      log_z_ += peak;
    }
  }

  // Stores local x message in the belief rows, and returns its sum.
  EIGEN_ALWAYS_INLINE Pack store_belief(Sweep sweep, const float* local,
                                        const float* message) const {
    const Index rows = shape_.shifts.rows, pitch = shape_.pitch(), stride = pitch + padding_;
    float* const belief = belief_row(sweep, 0);
    Pack total = Pack::Zero();
    for (Index x = 0; x < pitch; x += kPack) {
      for (Index y = 0; y < rows; ++y) {
        const Pack value = pack(local + y * pitch + x) * pack(message + y * pitch + x);
        pack(belief + y * stride + x) = value;
        total += value;
      }
    }
    return lane_sum(total);
  }

  // One axis's taps. Fixed ones are copied, so that no store can alias them.
  using Taps = std::conditional_t<kRadius == kAnyRadius, ConstFloats,
                                  Eigen::Array<float, std::max<Index>(2 * kRadius + 1, 1), 1>>;

  // Turns the stored belief, divided by its `total`, into the message across one edge. Each
  // row is convolved along x, and then added to the rows of the message that it reaches.
  template <Sweep kSweep>
  EIGEN_ALWAYS_INLINE void send_message(Index edge, const Pack& total, float* message) const {
    constexpr Index kSign = kSweep == kForwards ? 1 : -1;
    const Taps taps_y = ConstFloats(transitions_.taps + edge, width());
    const Taps taps_x = ConstFloats(transitions_.taps + edge + width(), width());
    const Index rows = shape_.shifts.rows, pitch = shape_.pitch(), stride = pitch + padding_;
    const Index reach = radius();
    const float* const belief = belief_row(kSweep, 0);
    const Pack scale = total.inverse();
    const float floor = transitions_.floor;

    Pack registers[kRadius == kAnyRadius ? 1 : 2 * kRadius + 1];
    Pack* const sums = kRadius == kAnyRadius ? scratch_.sums.data() : registers;
    for (Index x = 0; x < pitch; x += kPack) {
      ANYLIGHT_UNROLL
      for (Index k = 0; k <= 2 * reach; ++k) sums[k].setZero();
      // Before row y is added, sums[k + 1] holds what row y - reach + k has so far.
      for (Index y = 0; y < rows; ++y) {
        const float* const centre = belief + y * stride + x;
        Pack spread = taps_x[reach] * pack(centre);
        ANYLIGHT_UNROLL
        for (Index k = 1; k <= reach; ++k) {
          spread += taps_x[reach + k] * pack(centre - kSign * k * kLanes);
          spread += taps_x[reach - k] * pack(centre + kSign * k * kLanes);
        }
        ANYLIGHT_UNROLL
        for (Index k = 0; k < 2 * reach; ++k) {
          sums[k] = sums[k + 1] + taps_y[reach + kSign * (k - reach)] * spread;
        }
        sums[2 * reach] = taps_y[reach + kSign * reach] * spread;
        if (y >= reach) pack(message + (y - reach) * pitch + x) = sums[0] * scale + floor;
      }
      ANYLIGHT_UNROLL
      for (Index k = 1; k <= reach; ++k) {
        const Index y = rows - 1 - reach + k;
        if (y >= 0) pack(message + y * pitch + x) = sums[k] * scale + floor;
      }
    }
  }

  // Forward-backward along a chain whose sites see `local`. Writes emissions x alpha x beta for the
  // other direction or, given no emissions, the posterior.
  void pass(const Chain& chain, const float* local, const float* emissions, bool last) {
    const Index size = shape_.site_size(), end = chain.length - 1;
    const bool wants_likelihood = last && results_.log_likelihood;
    float* const alphas = scratch_.alphas.data();
    float* const betas = scratch_.betas.data();

    sweep(chain, size, local, alphas, betas, [&](const Hop& forwards, const Hop& backwards) {
      const Pack ahead = store_belief(kForwards, forwards.local, forwards.in);
      const Pack behind = store_belief(kBackwards, backwards.local, backwards.in);
      send_message<kForwards>(edge(chain, forwards.edge), ahead, forwards.out);
      send_message<kBackwards>(edge(chain, backwards.edge), behind, backwards.out);
      if (wants_likelihood) log_z_ += ahead.log();
    });
    for (Index p = 0; p < end && last && results_.edge_counts; ++p) {
      const Pack total =
          store_belief(kBackwards, local + chain.site(p + 1) * size, betas + (p + 1) * size);
      count_edge(edge(chain, p), local + chain.site(p) * size, alphas + p * size, total);
    }

    for (Index p = 0; p <= end; ++p) {
      const Index at = chain.site(p) * size;
      const float *const alpha = alphas + p * size, *const beta = betas + p * size;
      Pack evidence = Pack::Zero();
      if (!emissions || wants_likelihood) {
        for (Index i = 0; i < size; i += kPack) {
          evidence += pack(local + at + i) * pack(alpha + i) * pack(beta + i);
        }
        evidence = lane_sum(evidence);
      }
      // The last site's evidence completes the chain's likelihood. After a row pass, each site's
      // evidence is subtracted, since the column pass will count it again.
      if (wants_likelihood && p == end) log_z_ += evidence.log();
      if (wants_likelihood && emissions) log_z_ -= evidence.log();
      const float* const base = (emissions ? emissions : local) + at;
      const Pack scale = emissions ? Pack(Pack::Ones()) : Pack(evidence.inverse());
      float* const out = results_.posterior + at;
      ANYLIGHT_UNROLL
      for (Index i = 0; i < size; i += kPack) {
        pack(out + i) = pack(base + i) * pack(alpha + i) * pack(beta + i) * scale;
      }
    }
  }

  // The posterior of each difference of shifts between a site (local x alpha) and the next one,
  // whose belief from the other side is in the backward rows and sums to `next_total`.
  EIGEN_DONT_INLINE void count_edge(Index edge, const float* local, const float* alpha,
                                    const Pack& next_total) const {
    using Counts = Eigen::Map<Eigen::Array<float, kLanes, Eigen::Dynamic>>;
    Counts counts(results_.edge_counts + edge * kLanes, kLanes, 2 * width());
    const float* const taps = transitions_.taps + edge;
    const Index rows = shape_.shifts.rows, pitch = shape_.pitch();

    Pack total = Pack::Zero();
    for (Index i = 0; i < rows * pitch; i += kPack) total += pack(local + i) * pack(alpha + i);
    const Pack scale = lane_sum(total).inverse(), next_scale = next_total.inverse();

    for (Index dy = -radius(); dy <= radius(); ++dy) {
      for (Index dx = -radius(); dx <= radius(); ++dx) {
        Pack joint = Pack::Zero();
        for (Index y = std::max<Index>(0, -dy); y < std::min(rows, rows - dy); ++y) {
          const float* const next = belief_row(kBackwards, y + dy) + dx * kLanes;
          for (Index x = 0, i = y * pitch; x < pitch; x += kPack, i += kPack) {
            joint += (pack(local + i) * pack(alpha + i) * scale) * (pack(next + x) * next_scale);
          }
        }
        joint = lane_sum(joint) * taps[radius() + dy] * taps[width() + radius() + dx];
        counts.col(radius() + dy) += joint.template head<kLanes>();
        counts.col(width() + radius() + dx) += joint.template head<kLanes>();
      }
    }
    // Transitions that the floor explains are counted under no tap.
    counts.colwise() /= (counts.leftCols(width()).rowwise().sum() + transitions_.floor).eval();
  }

  TurboDecoder::Scratch& scratch_;
  const TurboShape shape_;
  const Transitions transitions_;
  const TurboResults results_;
  const Index padding_;
  Pack log_z_ = Pack::Zero();
};

}  // namespace

TurboDecoder::TurboDecoder(TurboShape shape) : scratch_(std::make_unique<Scratch>()) {
  check::turbo_shape(shape);
  scratch_->shape = shape;
  scratch_->alphas.resize(std::max(shape.sites.rows, shape.sites.cols) * shape.site_size());
  scratch_->betas.resize(scratch_->alphas.size());
}
TurboDecoder::TurboDecoder(TurboDecoder&&) noexcept = default;
TurboDecoder& TurboDecoder::operator=(TurboDecoder&&) noexcept = default;
TurboDecoder::~TurboDecoder() = default;

void TurboDecoder::decode(const float* log_emissions, const Transitions& transitions, int rounds,
                          const TurboResults& results) {
  if (!scratch_) check::fail("the decoder", "moved from", "assigned to before it is used");
  check::not_null("log_emissions", log_emissions);
  check::not_null("results.posterior", results.posterior);
  check::decoding(transitions, rounds);
  const FlushToZero flush_to_zero;
  const auto run = [&](auto lanes) {
    constexpr Index kLanes = decltype(lanes)::value;
    switch (transitions.radius) {
      case 1:
        return Decoding<kLanes, 1>(*scratch_, transitions, results).run(log_emissions, rounds);
      case 2:
        return Decoding<kLanes, 2>(*scratch_, transitions, results).run(log_emissions, rounds);
      case 4:
        return Decoding<kLanes, 4>(*scratch_, transitions, results).run(log_emissions, rounds);
      default:
        return Decoding<kLanes, kAnyRadius>(*scratch_, transitions, results)
            .run(log_emissions, rounds);
    }
  };
  scratch_->shape.lanes == 1 ? run(std::integral_constant<Index, 1>())
                             : run(std::integral_constant<Index, kPack>());
}

}  // namespace anylight
