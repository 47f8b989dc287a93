#include "radius/singles.hpp"

#include "radius/order.hpp"

namespace textcert {

Singles::Singles(const SwapSpace& space, Findings& findings) : space(space), findings(findings) {
  for (int slot = 0; slot < space.slots(); ++slot) queue.push_back(space.firstSwap(slot));
}

int64_t Singles::propose(Candidates& batch, int wanted) {
  const int count = std::min(wanted, static_cast<int>(queue.size()) - scored);
  for (int index = scored; index < scored + count; ++index) batch.add({&queue[index], 1});
  return 0;
}

void Singles::observe(const Candidates& batch, std::span<const float> margins) {
  for (int index = 0; index < batch.size(); ++index) findings.singleMargins[batch[index][0]] = margins[index];
  scored += batch.size();
  if (scored == space.slots()) queueRemainingSwaps();
}

void Singles::queueRemainingSwaps() {
  std::vector<float> firstMargins;
  for (const int swap : queue) firstMargins.push_back(findings.singleMargins[swap]);
  for (const int slot : ascendingOrder(firstMargins)) {
    for (int swap = space.firstSwap(slot) + 1; swap < space.endSwap(slot); ++swap) queue.push_back(swap);
  }
}

}  // namespace textcert
