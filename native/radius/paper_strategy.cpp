// TextVerifier's Sections 4.1 to 4.3 as written: score every candidate of a level, then attack with the best swaps of
// each set of slots, in order of importance. The host's margins rank candidates as the paper's Equation 7 does.
#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "radius/attacks/accumulating.hpp"
#include "radius/strategy.hpp"

namespace textcert {
namespace {

// Bounds memory at deep levels. The attack ends, or has touched every slot, long before it has used so many.
constexpr size_t mostRankedSets = 1 << 14;

class WholeLevel : public Routine {
 public:
  WholeLevel(const SwapSpace& space, Findings& findings, int level) : space(space), findings(findings), slots(level) {
    std::iota(slots.begin(), slots.end(), 0);
    startSlots();
  }

  int64_t propose(Candidates& batch, int wanted) override {
    while (!exhausted && batch.size() < wanted) {
      batch.add(swaps);
      exhausted = !nextSwaps() && !nextSlots();
    }
    return 0;
  }

  void observe(const Candidates& batch, std::span<const float> margins) override {
    for (int index = 0; index < batch.size(); ++index) keepIfBest(batch[index], margins[index]);
    if (!exhausted) return;
    rankBest();
    if (findings.attackDistance > level()) findings.safeRadius = level();
  }

  bool finished() const override { return exhausted; }

  Candidates bestOfEachSet() const {
    Candidates groups;
    for (const auto& [margin, group] : ranked) groups.add(group);
    return groups;
  }

 private:
  int level() const { return static_cast<int>(slots.size()); }

  void startSlots() {
    swaps.clear();
    for (const int slot : slots) swaps.push_back(space.firstSwap(slot));
  }

  bool nextSwaps() {
    for (int index = level() - 1; index >= 0; --index) {
      if (++swaps[index] < space.endSwap(slots[index])) return true;
      swaps[index] = space.firstSwap(slots[index]);
    }
    return false;
  }

  bool nextSlots() {
    for (int index = level() - 1; index >= 0; --index) {
      if (slots[index] + level() - index >= space.slots()) continue;
      std::iota(slots.begin() + index, slots.end(), slots[index] + 1);
      startSlots();
      return true;
    }
    return false;
  }

  void keepIfBest(Candidate candidate, float margin) {
    if (level() == 1) findings.singleMargins[candidate[0]] = margin;
    const auto sameSlot = [&](int a, int b) { return space.slotOf(a) == space.slotOf(b); };
    const bool isNewSet = !std::equal(best.begin(), best.end(), candidate.begin(), candidate.end(), sameSlot);
    if (isNewSet) rankBest();
    if (!isNewSet && margin >= bestMargin) return;
    best.assign(candidate.begin(), candidate.end());
    bestMargin = margin;
  }

  void rankBest() {
    if (!best.empty()) ranked.emplace(bestMargin, best);
    if (ranked.size() > mostRankedSets) ranked.erase(std::prev(ranked.end()));
  }

  const SwapSpace& space;
  Findings& findings;
  std::vector<int> slots;
  Swaps swaps;
  bool exhausted = false;
  Swaps best;
  float bestMargin = 0;
  std::multimap<float, Swaps> ranked;
};

class Paper : public Strategy {
 public:
  explicit Paper(const SearchProblem& problem) : problem(problem) {}

  Routine* next(int64_t) override {
    if (level && !level->finished()) return &*level;
    if (problem.findings.attackDistance == problem.findings.safeRadius + 1) return nullptr;
    if (level) attack.emplace(problem.space, level->bestOfEachSet());
    level.reset();
    if (attack && !attack->finished()) return &*attack;
    completed = problem.findings.safeRadius;
    if (completed >= problem.lastLevel()) return nullptr;
    return &level.emplace(problem.space, problem.findings, completed + 1);
  }

  int completedLevel() const override { return completed; }

 private:
  SearchProblem problem;
  std::optional<WholeLevel> level;
  std::optional<AccumulatingAttack> attack;
  int completed = 0;
};

}  // namespace

std::unique_ptr<Strategy> paperStrategy(const SearchProblem& problem) {
  return std::make_unique<Paper>(problem);
}

}  // namespace textcert
