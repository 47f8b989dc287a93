// Raises the safe radius to a level, once the user's model has kept the label for every suspect of its sweep.
#pragma once

#include "radius/routine.hpp"
#include "radius/scorer.hpp"

namespace textcert {

class LevelProof : public Routine {
 public:
  // `firstSuspects` go to the host before the sweep starts. Without a sweep, they are all that the level needs.
  LevelProof(Findings& findings, int level, Candidates firstSuspects, std::unique_ptr<Sweep> sweep);

  int64_t propose(Candidates& batch, int wanted) override;
  void observe(const Candidates& batch, std::span<const float> margins) override;
  // A level that holds an attack is abandoned.
  bool finished() const override { return findings.safeRadius >= level || findings.attackDistance <= level; }
  bool needsHost() const override { return true; }
  bool usesGpu() const { return sweep && sweep->usesGpu(); }

  const int level;

 private:
  Findings& findings;
  Candidates firstSuspects;
  int handedOut = 0;
  std::unique_ptr<Sweep> sweep;
};

// A few candidates of a level, spread over the space and the same on every run.
Candidates sampleLevel(const SwapSpace& space, int level);

}  // namespace textcert
