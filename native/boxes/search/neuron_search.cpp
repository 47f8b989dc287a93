#include "boxes/search/neuron_search.hpp"

#include <algorithm>

namespace textcert::boxes {
namespace {

// 128 MB of tableaus wait on the stack at most.
constexpr size_t mostWaitingCells = 1 << 24;
// A relaxation that gains less than this share of the costs' magnitude is rounding noise.
constexpr double noise = 0x1p-44;
constexpr double leastGain = 0.001;
constexpr double leastProgress = 1;
constexpr int mostRounds = 20;

}  // namespace

NeuronSearch::NeuronSearch(std::shared_ptr<const LocalNetwork> given, Goal goal, std::vector<Phase> phases,
                           Findings& findings)
    : local(std::move(given)), goal(goal), encoding(*local, goal), findings(findings) {
  open.push_back({std::move(phases), std::nullopt});
}

void NeuronSearch::advance(Work& work, Work limit) {
  while (work < limit && !open.empty() && !findings.candidate) examine(open.back(), work, limit);
}

std::optional<std::vector<Phase>> NeuronSearch::donate() {
  if (open.size() < 2) return std::nullopt;
  std::vector<Phase> phases = std::move(open.front().phases);
  open.pop_front();
  return phases;
}

void NeuronSearch::offerPoint(const Simplex& simplex, Work& work) {
  point.assign(local->margins.rows.width(), 0);
  for (int column = 0; column < firstInputColumn + local->inputs(); ++column) point[column] = simplex.valueOf(column);
  local->evaluate(point, margins);
  work += local->cells();
  for (int margin = goal.first; margin < goal.end; ++margin) {
    if (margins[margin] > findings.cutoff + local->margins.forms[margin].error - encoding.program->constant) return;
  }
  findings.offer(&point[firstInputColumn]);
}

const Probe* NeuronSearch::choose(const Simplex& simplex) const {
  const double gap = simplex.cutoff - simplex.objective();
  const Probe* best = nullptr;
  double bestScore = 0;
  for (const Probe& probe : found.probes) {
    if (!(probe.violation > noise * encoding.program->costMagnitude)) continue;
    const auto share = [&](double gain) { return std::min(gain / gap, 1.0) + leastGain; };
    const double score = share(probe.gains[0]) * share(probe.gains[1]);
    if (best && !(score > bestScore)) continue;
    best = &probe;
    bestScore = score;
  }
  return best;
}

void NeuronSearch::branch(const Split& split, bool activeFirst) {
  Node& later = open.back();
  later.rounds = 0;
  later.rebuilt = false;
  Node first = later;
  first.phases.push_back({split.neuron, activeFirst});
  later.phases.push_back({split.neuron, !activeFirst});
  split.impose(*first.simplex, activeFirst);
  split.impose(*later.simplex, !activeFirst);
  if (open.size() * later.simplex->cells() > mostWaitingCells) later.simplex.reset();
  open.push_back(std::move(first));
}

void NeuronSearch::leaveUndecided(const Node& node, double objective) {
  const bool mayBeSharper = !local->precise && findings.obstacle == Obstacle::none;
  if (mayBeSharper) {
    blurred.push_back(node.phases);
  } else {
    const Program& program = *encoding.program;
    findings.giveUp(Obstacle::allowance, objective + program.constant - 0x1p-30 * program.costMagnitude - negligible);
  }
  open.pop_back();
}

void NeuronSearch::examine(Node& node, Work& work, Work limit) {
  if (!node.simplex) {
    node.simplex.emplace(encoding.program);
    for (const Phase& phase : node.phases) {
      const auto isIt = [&](const Split& split) { return split.neuron == phase.neuron; };
      const auto split = std::find_if(encoding.splits.begin(), encoding.splits.end(), isIt);
      if (split != encoding.splits.end()) split->impose(*node.simplex, phase.active);
    }
  }
  Simplex& simplex = *node.simplex;
  simplex.cutoff = findings.cutoff;
  const Simplex::Status status = simplex.solve(work, limit);
  if (status == Simplex::Status::paused) return;
  if (node.rounds++ == 0) ++findings.nodes;
  if (status == Simplex::Status::closed) return open.pop_back();
  if (status == Simplex::Status::stalled) {
    if (!node.rebuilt) {
      node.rebuilt = true;
      return node.simplex.reset();
    }
    const auto isOpen = [&](const Split& split) { return split.isOpen(simplex); };
    const auto split = std::find_if(encoding.splits.begin(), encoding.splits.end(), isOpen);
    return split == encoding.splits.end() ? leaveUndecided(node, findings.cutoff) : branch(*split, true);
  }
  offerPoint(simplex, work);
  probeSplits(simplex, encoding.splits, found, work);
  const bool again = found.progress > leastProgress && node.rounds < mostRounds;
  const Probe* chosen = again ? nullptr : choose(simplex);
  if (!again && !chosen) return leaveUndecided(node, simplex.objective());
  for (const Narrowing& narrowing : found.narrowings) simplex.restrict(narrowing.variable, narrowing.range);
  if (!again && chosen->split->isOpen(simplex)) branch(*chosen->split, chosen->gains[1] < chosen->gains[0]);
}

}  // namespace textcert::boxes
