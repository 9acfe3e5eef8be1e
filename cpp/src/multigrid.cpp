// Conjugate gradients on the finest grid's reduced system.
#include "anylight/multigrid.hpp"

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "multigrid_level.hpp"

namespace anylight {
namespace multigrid {
namespace {

// A row and a column are the same in memory and pose the same problem, and a column's planes have
// narrower margins.
GridShape upright(GridShape shape) { return shape.rows == 1 ? GridShape{shape.cols, 1} : shape; }

class Solver {
 public:
  Solver(GridShape shape, Arena& arena) {
    levels_.emplace_back(shape, arena);
    levels_[0].allocate(arena, field_, direction_);
    while (levels_.back().cells.size() > 1) {
      const GridShape next = levels_.back().cells;
      levels_.emplace_back(next, arena);
    }
  }

  // Forms the system and the first residual, for the guess L = I. Returns |I|^2.
  float start(const float* image, float smoothness) const {
    const Level& l = levels_[0];
    const Quad& grey = l.rhs;
    l.split(image, l.nodes.cols, grey, [](float value) { return 255 * value + 1; });
    const float norm = l.sum([&](Index i) -> Pack {
      const auto weight = [&](const Pack& a, const Pack& b) -> Pack {
        return smoothness * a.min(b) / (a - b).abs().max(1.f);
      };
      const Pack a = grey[A][i], b = grey[B][i], h = grey[H][i], v = grey[V][i];
      l.east[A][i] = weight(a, h);
      l.east[H][i] = weight(h, grey[A][i + 1]);
      l.east[V][i] = weight(v, b);
      l.east[B][i] = weight(b, grey[V][i + 1]);
      l.south[A][i] = weight(a, v);
      l.south[H][i] = weight(h, b);
      l.south[V][i] = weight(v, grey[A][i + l.stride]);
      l.south[B][i] = weight(b, grey[H][i + l.stride]);
      for (Kind kind : {A, B, H, V}) l.mass[kind][i] = grey[kind][i].min(1.f);
      field_[A][i] = a;
      field_[B][i] = b;
      return a * a + b * b + h * h + v * v;
    });
    coarsen(&l);
    reduce_rhs(l);
    l.for_each([&](Index i) {
      l.rhs[A][i] -= product<A>(field_, i);
      l.rhs[B][i] -= product<B>(field_, i);
      l.guess[B][i] = l.rhs[B][i] * l.inverse[B][i];
      for (Kind kind : {A, B}) direction_[kind][i].setZero();
    });
    return norm;
  }

  // Takes one step, and returns its largest size relative to the field. The residual is `rhs`.
  float step() {
    const Level& l = levels_[0];
    const float energy = cycle(&l);
    if (energy == 0) return 0;
    const float beta = energy / energy_;
    energy_ = energy;
    l.for_each([&](Index i) {
      for (Kind kind : {A, B}) {
        direction_[kind][i] = l.solution[kind][i] + beta * direction_[kind][i];
      }
    });
    const Quad& change = l.solution;
    const float alpha = energy / l.sum([&](Index i) -> Pack {
      change[A][i] = product<A>(direction_, i);
      change[B][i] = product<B>(direction_, i);
      return direction_[A][i] * change[A][i] + direction_[B][i] * change[B][i];
    });
    return l.largest([&](Index i) -> Pack {
      Pack size = Pack::Zero();
      for (Kind kind : {A, B}) {
        const Pack move = alpha * direction_[kind][i];
        field_[kind][i] += move;
        l.rhs[kind][i] -= alpha * change[kind][i];
        size = size.max(move.abs() / field_[kind][i].max(1.f));
      }
      l.guess[B][i] = l.rhs[B][i] * l.inverse[B][i];
      return size;
    });
  }

  float squared_residual() const {
    const Level& l = levels_[0];
    return l.sum([&](Index i) -> Pack { return l.rhs[A][i].square() + l.rhs[B][i].square(); });
  }

  void write(float* illumination) const {
    const Level& l = levels_[0];
    const Quad field = {field_[A], field_[B], l.solution[H], l.solution[V]};
    back_substitute(l, field);
    // The exact L lies between the least and the greatest I.
    l.merge(field, illumination, l.nodes.cols,
            [](float value) { return std::min(std::max(value, 1.f), 256.f) / 256; });
  }

 private:
  // The reduced matrix times x. Taking differences first keeps the mass from being rounded away.
  template <Kind kKind>
  Pack product(const Pair& x, Index i) const {
    const Level& l = levels_[0];
    const Pack centre = x[kKind][i];
    const auto drop = [&](const auto& neighbour) -> Pack { return centre - neighbour; };
    return l.mass[kKind][i] * centre + l.near_sum<kKind>(l.near, x[kKind == A ? B : A], i, drop) +
           l.far_sum<kKind>(x[kKind], i, drop);
  }

  std::vector<Level> levels_;
  Pair field_, direction_;
  float energy_ = INFINITY;  // residual . preconditioned residual, at the last step
};

}  // namespace
}  // namespace multigrid

Index multigrid_scratch_size(GridShape shape) {
  multigrid::Arena counter(nullptr);
  const multigrid::Solver solver(multigrid::upright(shape), counter);
  return counter.used() + kPack;
}

MultigridSummary estimate_illumination(ConstImage image, const MultigridOptions& options,
                                       Image illumination, float* scratch) {
  const FlushToZero flush;
  const auto misalignment = reinterpret_cast<std::uintptr_t>(scratch) / sizeof(float) % kPack;
  multigrid::Arena arena(scratch + kPack - misalignment);
  multigrid::Solver solver(multigrid::upright(image.shape()), arena);
  const float norm = solver.start(image.data, options.smoothness);
  MultigridSummary summary;
  while (!summary.converged && summary.iterations < options.max_iterations) {
    ++summary.iterations;
    summary.error = solver.step();
    summary.converged = summary.error <= options.tolerance;
  }
  summary.residual = std::sqrt(solver.squared_residual() / norm);
  solver.write(illumination.data);
  return summary;
}

}  // namespace anylight
