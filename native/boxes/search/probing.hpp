// Looks one simplex iteration ahead for each open neuron: to narrow its range, and to rate it for branching.
#pragma once

#include "boxes/search/encoding.hpp"

namespace textcert::boxes {

struct Probe {
  const Split* split;
  // How far the objective would rise, at least, with the neuron inactive and active.
  double gains[2];
  double violation;
};

struct Narrowing {
  int variable;
  Range range;
};

struct Probes {
  std::vector<Probe> probes;
  // Proven, for the points at or under the cutoff.
  std::vector<Narrowing> narrowings;
};

// The simplex is optimal.
void probeSplits(const Simplex& simplex, const std::vector<Split>& splits, Probes& found, Work& work);

}  // namespace textcert::boxes
