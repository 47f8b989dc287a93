// Beam search for a smaller attack: extend the `width` lowest-margin candidates by one swap, and repeat.
#pragma once

#include <set>

#include "radius/routine.hpp"

namespace textcert {

class BeamAttack : public Routine {
 public:
  // Only the `breadth` swaps that are most harmful alone are tried.
  BeamAttack(const SwapSpace& space, const Findings& findings, int width, int breadth);

  int64_t propose(Candidates& batch, int wanted) override;
  void observe(const Candidates& batch, std::span<const float> margins) override;
  bool finished() const override;

 private:
  void offer(Candidate candidate, float margin);
  void descend();

  const SwapSpace& space;
  const Findings& findings;
  size_t width;
  Swaps additions;
  std::vector<Swaps> beam;
  std::set<std::pair<float, Swaps>> bestExtensions;
  size_t nextMember = 0;
  size_t nextAddition = 0;
  bool succeeded = false;
};

}  // namespace textcert
