// Proven bounds on a network over boxes. They are computed in float32, and are infinite where that cannot hold them.
// Boxes and rows may be the nearest doubles or floats to the true ones: the allowance covers that.
#pragma once

#include <span>
#include <vector>

#include "boxes/bounds/float_layer.hpp"

namespace textcert::boxes {

enum class Method { intervals, linear };

struct Effort {
  Method method;
  // Steps of slope optimisation, for each linear bound.
  int iterations = 0;
};

// Lower bounds of rows * outputs. The operation "rowBounds" keeps one.
class RowBounds : public Resource {
 public:
  // `rows` is [count][outputs]. `device` is null for the CPU.
  RowBounds(const Network& network, const std::vector<double>& rows, cuda::Device* device);

  int inputs() const { return layers.front().inputs; }

  // From [boxes][inputs] to [boxes][count]. Minus infinity where nothing is proven, as for an empty box.
  std::vector<float> over(std::span<const float> lower, std::span<const float> upper, Effort effort) const;

 private:
  cuda::Device* device;
  std::vector<FloatLayer> layers;
};

struct Ranges {
  std::vector<double> lower;
  std::vector<double> upper;
};

// The inputs of each hidden layer's ReLUs, over one box. Only intervals bound the far end of a stable neuron.
std::vector<Ranges> neuronRanges(const Network& network, const double* lower, const double* upper, Method method,
                                 int iterations = 0);

}  // namespace textcert::boxes
