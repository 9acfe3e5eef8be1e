#include "anylight/turbo.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "eigen.hpp"
#include "fast_exp.hpp"
#include "flush_to_zero.hpp"
#include "unroll.hpp"

namespace anylight {

struct TurboDecoder::Scratch {
  TurboShape shape;
  Index radius = -1;                 // that the guards below were laid for
  AlignedVector<float> emissions;    // kept only when there is more than one round
  AlignedVector<float> forward;      // alpha along the current chain
  AlignedVector<float> backward;     // beta at the current site
  AlignedVector<float> belief;       // one site, with zeros between its rows
  AlignedVector<float> half_spread;  // the belief spread along x, with zero rows around it
};

namespace {

constexpr Index kAnyRadius = -1;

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
        guard_(round_up(radius() * kLanes, kPack)) {
    if (scratch.radius != radius()) {
      scratch.belief.assign(guard_ + shape_.shifts.rows * (shape_.pitch() + guard_), 0.0f);
      scratch.half_spread.assign(shape_.site_size() + 2 * radius() * shape_.pitch(), 0.0f);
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
      for (Index y = 0; y < rows; ++y) pass({y * cols, 1, cols, 0}, local, emissions, last);
      for (Index x = 0; x < cols; ++x) {
        pass({x, cols, rows, 1}, results_.posterior, last ? nullptr : emissions, last);
      }
    }
    if (results_.log_likelihood) std::copy_n(log_z_.data(), kLanes, results_.log_likelihood);
  }

 private:
  struct Chain {
    Index first, step, length, direction;

    Index site(Index position) const { return first + position * step; }
  };

  Index radius() const { return kRadius == kAnyRadius ? transitions_.radius : kRadius; }
  Index width() const { return 2 * radius() + 1; }
  Index edge(const Chain& chain, Index position) const {
    return (chain.direction * shape_.sites.size() + chain.site(position)) * 2 * width();
  }
  float* belief_row(Index y) const {
    return scratch_.belief.data() + guard_ + y * (shape_.pitch() + guard_);
  }

  // Each lane's sum or maximum, in all the places of that lane.
  static EIGEN_ALWAYS_INLINE Pack lane_sum(const Pack& values) {
    return kLanes == 1 ? Pack(Pack::Constant(values.sum())) : values;
  }
  static EIGEN_ALWAYS_INLINE Pack lane_max(const Pack& values) {
    return kLanes == 1 ? Pack(Pack::Constant(values.maxCoeff())) : values;
  }

  // Gaussian emissions outrun float32, so each site's largest is scaled to 1.
  void exponentiate(const float* log_emissions, float* emissions) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    const Index pitch = shape_.pitch(), size = shape_.site_size();
    float* const ceiling = scratch_.backward.data();  // -inf in the padding
    for (Index i = 0; i < size; ++i) {
      ceiling[i] = i % pitch < shape_.shifts.cols * kLanes ? kInfinity : -kInfinity;
    }
    for (Index site = 0; site < shape_.size(); site += size) {
      const float* const in = log_emissions + site;
      Pack peak = Pack::Constant(-kInfinity);
      for (Index i = 0; i < size; i += kPack) peak = peak.max(pack(in + i).min(pack(ceiling + i)));
      peak = lane_max(peak);
      for (Index i = 0; i < size; i += kPack) {
        pack(emissions + site + i) = exp_nonpositive(pack(in + i).min(pack(ceiling + i)) - peak);
      }
      log_z_ += peak;
    }
  }

