// The cheap scores that a search ranks references by, before it decodes a few.
#include <algorithm>

#include "anylight/threads.hpp"
#include "core/checks.hpp"
#include "elastic/parts.hpp"

namespace anylight::elastic {
namespace {

// Mirror images give strangers a second try, and seldom help the right person.
constexpr float kMirrorMargin = 0.007f;

// Shares the references out evenly, in tasks of at most kMost faces.
template <Index kMost, typename Probe>
void in_tasks(void (*measure)(const Probe&, const SketchedFaces&, float*), const Probe& probe,
              const References& references, Index sides, float* scores) {
  const auto count = static_cast<Index>(references.size());
  const Index tasks = round_up(count * sides, kMost) / kMost;
  parallel_for(tasks, [&](Index task) {
    const Index first = count * task / tasks, size = count * (task + 1) / tasks - first;
    float agreements[kMost];
    measure(probe, {references.data() + first, size, sides}, agreements);
    for (Index i = 0; i < size; ++i) {
      const float* const own = agreements + i * sides;
      scores[first + i] = sides == 1 ? own[0] : std::max(own[0], own[1] - kMirrorMargin);
    }
  });
}

}  // namespace

void sketch_scores(const DenseFace& probe, const References& references, SketchOptions options,
                   float* scores) {
  if (references.empty()) return;
  check::not_null("scores", scores);
  for (const Template* reference : references) check::not_null("a reference", reference);
  const Index sides = options.mirror ? 2 : 1;
  if (options.close) {
    in_tasks<kMostClose>(close_agreements, *std::make_unique<SignWeights>(probe), references, sides,
                         scores);
  } else {
    in_tasks<kMostRough>(rough_agreements, probe, references, sides, scores);
  }
}

}  // namespace anylight::elastic
