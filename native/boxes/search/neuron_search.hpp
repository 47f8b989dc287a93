// Branch and bound on the neurons' phases, depth first, for one goal in one box. Once no neuron is relaxed at the
// simplex's point, that point is the exact minimum of its node: so the search is complete.
#pragma once

#include <deque>

#include "boxes/search/findings.hpp"
#include "boxes/search/probing.hpp"

namespace textcert::boxes {

class NeuronSearch {
 public:
  NeuronSearch(std::shared_ptr<const LocalNetwork> local, Goal goal, std::vector<Phase> phases, Findings& findings);

  // Goes on until `work` reaches `limit`, there is a candidate, or nothing is left.
  void advance(Work& work, Work limit);
  bool finished() const { return open.empty(); }
  // Removes the largest open node but the one in hand.
  std::optional<std::vector<Phase>> donate();

  // Nodes that only the errors kept from a proof, and that a precise local network might close.
  std::vector<std::vector<Phase>> blurred;

 private:
  struct Node {
    std::vector<Phase> phases;
    // Absent when it must be built from the program: at the start, after a stall, or to save memory.
    std::optional<Simplex> simplex;
    int rounds = 0;
    bool rebuilt = false;
  };

  void examine(Node& node, Work& work, Work limit);
  void offerPoint(const Simplex& simplex, Work& work);
  const Probe* choose(const Simplex& simplex) const;
  void branch(const Split& split, bool activeFirst);
  void leaveUndecided(const Node& node, double objective);

  std::shared_ptr<const LocalNetwork> local;
  Goal goal;
  Encoding encoding;
  Findings& findings;
  std::deque<Node> open;
  Probes found;
  Row point;
  std::vector<double> margins;
};

}  // namespace textcert::boxes
