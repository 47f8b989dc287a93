// A bound on one rival's margin that is a sum over slots, so that the worst few swaps can be read off.
//
// The margin is an offset plus a weighted sum of pooled filters, each the maximum of a floor and some windows.
//  - A filter with a positive weight supports the label. A maximum is at least any average, so for *multipliers* that
//    are not negative and sum to 1:  pooled >= sum of multiplier * window,  which is linear in the swaps.
//  - The others oppose it. Give each slot a *threshold* for each window that covers it, and let the *level* be at least
//    the floor and every window's value plus its slots' thresholds. Whichever window wins,
//      pooled <= level + sum over slots of max(0, max over the slot's windows of (change - threshold)).
//    An unchanged slot has a change of 0, and pays too if a threshold is negative.
// Every choice of multipliers and thresholds gives a valid bound. They are the dual variables of a linear program, and
// `improve` takes a step towards its optimum.
#pragma once

#include "radius/cnn/tables.hpp"

namespace textcert::cnn {

// A text with some swaps made, and the dual variables for the rest.
struct RelaxedText {
  int tokens = 0;
  AlignedVector<float> map;
  // The map of the supporting groups, times each filter's weight.
  AlignedVector<float> multipliers;
  // For each slot, a stamp of the opposing groups.
  AlignedVector<float> thresholds;
  // For each column: the pooled value of all that no open slot can change,
  AlignedVector<float> floors;
  // and that floor's multiplier, or the level that the thresholds aim for.
  AlignedVector<float> columnDuals;
};

// The windows of one group that an open slot can change.
struct OpenWindows {
  std::vector<int> rows;
  // For each row in turn, where its slots' thresholds are, and where that list ends.
  std::vector<int> thresholds;
  std::vector<int> ends;
};

// A slot's position in the input.
struct OpenSlot {
  int slot;
  int position;
};

// How much of one choice for a slot the adversary plays. `swap` is -1 for leaving the slot alone.
struct Play {
  OpenSlot at;
  int swap;
  float share;
};

// The filters, sorted for one rival into groups that support the label and then groups that oppose it.
struct SortedFilters {
  Layout layout;
  int supportingGroups = 0;
  int supportingColumns = 0;
  int supportingStamp = 0;
  int mapRows = 0;
  // For each column, the magnitude of its weight and the usual size of a change.
  AlignedVector<float> weights;
  AlignedVector<float> scales;

  std::span<const Group> supporting() const { return std::span(layout.groups).first(supportingGroups); }
  std::span<const Group> opposing() const { return std::span(layout.groups).subspan(supportingGroups); }
  int opposingStamp() const { return layout.stampSize - supportingStamp; }
};

class RivalRelaxation {
 public:
  RivalRelaxation(const Tables& tables, int rival);

  // The relaxation of an input in which no simple swap has been made. Call `open` next.
  void start(const Tokens& input, RelaxedText& text) const;
  void makeSwap(RelaxedText& text, int swap, int position) const;
  // Names the slots that may still change, in order. The calls below are about these.
  void open(RelaxedText& text, std::span<const OpenSlot> slots, bool resetsDuals);

  // margin >= base - the sum, over the open slots, of the harm of each one's choice.
  double base(const RelaxedText& text) const;
  // `swaps` are choices for the slot, with -1 for no change.
  void harms(const RelaxedText& text, OpenSlot at, std::span<const int32_t> swaps, float* harms) const;

  // `pace` scales the step.
  void improve(RelaxedText& text, std::span<const Play> plays, float pace);

  // How much a swap moves the weighted filters.
  float impact(int swap) const { return impacts[swap]; }
  size_t floats() const { return changes.size(); }

  // The duals of the unchanged text from the last level, which start the next one well.
  RelaxedText rootDuals;

 private:
  const float* change(int swap) const { return &changes[static_cast<size_t>(swap + 1) * filters.layout.stampSize]; }
  void sortFilters(int rival);
  void gatherChanges();

  const Tables& tables;
  double offset;
  SortedFilters filters;
  // For each of our groups the scorer's group, and for each of our columns the column in that group.
  std::vector<const Group*> sourceGroups;
  std::vector<int32_t> sourceColumns;
  AlignedVector<float> changes;
  std::vector<float> impacts;

  std::vector<OpenWindows> windows;
  AlignedVector<float> meanMap;
  AlignedVector<float> winShares;
};

}  // namespace textcert::cnn
