// One goal of a local network as a program for the simplex, whose objective is at most 0 wherever the goal is met.
//
// With one margin, the last layer's neurons need no variable for their outputs: weight * relu(z) is a cost of z. It is
// convex, and so exact, where the weight is positive. Any other neuron has a variable for its output h, and rows for
// h - z and for the top of its triangle. With several margins, the objective is a variable that is above them all.
#pragma once

#include "boxes/search/local_network.hpp"
#include "boxes/search/simplex.hpp"

namespace textcert::boxes {

// A neuron that the program relaxes.
struct Split {
  int neuron;
  // In the last layer, both are z. Elsewhere they are h and h - z.
  int variable;
  int excess;
  // The row of the triangle's top, or -1 in the last layer.
  int top;
  // How far the neuron's input may be from the program's z.
  double error;
  // In the last layer, the size of its weight. Elsewhere, a bound on its effect on a margin.
  double weight;

  bool isCost() const { return top < 0; }
  bool isOpen(const Simplex& simplex) const;
  void impose(Simplex& simplex, bool active) const;
  // What the relaxation gains at the simplex's point, roughly.
  double violation(const Simplex& simplex) const;
};

struct Encoding {
  Encoding(const LocalNetwork& local, Goal goal);

  // At least the size of the tableau.
  static size_t cellsFor(const LocalNetwork& local, Goal goal);

  std::shared_ptr<const Program> program;
  std::vector<Split> splits;
};

}  // namespace textcert::boxes