  // Leaves local x message in the belief rows, and returns its sum.
  EIGEN_ALWAYS_INLINE Pack believe(const float* local, const float* message) const {
    const Index rows = shape_.shifts.rows, pitch = shape_.pitch(), stride = pitch + guard_;
    float* const belief = belief_row(0);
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

  // Sum over k of taps[k] x the pack k - radius steps from `centre`.
  EIGEN_ALWAYS_INLINE Pack convolve(const float* centre, Index step, const float* taps) const {
    Pack sum = taps[radius()] * pack(centre);
    const Index reach = radius();
    ANYLIGHT_UNROLL
    for (Index k = 1; k <= reach; ++k) {
      sum += taps[reach + k] * pack(centre + k * step);
      sum += taps[reach - k] * pack(centre - k * step);
    }
    return sum;
  }

  // Sends the belief, scaled to sum 1, across an edge: with it (kSign -1) or against it (+1).
  template <Index kSign>
  EIGEN_ALWAYS_INLINE void send(const Pack& total, const float* edge_taps, float* message) const {
    constexpr Index kTaps = kRadius == kAnyRadius ? 1 : 2 * (2 * kRadius + 1);
    float copy[kTaps];  // which no store can alias
    std::copy_n(edge_taps, kTaps, copy);
    const float* const taps = kRadius == kAnyRadius ? edge_taps : copy;

    const Index rows = shape_.shifts.rows, pitch = shape_.pitch(), stride = pitch + guard_;
    const float* const belief = belief_row(0);
    float* const half = scratch_.half_spread.data() + radius() * pitch;
    for (Index x = 0; x < pitch; x += kPack) {
      for (Index y = 0; y < rows; ++y) {
        pack(half + y * pitch + x) =
            convolve(belief + y * stride + x, kSign * kLanes, taps + width());
      }
    }
    const Pack scale = total.inverse();
    const float floor = transitions_.floor;
    for (Index i = 0; i < rows * pitch; i += kPack) {
      pack(message + i) = convolve(half + i, kSign * pitch, taps) * scale + floor;
    }
  }

  // Forward-backward along a chain whose sites see `local`. Writes emissions x alpha x beta for the
  // other direction or, given no emissions, the posterior.
  void pass(const Chain& chain, const float* local, const float* emissions, bool last) {
    const Index size = shape_.site_size();
    const bool wants_likelihood = last && results_.log_likelihood;
    float* const alphas = scratch_.forward.data();
    float* const beta = scratch_.backward.data();

    std::fill_n(alphas, size, 1.0f);
    for (Index p = 0; p < chain.length; ++p) {
      const Pack total = believe(local + chain.site(p) * size, alphas + p * size);
      if (wants_likelihood) log_z_ += total.log();
      if (p + 1 < chain.length) {
        send<-1>(total, transitions_.taps + edge(chain, p), alphas + (p + 1) * size);
      }
    }

    std::fill_n(beta, size, 1.0f);
    for (Index p = chain.length - 1; p >= 0; --p) {
      const Index at = chain.site(p) * size;
      const float* const alpha = alphas + p * size;
      float* const out = results_.posterior + at;
      const Pack total = believe(local + at, beta);

      Pack evidence = Pack::Zero();
      if (!emissions || wants_likelihood) {
        for (Index i = 0; i < size; i += kPack) {
          evidence += pack(local + at + i) * pack(alpha + i) * pack(beta + i);
        }
        evidence = lane_sum(evidence);
      }
      // The column pass is about to count this site's evidence a second time.
      if (emissions && wants_likelihood) log_z_ -= evidence.log();
      const float* const base = (emissions ? emissions : local) + at;
      const Pack scale = emissions ? Pack(Pack::Ones()) : Pack(evidence.inverse());
      for (Index i = 0; i < size; i += kPack) {
        pack(out + i) = pack(base + i) * pack(alpha + i) * pack(beta + i) * scale;
      }

      if (p == 0) break;
      if (last && results_.edge_counts) {
        count_edge(edge(chain, p - 1), local + chain.site(p - 1) * size, alpha - size, total);
      }
      send<1>(total, transitions_.taps + edge(chain, p - 1), beta);
    }
  }

  // The posterior of each difference of shifts between a site (local x alpha) and the next one,
  // whose belief from the other side is in the belief rows and sums to `next_total`.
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
          const float* const next = belief_row(y + dy) + dx * kLanes;
          for (Index x = 0, i = y * pitch; x < pitch; x += kPack, i += kPack) {
            joint += (pack(local + i) * pack(alpha + i) * scale) * (pack(next + x) * next_scale);
          }
        }
        joint = lane_sum(joint) * taps[radius() + dy] * taps[width() + radius() + dx];
        counts.col(radius() + dy) += joint.template head<kLanes>();
        counts.col(width() + radius() + dx) += joint.template head<kLanes>();
      }
    }
    // What crossed by the floor belongs to no tap.
    counts.colwise() /= (counts.leftCols(width()).rowwise().sum() + transitions_.floor).eval();
  }

  TurboDecoder::Scratch& scratch_;
  const TurboShape shape_;
  const Transitions transitions_;
  const TurboResults results_;
  const Index guard_;
  Pack log_z_ = Pack::Zero();
};

}  // namespace

TurboDecoder::TurboDecoder(TurboShape shape) : scratch_(std::make_unique<Scratch>()) {
  if (shape.lanes != 1 && shape.lanes != kPack) {
    throw std::invalid_argument("TurboShape::lanes must be 1 or 16");
  }
  scratch_->shape = shape;
  scratch_->forward.resize(std::max(shape.sites.rows, shape.sites.cols) * shape.site_size());
  scratch_->backward.resize(shape.site_size());
}
TurboDecoder::TurboDecoder(TurboDecoder&&) noexcept = default;
TurboDecoder& TurboDecoder::operator=(TurboDecoder&&) noexcept = default;
TurboDecoder::~TurboDecoder() = default;

void TurboDecoder::decode(const float* log_emissions, const Transitions& transitions, int rounds,
                          const TurboResults& results) {
  const FlushToZero flush_to_zero;
  const auto run = [&](auto lanes) {
    constexpr Index kLanes = decltype(lanes)::value;
    switch (transitions.radius) {
      case 1:
        return Decoding<kLanes, 1>(*scratch_, transitions, results).run(log_emissions, rounds);
      case 2:
        return Decoding<kLanes, 2>(*scratch_, transitions, results).run(log_emissions, rounds);
      default:
        return Decoding<kLanes, kAnyRadius>(*scratch_, transitions, results)
            .run(log_emissions, rounds);
    }
  };
  scratch_->shape.lanes == 1 ? run(std::integral_constant<Index, 1>())
                             : run(std::integral_constant<Index, kPack>());
}

}  // namespace anylight
