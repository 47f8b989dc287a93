#include "radius/ranks.hpp"

#include <algorithm>

namespace textcert {

RankTable::RankTable(const SwapSpace& space, int level, Shard shard) : level(level), shard(shard) {
  constexpr int64_t mostCounts = 1 << 26;
  const int columns = space.slots() + 1;
  require(level >= 1 && level <= space.slots(), "a level is from 1 to the number of slots");
  require(int64_t{level + 1} * columns <= mostCounts, "the level is too deep to enumerate on so many slots");
  for (int slot = 0; slot < columns; ++slot) firstSwaps.push_back(space.firstSwap(slot));
  counts.assign(columns, 1);
  for (int size = 1; size <= level; ++size) {
    counts.push_back(0);
    for (int slot = 0; slot < space.slots(); ++slot) {
      const uint64_t smaller = counts[(size - 1) * columns + slot];
      const uint64_t endingHere = cappedProduct(smaller, space.endSwap(slot) - space.firstSwap(slot));
      counts.push_back(std::min(mostRanks, counts.back() + endingHere));
    }
  }
}

uint64_t RankTable::size() const {
  const uint64_t round = uint64_t{chunkRanks} * shard.count;
  const int64_t inLastRound = static_cast<int64_t>(counts.back() % round) - int64_t{chunkRanks} * shard.index;
  return counts.back() / round * chunkRanks + std::clamp<int64_t>(inLastRound, 0, chunkRanks);
}

void RankTable::add(uint64_t position, Candidates& candidates) const {
  const size_t start = candidates.swaps.size();
  candidates.swaps.resize(start + level);
  candidates.ends.push_back(static_cast<int32_t>(start + level));
  ranks([](const auto& array) { return array.data(); }).unrank(position, &candidates.swaps[start]);
}

}  // namespace textcert
