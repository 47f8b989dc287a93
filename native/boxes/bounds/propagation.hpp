// Interval and back-substituted linear bounds for a batch of boxes, layer by layer.
#pragma once

#include <span>
#include <vector>

#include "boxes/bounds.hpp"
#include "boxes/bounds/executor.hpp"
#include "boxes/bounds/steps.hpp"

namespace textcert::boxes {

class Propagation {
 public:
  // Takes all the memory that `mostBoxes` at a time will need. `layers` must outlive this.
  Propagation(Executor executor, const std::vector<FloatLayer>& layers, Effort effort, int mostBoxes);

  // About how much memory that is for each box.
  static size_t bytesPerBox(const std::vector<FloatLayer>& layers, Effort effort);

  // Bounds every hidden neuron's input, and the outputs from below. Both arguments are [boxes][inputs].
  void run(std::span<const float> lower, std::span<const float> upper);

  // The last run's, as [boxes][neurons].
  std::vector<float> lowerBounds(int layer) const;
  std::vector<float> upperBounds(int layer) const;

 private:
  struct LayerState {
    // By box.
    cuda::Buffer<float> centre, slack, lower, upper, lowerSlope, upperSlope, intercept;
    cuda::Buffer<int32_t> liveCounts, live;
    // By row.
    cuda::Buffer<float> coefficients, values, rowSlopes, directions;
  };

  void propagateIntervals(int layer);
  void tightenHidden(int layer);
  void tightenOutputs();
  void tighten(int target, const Rows& rows, int iterations);
  void substitute(int target, const Rows& rows, bool slopesByRow, bool keepCorners);
  void moveSlopes(int target, const Rows& rows, int iteration);

  Inputs inputsOf(int layer) const;
  Neurons neuronsOf(int layer) const;
  Lists liveOf(int layer) const;
  Coefficients coefficientsOf(int layer, int target, bool slopesByRow) const;

  Executor executor;
  const std::vector<FloatLayer>& layers;
  Effort effort;
  int rowsPerBox;
  int boxes = 0;
  std::vector<LayerState> states;
  cuda::Buffer<float> boxLower, boxUpper, constants, corners;
  cuda::Buffer<int32_t> chosenCounts, chosen;
};

}  // namespace textcert::boxes
