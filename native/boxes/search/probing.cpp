#include "boxes/search/probing.hpp"

#include <algorithm>

#include "boxes/search/ray.hpp"

namespace textcert::boxes {
namespace {

// Where the columns run out, the variable meets a wall. A slope this much steeper than the gap needs stands in for
// it, and puts the proven end next to the true one.
constexpr double overshoot = 64;
// A side that keeps more of its length than this is not worth a proof.
constexpr double mostKept = 0.75;
constexpr Work rayOverhead = 2000;
// Keeps one call short on a large program.
constexpr Work mostProofWork = 1 << 26;

// One side of 0, for a neuron of the last layer. Distances are measured outwards, from 0 to the range's end.
struct Side {
  // The least rise of the objective on this side.
  double gain;
  // The objective is above the cutoff from here outwards; `step` proves it.
  double edge;
  double step;
};

// Moves a variable that is in a row outwards, from where it is, and follows the rise of the true objective. That has
// two parts. The relaxed objective rises convexly, and the ray's steps are its slopes. The neuron's own cost is above
// its chord by `fall` times the distance left to the end. So once a slope is past `fall`, the sum only grows.
Side rowSide(const Simplex& simplex, const Split& split, bool active) {
  const Range range = simplex.rangeOf(split.variable);
  const double outwards = active ? 1 : -1;
  const double end = active ? range.upper : -range.lower;
  const double fall = split.weight * (range.upper - range.lower - end) / (range.upper - range.lower);
  const double gap = simplex.cutoff - simplex.objective();
  // The walk is at `at`, which is negative until it enters this side. The relaxed objective has risen by `relaxed`.
  double at = outwards * simplex.valueOf(split.variable);
  double relaxed = 0;
  double slope = 0;
  double gain = INFINITY;
  const auto riseAt = [&](double distance) { return relaxed + slope * (distance - at) + fall * (end - distance); };
  for (Ray ray(simplex, split.variable, -outwards);;) {
    const Ray::Breakpoint point = ray.next();
    const bool isWall = point.step >= endlessStep;
    slope = isWall ? slope + fall + overshoot * gap / (at < 0 ? -at : end - at) : point.step;
    // The part of this straight stretch that is on this side.
    const double from = std::max(at, 0.0);
    const double to = isWall ? end : std::min(at + point.move, end);
    if (to > 0) gain = std::min({gain, riseAt(from), riseAt(to)});
    const bool isPastCutoffForGood = to > 0 && slope >= fall && riseAt(to) > gap;
    // If the whole side is past it, the proof takes the slope at the lowest point.
    if (isPastCutoffForGood && gain > gap) return {gain, 0, from > 0 ? fall : slope};
    if (isPastCutoffForGood) return {gain, from + (gap - riseAt(from)) / (slope - fall), slope};
    if (!(to < end)) return {gain, gain > gap ? 0 : end, slope};
    relaxed += slope * (to - at);
    at = to;
  }
}

// A column stays where it is on its own side, and pays its reduced cost to reach the other.
Side columnSide(const Simplex& simplex, const Split& split, bool active) {
  const Range range = simplex.rangeOf(split.variable);
  const double end = active ? range.upper : -range.lower;
  const double at = simplex.valueOf(split.variable);
  if ((at > 0) == active) return {0, end, 0};
  const auto termAt = [&](double z) {
    return -split.weight * std::max(z, 0.0) - simplex.multiplierOf(split.variable) * z;
  };
  const double least = std::min(termAt(0), termAt(active ? range.upper : range.lower)) - termAt(at);
  return {least, least > simplex.cutoff - simplex.objective() ? 0 : end, 0};
}

// The least rise of the objective when the variable is brought down to 0.
double gainAtZero(const Simplex& simplex, int variable) {
  const double gap = simplex.cutoff - simplex.objective();
  double left = simplex.valueOf(variable);
  if (!simplex.inRow(variable)) return std::max(0.0, -simplex.multiplierOf(variable) * left);
  double rise = 0;
  for (Ray ray(simplex, variable, 1); left > 0 && rise <= gap;) {
    const Ray::Breakpoint point = ray.next();
    if (point.step >= endlessStep) return INFINITY;
    rise += point.step * std::min(left, point.move);
    left -= point.move;
  }
  return rise;
}

}  // namespace

void probeSplits(const Simplex& simplex, const std::vector<Split>& splits, Probes& found, Work& work) {
  found.probes.clear();
  found.narrowings.clear();
  const Work limit = work + mostProofWork;
  for (const Split& split : splits) {
    if (!split.isOpen(simplex)) continue;
    Probe probe{&split, {}, split.violation(simplex)};
    const Range range = simplex.rangeOf(split.variable);
    for (const bool active : {false, true}) {
      work += rayOverhead;
      if (!split.isCost()) {
        if (probe.violation > 0) probe.gains[active] = gainAtZero(simplex, active ? split.excess : split.variable);
        continue;
      }
      const Side side = (simplex.inRow(split.variable) ? rowSide : columnSide)(simplex, split, active);
      probe.gains[active] = side.gain;
      if (side.edge > mostKept * (active ? range.upper : -range.lower) || work > limit) continue;
      work += simplex.cells();
      const Range proven = simplex.provenRange(split.variable, active ? -side.step : side.step);
      found.narrowings.push_back({split.variable, proven});
    }
    found.probes.push_back(probe);
  }
}

}  // namespace textcert::boxes
