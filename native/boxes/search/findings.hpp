// What the attack and branch and bound have learnt together: a point for the host to confirm, and why a proof failed.
#pragma once

#include <cmath>
#include <optional>

#include "boxes/search/problem.hpp"

namespace textcert::boxes {

struct Candidate {
  // Inside the problem's box.
  std::vector<float> point;
  // Over the reals it meets a goal for certain. Otherwise it is too close to call in doubles.
  bool certain;
};

// Why the search can no longer end in a proof.
enum class Obstacle { none, allowance, noFloatPoint, overflow, tooLarge };

class Findings {
 public:
  explicit Findings(const Problem& problem);

  // Makes the float32 point nearest to `point` the candidate, if it may meet a goal.
  void offer(const double* point);
  // Part of the box stays undecided. From here on, only margins under `margin` are worth looking for.
  void giveUp(Obstacle why, double margin);

  // The float32 points of the box lie between these. There are none if any of `lower` is above its `upper`.
  std::vector<float> lower;
  std::vector<float> upper;
  bool hasFloatPoints = true;

  // The host takes it away.
  std::optional<Candidate> candidate;
  Obstacle obstacle = Obstacle::none;
  // A part of the box is dropped once its margins are proven to be above this.
  double cutoff = 0;
  int64_t nodes = 0;

 private:
  const Problem& problem;
  int offered = 0;
  double leastOffered = INFINITY;
};

}  // namespace textcert::boxes
