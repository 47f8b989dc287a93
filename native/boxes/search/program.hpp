// What the simplex solves: bounded variables, linear in some of them, each with a cost that has one kink.
#pragma once

#include "boxes/search/rows.hpp"

namespace textcert::boxes {

struct Range {
  double lower;
  double upper;
};

struct Variable {
  double costAt(double value) const { return value * (value < 0 ? slopeBelow : slopeAbove); }

  double lower = 0;
  double upper = 0;
  // The cost is 0 at 0, with these slopes on either side.
  double slopeBelow = 0;
  double slopeAbove = 0;
};

// Minimise `constant` plus the variables' costs. The first `definitions.width()` variables are independent; each
// later one is exactly its row times those.
struct Program {
  Program(Rows definitions, std::vector<Variable> variables, double constant);

  Rows definitions;
  std::vector<Variable> variables;
  double constant;
  // Of each variable: at least its ends, and the sum of its row's terms.
  Row magnitudes;
  // Covers, twice over, the relative error of a sum over the variables.
  double rounding;
  double costMagnitude = 0;
};

}  // namespace textcert::boxes
