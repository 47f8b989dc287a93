#include "radius/cnn/domain.hpp"

#include <algorithm>
#include <functional>

namespace textcert::cnn {

void SlotChoices::remove(size_t index) {
  swaps.erase(swaps.begin() + index);
  harms.erase(harms.begin() + index);
  shares.erase(shares.begin() + index);
}

int Domain::freeBudget() const {
  return budget - static_cast<int>(std::count_if(slots.begin(), slots.end(), std::mem_fn(&SlotChoices::mustChange)));
}

bool Domain::tidy() {
  if (std::any_of(slots.begin(), slots.end(), [](const SlotChoices& slot) { return slot.swaps.empty(); })) return false;
  const int spare = freeBudget();
  std::erase_if(slots,
                [&](const SlotChoices& slot) { return !slot.mustChange() && (spare == 0 || slot.swaps.size() == 1); });
  return spare >= 0;
}

int Domain::choices() const {
  size_t count = 0;
  for (const SlotChoices& slot : slots) count += slot.swaps.size();
  return static_cast<int>(count);
}

double Domain::size() const {
  std::vector<double> withSwaps(budget + 1);
  withSwaps[0] = 1;
  for (const SlotChoices& slot : slots) {
    const double stays = slot.mustChange() ? 0 : 1;
    const double changes = static_cast<double>(slot.swaps.size()) - stays;
    for (int count = budget; count >= 0; --count) {
      withSwaps[count] = std::min(1e18, stays * withSwaps[count] + (count > 0 ? changes * withSwaps[count - 1] : 0));
    }
  }
  double total = 0;
  for (const double count : withSwaps) total += count;
  return total;
}

Domain::Ranking Domain::rank() const {
  Ranking ranking{0, {}, {}, 0, 0};
  std::vector<double> optional;
  for (const SlotChoices& slot : slots) {
    const double greatest = *std::max_element(slot.harms.begin() + !slot.mustChange(), slot.harms.end());
    const double gain = slot.mustChange() ? 0 : greatest - slot.harms.front();
    ranking.greatest.push_back(greatest);
    ranking.gains.push_back(gain);
    ranking.worst += greatest - gain;
    if (gain > 0) optional.push_back(gain);
  }
  std::sort(optional.begin(), optional.end(), std::greater<>());
  const size_t spare = freeBudget();
  for (size_t index = 0; index < std::min(spare, optional.size()); ++index) ranking.worst += optional[index];
  if (spare > 0 && optional.size() >= spare) ranking.leastTaken = optional[spare - 1];
  if (optional.size() > spare) ranking.greatestLeft = optional[spare];
  return ranking;
}

double Domain::worstHarm() const {
  return rank().worst;
}

void Domain::dropHarmless(double limit) {
  const Ranking ranking = rank();
  for (size_t index = 0; index < slots.size(); ++index) {
    SlotChoices& slot = slots[index];
    // What the worst candidate loses if this slot has to change, or has to stay: the next gain in line moves.
    const double gain = ranking.gains[index];
    const double lossIfChanged = slot.mustChange() ? 0 : std::max(0.0, ranking.leastTaken - gain);
    const double lossIfUnchanged = std::max(0.0, gain - ranking.greatestLeft);
    for (size_t choice = slot.swaps.size(); choice-- > 0;) {
      const double loss = slot.swaps[choice] == unchanged
                              ? lossIfUnchanged
                              : lossIfChanged + ranking.greatest[index] - slot.harms[choice];
      if (ranking.worst - loss < limit) slot.remove(choice);
    }
  }
}

void Domain::play(float heat, float memory) {
  constexpr float negligible = -9;
  std::vector<float> odds;
  std::vector<float> fresh;
  std::vector<float> totals;
  for (const SlotChoices& slot : slots) {
    const size_t first = !slot.mustChange();
    const float greatest = *std::max_element(slot.harms.begin() + first, slot.harms.end());
    float total = 0;
    for (size_t choice = first; choice < slot.swaps.size(); ++choice) {
      const float exponent = (slot.harms[choice] - greatest) / heat;
      fresh.push_back(exponent < negligible ? 0 : std::exp(exponent));
      total += fresh.back();
    }
    totals.push_back(total);
    odds.push_back(slot.mustChange() ? INFINITY : (greatest - slot.harms.front()) / heat + std::log(total));
  }
  // The price of a swap, at which the shares of changing add up to the budget.
  const auto changeShare = [](float logOdds) { return 1 / (1 + std::exp(-logOdds)); };
  float price = 0;
  if (static_cast<int>(slots.size()) > budget) {
    std::vector<float> sorted = odds;
    std::sort(sorted.begin(), sorted.end(), std::greater<>());
    price = std::max(0.0f, (sorted[budget - 1] + sorted[budget]) / 2);
    for (int step = 0; step < 3; ++step) {
      float spent = 0;
      float slope = 0.1f;
      for (const float logOdds : odds) {
        const float share = changeShare(logOdds - price);
        spent += share;
        slope += share * (1 - share);
      }
      price = std::max(0.0f, price + (spent - static_cast<float>(budget)) / slope);
    }
  }
  auto weight = fresh.begin();
  for (size_t index = 0; index < slots.size(); ++index) {
    SlotChoices& slot = slots[index];
    const float changes = changeShare(odds[index] - price);
    for (size_t choice = 0; choice < slot.swaps.size(); ++choice) {
      const float share = slot.swaps[choice] == unchanged ? 1 - changes : changes * *weight++ / totals[index];
      slot.shares[choice] = memory * slot.shares[choice] + (1 - memory) * share;
    }
  }
}

}  // namespace textcert::cnn
