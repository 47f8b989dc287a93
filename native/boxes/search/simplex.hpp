// A dense dual simplex for sums of costs with one kink each. It minimises their convex envelopes, and trusts nothing
// that it computed on the way: `provenBound` goes back to the program, with the costs as they are.
#pragma once

#include <memory>

#include "boxes/search/problem.hpp"
#include "boxes/search/program.hpp"

namespace textcert::boxes {

// Each variable sits in a slot. The first slots are the tableau's columns, whose variables are at an end or a kink;
// the others are its rows, whose multipliers are the slope of one piece of their cost.
class Simplex {
 public:
  enum class Status {
    // No point of the ranges has an objective at or under the cutoff. Proven.
    closed,
    optimal,
    paused,
    // Rounding has spoilt the tableau, or it cycles.
    stalled,
  };

  explicit Simplex(std::shared_ptr<const Program> program);

  // Pivots until `work` reaches `limit`.
  Status solve(Work& work, Work limit);
  // Narrows a variable's range; one that is left empty closes the program.
  void restrict(int variable, Range range);
  // Outside this range of the variable, the objective is above the cutoff. If the variable is in a row, `step` is
  // added to its multiplier first: any step is sound.
  Range provenRange(int variable, double step) const;

  Range rangeOf(int variable) const { return {field(lower)[slots[variable]], field(upper)[slots[variable]]}; }
  double valueOf(int variable) const { return field(value)[slots[variable]]; }
  double multiplierOf(int variable) const { return field(multiplier)[slots[variable]]; }
  bool inRow(int variable) const { return slots[variable] >= width(); }
  // The dual objective as computed, which proves nothing.
  double objective() const { return dualObjective; }
  size_t cells() const { return tableau.size() + fields.size(); }

  double cutoff = 0;

 private:
  friend class Ray;

  // For a row, `floor` and `ceiling` are the ends of its piece; for a column, the multipliers that keep it in place.
  enum Field { lower, upper, slopeBelow, slopeAbove, value, multiplier, floor, ceiling, span, tolerance, fieldCount };

  int width() const { return tableau.width(); }
  double* field(Field which) { return fields[which]; }
  const double* field(Field which) const { return fields[which]; }
  CostsView costs() const { return {field(lower), field(upper), field(slopeBelow), field(slopeAbove)}; }
  bool hasKink(int slot) const;
  double slopeOfPiece(int slot, bool above) const;
  void placeColumn(int column, double at);
  void placeRow(int slot, bool above);
  void shiftMultiplier(int slot, double step);
  void refresh();
  int chooseRow() const;
  bool iterate(int slot);
  void exchange(int slot, int column, bool enteringAbove, double leavingAt);
  double provenBound(const double* multipliers) const;

  std::shared_ptr<const Program> program;
  const RowKernels* kernels = &rowKernels();
  Rows tableau;
  Rows fields;
  std::vector<int> slots;
  std::vector<int> variables;
  double dualObjective = 0;
  int iterations = 0;
  bool changed = true;
  bool empty = false;
};

}  // namespace textcert::boxes
