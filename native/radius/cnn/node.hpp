// A node of the search tree: its candidates, and the relaxation that is tightened until it clears them or stops paying.
#pragma once

#include "radius/cnn/adversary.hpp"

namespace textcert::cnn {

class Node {
 public:
  enum class Verdict { cleared, tightening, stalled };

  // A root's first steps leave its domain alone, so that its relaxation can start the next level too.
  void startAsRoot();
  bool isWarmingUp() const { return warmUpSteps > 0; }
  // Few enough candidates that scoring them is quicker than bounding them.
  bool isSmall() const;

  // Evaluates the bound, drops the choices that it clears and takes one dual step. Adds to `work`.
  Verdict tighten(DualAscent& ascent, int64_t& work);

  // The two halves of a branch: the candidates of `parent` that make the swap, and those that do not.
  void takeSwap(const Node& parent, Branch branch);
  void ruleOut(Branch branch);

  Domain domain;
  Relaxation relaxation;

 private:
  bool hasStalled(double gap);
  bool simplify();

  int warmUpSteps = 0;
  // Since the last branch: the steps taken, how near the bound came to clearing, and how fast it is closing.
  int steps = 0;
  double leastGap = 0;
  double closingRate = 0;
};

}  // namespace textcert::cnn
