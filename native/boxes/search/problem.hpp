// What one search is asked: has a box a point whose outputs meet one of some goals?
#pragma once

#include <memory>
#include <vector>

#include "boxes/network.hpp"

namespace textcert::boxes {

struct Box {
  std::vector<double> lower;
  std::vector<double> upper;
};

// A neuron, numbered across all layers, and the side of 0 that its input is on.
struct Phase {
  int neuron;
  bool active;
};

// A part of the problem. It stands alone, so any thread can search it.
struct Shard {
  Box box;
  std::vector<int> goals;
  std::vector<Phase> phases;
};

// A goal is met where its margins, from `first` to before `end`, are all at most 0.
struct Goal {
  int first;
  int end;
};

// Multiply-adds, roughly: the clock by which searches pause and share their time, the same on every machine.
using Work = int64_t;

// Larger values count as overflow. With that limit, `negligible` covers every underflow in a bound.
constexpr double largestMagnitude = 0x1p400;
constexpr double negligible = 0x1p-600;

struct Problem {
  Problem(std::shared_ptr<const Network> network, const Record& arguments);

  int marginCount() const { return offsets.size(); }
  const double* marginWeights(size_t margin) const { return &weights[margin * network->outputs()]; }

  std::shared_ptr<const Network> network;
  Box box;
  // Each margin is weights . outputs + offset.
  std::vector<double> weights;
  std::vector<double> offsets;
  std::vector<Goal> goals;
  // Covers, twice over, the relative error of any sum over the network's neurons and inputs.
  double rounding;
};

// Reads "lower" and "upper", or another pair of names.
Box readBox(const Record& arguments, const char* lowerName, const char* upperName, int inputs);

}  // namespace textcert::boxes
