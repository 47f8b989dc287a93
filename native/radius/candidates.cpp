#include "radius/candidates.hpp"

#include <algorithm>
#include <functional>

namespace textcert {

SwapSpace::SwapSpace(const Record& arguments) {
  constexpr int mostSwaps = 1 << 24;
  firstSwaps = arguments.integers("firstSwap", 0, mostSwaps);
  require(!firstSwaps.empty() && firstSwaps.front() == 0 &&
              std::adjacent_find(firstSwaps.begin(), firstSwaps.end(), std::greater_equal<>()) == firstSwaps.end(),
          "firstSwap must start at 0 and rise strictly");
  for (int slot = 0; slot < slots(); ++slot) slotOfSwap.resize(endSwap(slot), slot);
}

Candidate Candidates::operator[](int index) const {
  const int start = index == 0 ? 0 : ends[index - 1];
  return Candidate(swaps).subspan(start, ends[index] - start);
}

void Candidates::add(std::span<const int32_t> candidate) {
  const auto first = swaps.insert(swaps.end(), candidate.begin(), candidate.end());
  std::sort(first, swaps.end());
  ends.push_back(static_cast<int32_t>(swaps.size()));
}

void Candidates::clear() {
  swaps.clear();
  ends.clear();
}

Candidates readCandidates(const Record& arguments, const SwapSpace& space) {
  const Swaps& swaps = arguments.integers("swaps", 0, space.swaps() - 1);
  const Candidates candidates{swaps, arguments.integers("ends", 0, static_cast<int>(swaps.size()))};
  require(std::is_sorted(candidates.ends.begin(), candidates.ends.end()), "ends must not fall");
  const auto outOfOrder = [&](int a, int b) { return space.slotOf(a) >= space.slotOf(b); };
  for (int index = 0; index < candidates.size(); ++index) {
    const Candidate candidate = candidates[index];
    require(std::adjacent_find(candidate.begin(), candidate.end(), outOfOrder) == candidate.end(),
            "a candidate's swaps must be ascending and on distinct slots");
  }
  return candidates;
}

}  // namespace textcert
