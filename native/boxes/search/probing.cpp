#include "boxes/search/probing.hpp"

#include <algorithm>

#include "boxes/search/ray.hpp"

namespace textcert::boxes {
namespace {

// Where the columns run out, a step this much longer than needed puts the proven end next to the true one.
constexpr double overshoot = 64;
// A side that keeps more of its length than this is not worth a proof.
constexpr double mostKept = 0.75;
constexpr Work rayOverhead = 2000;
// Keeps one call short on a large program.
constexpr Work mostProofWork = 1 << 26;

// One side of 0, for a neuron of the last layer. Distances are measured outwards, from 0 to `end`.
struct Side {
  double gain;
  // The objective is above the cutoff from here outwards; `step` proves it.
  double edge;
  double step;
};

// With the variable held at distance w, the relaxed objective is a convex function of w whose slopes are the ray's
// steps. On this side, the cost itself is above its chord by fall * (end - w).
Side walkSide(const Simplex& simplex, const Split& split, bool active) {
  const Range range = simplex.rangeOf(split.variable);
  const double outwards = active ? 1 : -1;
  const double end = active ? range.upper : -range.lower;
  const double fall = split.weight * (range.upper - range.lower - end) / (range.upper - range.lower);
  const double gap = simplex.cutoff - simplex.objective();
  double at = outwards * simplex.valueOf(split.variable);
  double rise = 0;
  double least = INFINITY;
  double step = 0;
  for (Ray ray(simplex, split.variable, -outwards);;) {
    const Ray::Breakpoint point = ray.next();
    const bool last = point.step >= endlessStep;
    step = last ? step + fall + overshoot * gap / (at < 0 ? -at : end - at) : point.step;
    const double next = last ? end : std::min(at + point.move, end);
    if (next > 0) {
      const double start = std::max(at, 0.0);
      const double atStart = rise + step * (start - at) + fall * (end - start);
      const double atNext = rise + step * (next - at) + fall * (end - next);
      least = std::min({least, atStart, atNext});
      if (step >= fall && atNext > gap) {
        if (least > gap) return {least, 0, start > 0 ? fall : step};
        return {least, start + (gap - atStart) / (step - fall), step};
      }
    }
    if (!(next < end)) return {least, least > gap ? 0 : end, step};
    rise += step * (next - at);
    at = next;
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
      const Side side = (simplex.inRow(split.variable) ? walkSide : columnSide)(simplex, split, active);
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
