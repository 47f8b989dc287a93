#include "radius/attacks/beam.hpp"

#include <algorithm>

namespace textcert {

BeamAttack::BeamAttack(const SwapSpace& space, const Findings& findings, int width, int breadth)
    : space(space), findings(findings), width(width), additions(findings.rankedSwaps()) {
  additions.resize(std::min(breadth, space.swaps()));
  for (const int32_t& swap : additions) offer({&swap, 1}, findings.singleMargins[swap]);
  descend();
}

bool BeamAttack::finished() const {
  return succeeded || beam.empty() || static_cast<int>(beam.front().size()) + 1 >= findings.attackDistance;
}

int64_t BeamAttack::propose(Candidates& batch, int wanted) {
  Swaps extended = beam[nextMember];
  std::vector<bool> taken(space.slots());
  for (const int swap : extended) taken[space.slotOf(swap)] = true;
  extended.push_back(0);
  for (; nextAddition < additions.size() && batch.size() < wanted; ++nextAddition) {
    extended.back() = additions[nextAddition];
    if (!taken[space.slotOf(extended.back())]) batch.add(extended);
  }
  return 0;
}

void BeamAttack::observe(const Candidates& batch, std::span<const float> margins) {
  succeeded = std::any_of(margins.begin(), margins.end(), flips);
  for (int index = 0; index < batch.size(); ++index) offer(batch[index], margins[index]);
  if (nextAddition < additions.size()) return;
  nextAddition = 0;
  if (++nextMember == beam.size()) descend();
}

void BeamAttack::offer(Candidate candidate, float margin) {
  if (bestExtensions.size() == width && margin >= bestExtensions.rbegin()->first) return;
  Swaps swaps(candidate.begin(), candidate.end());
  // Reached in another order, a candidate's margin can differ in the last place.
  const auto isSame = [&](const auto& entry) { return entry.second == swaps; };
  if (std::any_of(bestExtensions.begin(), bestExtensions.end(), isSame)) return;
  bestExtensions.emplace(margin, std::move(swaps));
  if (bestExtensions.size() > width) bestExtensions.erase(std::prev(bestExtensions.end()));
}

void BeamAttack::descend() {
  beam.clear();
  for (const auto& [margin, swaps] : bestExtensions) beam.push_back(swaps);
  bestExtensions.clear();
  nextMember = 0;
}

}  // namespace textcert
