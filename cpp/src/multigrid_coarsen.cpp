// Builds the hierarchy. Every step adds, multiplies and divides positive numbers alone, so a mass
// of 1 survives in float beside weights of 100,000.
#include "multigrid_level.hpp"

namespace anylight::multigrid {
namespace {

constexpr auto kOne = [](const auto&) { return 1.f; };

// Eliminates H and V. A node with diagonal d leaves w1 w2 / d between each two of its neighbours.
void form_reduced_system(const Level& l) {
  const Index s = l.stride;
  const Pair moved = l.guess;  // the mass of H and of V that each unit of weight takes with it
  l.for_each([&](Index i) {
    l.inverse[H][i] =
        (l.edge_sum<H>(l.mass[A], l.mass[B], i, kOne) + l.mass[H][i] + kTiny).inverse();
    l.inverse[V][i] =
        (l.edge_sum<V>(l.mass[B], l.mass[A], i, kOne) + l.mass[V][i] + kTiny).inverse();
    moved[0][i] = l.mass[H][i] * l.inverse[H][i];
    moved[1][i] = l.mass[V][i] * l.inverse[V][i];
  });
  l.for_each([&](Index i) {
    // The share of each of its four neighbours that follows this B.
    const Pack above = l.south[H][i] * l.inverse[H][i];
    const Pack below = l.south[B][i] * l.inverse[H][i + s];
    const Pack left = l.east[V][i] * l.inverse[V][i];
    const Pack right = l.east[B][i] * l.inverse[V][i + 1];
    l.near[NW][i] = above * l.east[A][i] + left * l.south[A][i];
    l.near[NE][i] = above * l.east[H][i] + right * l.south[A][i + 1];
    l.near[SW][i] = below * l.east[A][i + s] + left * l.south[V][i];
    l.near[SE][i] = below * l.east[H][i + s] + right * l.south[V][i + 1];
    l.far_east[B][i] = right * l.east[V][i + 1];
    l.far_south[B][i] = below * l.south[H][i + s];
    l.far_east[A][i] = l.east[A][i] * l.east[H][i] * l.inverse[H][i];
    l.far_south[A][i] = l.south[A][i] * l.south[V][i] * l.inverse[V][i];
    l.mass[A][i] += l.edge_sum<A>(moved[0], moved[1], i, kSame);
    l.mass[B][i] += l.edge_sum<B>(moved[1], moved[0], i, kSame);
  });
}

// Moves each far edge of a B onto the two near edges on its side, in proportion to their weights.
// The Bs then touch only As, and follow them by `share`. Their diagonal goes to `diagonal`.
void form_interpolation(const Level& l, Plane diagonal) {
  l.for_each([&](Index i) {
    const Pack nw = l.near[NW][i], ne = l.near[NE][i], sw = l.near[SW][i], se = l.near[SE][i];
    const Pack up = l.far_south[B][i - l.stride] / (nw + ne + kTiny);
    const Pack down = l.far_south[B][i] / (sw + se + kTiny);
    const Pack left = l.far_east[B][i - 1] / (nw + sw + kTiny);
    const Pack right = l.far_east[B][i] / (ne + se + kTiny);
    const std::array<Pack, 4> weight = {nw * (1 + up + left), ne * (1 + up + right),
                                        sw * (1 + down + left), se * (1 + down + right)};
    diagonal[i] = weight[NW] + weight[NE] + weight[SW] + weight[SE] + l.mass[B][i] + kTiny;
    const Pack inverse = diagonal[i].inverse();
    for (Corner corner : {NW, NE, SW, SE}) l.share[corner][i] = weight[corner] * inverse;

    const Plane any = l.mass[A];
    l.inverse[A][i] = kDamping / (l.near_sum<A>(l.near, any, i, kOne) + l.far_sum<A>(any, i, kOne) +
                                  l.mass[A][i] + kTiny);
    l.inverse[B][i] =
        kDamping / (nw + ne + sw + se + l.far_sum<B>(any, i, kOne) + l.mass[B][i] + kTiny);
  });
}

// Eliminates B. That joins the As of each square along its sides and its diagonals; a diagonal then
// moves onto the two paths round the square, in proportion to how well each conducts.
void form_next_grid(const Level& l, Plane diagonal, const Level& next) {
  const Index s = l.stride;
  const Plane east = l.solution[A], south = l.solution[B], mass = l.solution[H];
  l.for_each([&](Index i) {
    const Quad& p = l.share;
    east[i] = l.far_east[A][i] + p[NW][i] * p[NE][i] * diagonal[i] +
              p[SW][i - s] * p[SE][i - s] * diagonal[i - s];
    south[i] = l.far_south[A][i] + p[NW][i] * p[SW][i] * diagonal[i] +
               p[NE][i - 1] * p[SE][i - 1] * diagonal[i - 1];
    mass[i] = l.mass[A][i] + l.near_sum<A>(p, l.mass[B], i, kSame);
  });
  next.split(mass.data, s, next.mass, kSame);

  // What moves onto the path that passes each corner. `diagonal` is read before it is overwritten.
  const Quad via = {l.guess[A], l.guess[B], l.solution[H], diagonal};
  l.for_each([&](Index i) {
    const Pack top = east[i], bottom = east[i + s], left = south[i], right = south[i + 1];
    const auto series = [](const Pack& a, const Pack& b) -> Pack {
      return a * b / (a + b + kTiny);
    };
    const Pack nw = series(top, left), ne = series(top, right);
    const Pack sw = series(bottom, left), se = series(bottom, right);
    const Pack falling = l.share[NW][i] * l.share[SE][i] * diagonal[i] / (ne + sw + kTiny);
    const Pack rising = l.share[NE][i] * l.share[SW][i] * diagonal[i] / (nw + se + kTiny);
    via[NE][i] = falling * ne;
    via[SW][i] = falling * sw;
    via[NW][i] = rising * nw;
    via[SE][i] = rising * se;
  });
  l.for_each([&](Index i) {
    east[i] += via[NW][i] + via[NE][i] + via[SW][i - s] + via[SE][i - s];
    south[i] += via[NW][i] + via[SW][i] + via[NE][i - 1] + via[SE][i - 1];
  });
  next.split(east.data, s, next.east, kSame);
  next.split(south.data, s, next.south, kSame);
}

}  // namespace

Level::Level(GridShape shape, Arena& arena)
    : nodes(shape),
      cells{(shape.rows + 1) / 2, (shape.cols + 1) / 2},
      stride(shape.cols / 2 + 1),
      size(round_up(cells.rows * stride, kPack)) {
  allocate(arena, east, south, mass, inverse, near, far_east, far_south, share, rhs, solution,
           guess);
}

void coarsen(const Level* level) {
  const Plane diagonal = level->solution[V];
  form_reduced_system(*level);
  form_interpolation(*level, diagonal);
  if (level->cells.size() == 1) return;
  form_next_grid(*level, diagonal, level[1]);
  coarsen(level + 1);
}

}  // namespace anylight::multigrid
