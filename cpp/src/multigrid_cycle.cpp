// The V-cycle: smooth B then A, correct from the next grid, smooth A then B.
#include "multigrid_level.hpp"

namespace anylight::multigrid {
namespace {

constexpr float kKept = 1 - kDamping;

// Solves the next grid roughly for the right-hand side in `plane`, in place.
void solve_next_grid(const Level* level, Plane plane) {
  const Level& next = level[1];
  next.split(plane.data, level->stride, next.rhs, kSame);
  reduce_rhs(next);
  cycle(&next);
  back_substitute(next, next.solution);
  next.merge(next.solution, plane.data, level->stride, kSame);
}

}  // namespace

void reduce_rhs(const Level& l) {
  l.for_each([&](Index i) {
    l.rhs[H][i] *= l.inverse[H][i];
    l.rhs[V][i] *= l.inverse[V][i];
  });
  l.for_each([&](Index i) {
    l.rhs[A][i] += l.edge_sum<A>(l.rhs[H], l.rhs[V], i, kSame);
    l.rhs[B][i] += l.edge_sum<B>(l.rhs[V], l.rhs[H], i, kSame);
    l.guess[B][i] = l.rhs[B][i] * l.inverse[B][i];
  });
}

void back_substitute(const Level& l, const Quad& x) {
  l.for_each([&](Index i) {
    x[H][i] = l.rhs[H][i] + l.edge_sum<H>(x[A], x[B], i, kSame) * l.inverse[H][i];
    x[V][i] = l.rhs[V][i] + l.edge_sum<V>(x[B], x[A], i, kSame) * l.inverse[V][i];
  });
}

float cycle(const Level* level) {
  const Level& l = *level;
  const Pair& guess = l.guess;
  // These two planes are free until the solution is written.
  const Plane coarse = l.solution[A], left_at_b = l.solution[B];

  l.for_each([&](Index i) {
    const Pack pull = l.rhs[A][i] + l.near_sum<A>(l.near, guess[B], i, kSame);
    guess[A][i] = pull * l.inverse[A][i];
    coarse[i] = kKept * pull;
  });
  if (l.cells.size() > 1) {
    // A sweep from zero leaves as residual just what it ignored, so nothing cancels.
    l.for_each([&](Index i) {
      left_at_b[i] = kKept * l.rhs[B][i] + l.near_sum<B>(l.near, guess[A], i, kSame) +
                     l.far_sum<B>(guess[B], i, kSame);
    });
    l.for_each([&](Index i) {
      coarse[i] += l.far_sum<A>(guess[A], i, kSame) + l.near_sum<A>(l.share, left_at_b, i, kSame);
    });
    solve_next_grid(level, coarse);
    l.for_each([&](Index i) {
      guess[A][i] += coarse[i];
      guess[B][i] += l.near_sum<B>(l.share, coarse, i, kSame);
    });
  }
  l.for_each([&](Index i) {
    const Pack pull =
        l.rhs[A][i] + l.near_sum<A>(l.near, guess[B], i, kSame) + l.far_sum<A>(guess[A], i, kSame);
    l.solution[A][i] = kKept * guess[A][i] + pull * l.inverse[A][i];
  });
  return l.sum([&](Index i) -> Pack {
    const Pack pull = l.rhs[B][i] + l.near_sum<B>(l.near, l.solution[A], i, kSame) +
                      l.far_sum<B>(guess[B], i, kSame);
    l.solution[B][i] = kKept * guess[B][i] + pull * l.inverse[B][i];
    return l.rhs[A][i] * l.solution[A][i] + l.rhs[B][i] * l.solution[B][i];
  });
}

}  // namespace anylight::multigrid
