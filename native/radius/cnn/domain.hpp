// The candidates that a node of the search tree stands for, and what a bound that is a sum over slots says of them.
#pragma once

#include "radius/cnn/relaxation.hpp"

namespace textcert::cnn {

constexpr int32_t unchanged = -1;

// The choices left for one slot. `unchanged`, if it is one of them, comes first.
struct SlotChoices {
  OpenSlot at;
  Swaps swaps;
  std::vector<float> harms;
  // How much of each choice the adversary plays.
  std::vector<float> shares;

  bool mustChange() const { return swaps.front() != unchanged; }
  void remove(size_t index);
};

// The swaps in `made`, with one choice for each slot, of which at most `budget` are swaps.
struct Domain {
  Swaps made;
  std::vector<SlotChoices> slots;
  int budget = 0;

  // Drops what the budget rules out, and slots that can only stay unchanged. False if no candidate is left.
  bool tidy();
  int choices() const;
  // How many candidates there are.
  double size() const;

  // The greatest sum of harms over the candidates.
  double worstHarm() const;
  // Drops every choice whose candidates all have a sum of harms under `limit`, which is at most the worst.
  void dropHarmless(double limit);
  // Sets the shares to a soft version of the worst candidate; the lower the heat, the closer.
  void play(float heat, float memory);

 private:
  struct Ranking {
    double worst;
    // For each slot, its worst swap's harm, and how much more that is than leaving it alone.
    std::vector<double> greatest;
    std::vector<double> gains;
    // The least gain that the worst candidate takes if its budget is spent, and the greatest that it leaves.
    double leastTaken;
    double greatestLeft;
  };
  Ranking rank() const;
  int freeBudget() const;
};

}  // namespace textcert::cnn
