#include <cmath>

#include "anylight/faces.hpp"
#include "core/checks.hpp"
#include "core/flush_to_zero.hpp"
#include "faces/layers.hpp"

namespace anylight::faces {
namespace {

// The channels of a head.
enum Output : Index { kClass = 0, kObjectness = 5, kPoints = 6, kOutputs = 16 };

// The first layer: a 3 x 3 convolution of stride 2 on the padded image, which has zeros around it.
class Stem {
 public:
  static constexpr Index kChannels = kPack;
  const GridShape shape;
  const Index top, left;  // where the image lies in the padded one

  Stem(ConstImage image, GridShape padded, const float*& weights)
      : shape{padded.rows / 2, padded.cols / 2},
        top((padded.rows - image.rows) / 2),
        left((padded.cols - image.cols) / 2),
        image_(image),
        taps_(std::exchange(weights, weights + 10 * kChannels)),
        lines_(Buffer::Zero(3 * (padded.cols + 1))),
        row_(shape.cols * kChannels) {}

  const float* next() {
    const Index length = lines_.size() / 3;
    for (Index j = y_ ? 0 : 1; j < 3; ++j) {
      const float* from = image_.row(std::clamp<Index>(2 * y_ + j - 1 - top, 0, image_.rows - 1));
      float* const line = lines_.data() + j * length;
      std::fill_n(line + 1, left, from[0]);
      std::fill(std::copy_n(from, image_.cols, line + 1 + left), line + length,
                from[image_.cols - 1]);
    }
    ++y_;
    float* const row = row_.data();
    for (Index c = 0; c < kChannels; c += kLanes) {
      Lanes taps[10];
      ANYLIGHT_UNROLL_FULLY
      for (Index t = 0; t < 10; ++t) taps[t] = lanes_at(taps_ + t * kChannels + c);
      const float* levels = lines_.data();
      for (Index at = c, end = row_.size(); at < end; at += kChannels, levels += 2) {
        Lanes sum = taps[9];
        ANYLIGHT_UNROLL_FULLY
        for (Index t = 0; t < 9; ++t) {
          sum = simd::pmadd(simd::pset1<Lanes>(levels[t / 3 * length + t % 3]), taps[t], sum);
        }
        simd::pstore(row + at, simd::pmax(sum, simd::pzero(sum)));
      }
    }
    return row;
  }

 private:
  ConstImage image_;
  const float* taps_;
  Buffer lines_, row_;
  Index y_ = 0;
};

template <Index First, Index Second, typename Source>
auto stage(Source source, const float*& weights) {
  return unit<Second>(unit<First>(std::move(source), weights), weights);
}

template <typename Head>
void collect(Head head, float stride, std::complex<float> origin, float threshold,
             std::vector<Candidate>& found) {
  for (Index y = 0; y < head.shape.rows; ++y) {
    const float* cell = head.next();
    for (Index x = 0; x < head.shape.cols; ++x, cell += kOutputs) {
      const float score =
          1 / std::sqrt((1 + std::exp(-cell[kClass])) * (1 + std::exp(-cell[kObjectness])));
      if (!(score >= threshold)) continue;
      Candidate& candidate = found.emplace_back(Candidate{score, {}});
      const float* move = cell + kPoints;
      for (std::complex<float>& point : candidate.points) {
        point = stride * std::complex<float>(x + move[0], y + move[1]) - origin;
        move += 2;
      }
    }
  }
}

}  // namespace

struct YuNet::Weights {
  Buffer values;
};

YuNet::YuNet(const float* weights, Index count) {
  check::count("the number of weights", count, kWeights, kWeights);
  check::not_null("weights", weights);
  check::numbers("weights", weights, count);
  weights_.reset(new Weights{ConstFloats(weights, count)});
}

YuNet::~YuNet() = default;

std::vector<Candidate> YuNet::detect(ConstImage image, GridShape padded, float threshold) const {
  check::image("image", image);
  check::grid("padded", padded);
  if (padded.rows % kCell || padded.cols % kCell || padded.rows < image.rows ||
      padded.cols < image.cols) {
    check::fail("padded", check::text(padded),
                "multiples of 32, and at least " + check::text(image.shape()));
  }
  const FlushToZero flush;
  const float* weights = weights_->values.data();
  Stem stem(image, padded, weights);
  const std::complex<float> origin(static_cast<float>(stem.left), static_cast<float>(stem.top));
  auto quarter = stage<16, 32>(Pooled(unit<16>(std::move(stem), weights)), weights);

  // The backbone's maps at strides 8, 16 and 32, and then the path back up the pyramid.
  using Map = FeatureMap<64>;
  Map fine(stage<64, 64>(Pooled(stage<32, 64>(std::move(quarter), weights)), weights));
  Map medium(stage<64, 64>(Pooled(fine.reader()), weights));
  Map coarse(unit<64>(stage<64, 64>(Pooled(medium.reader()), weights), weights));
  medium.add_enlarged(coarse);
  medium = Map(unit<64>(medium.reader(), weights));
  fine.add_enlarged(medium);

  std::vector<Candidate> found;
  const auto head = [&](auto source, float stride) {
    collect(unit<kOutputs, false>(std::move(source), weights), stride, origin, threshold, found);
  };
  head(unit<64>(fine.reader(), weights), 8);
  head(medium.reader(), 16);
  head(coarse.reader(), 32);
  return found;
}

}  // namespace anylight::faces
