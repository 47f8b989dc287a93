// A greedy attack that needs few scores: visit the slots once, the weakest first, and keep each one's best swap.
#pragma once

#include "radius/routine.hpp"

namespace textcert {

class WordByWordAttack : public ListRoutine {
 public:
  // Every slot must have a swap that was scored alone.
  WordByWordAttack(const SwapSpace& space, const Findings& findings);

  bool finished() const override { return ListRoutine::finished() || findings.attackDistance != noAttack; }

 private:
  Candidates nextList(const Candidates& scored, std::span<const float> margins) override;
  Candidates tryNextSlot();

  const SwapSpace& space;
  const Findings& findings;
  Candidates weakestFirst;
  int visited = 0;
  Swaps kept;
  float keptMargin;
};

}  // namespace textcert
