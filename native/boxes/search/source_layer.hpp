// One layer of what a local network is made from, in the same shape whether that is the whole network or the local
// network of a larger box. The source's columns are the constant 1, the inputs, then each layer's outputs.
#pragma once

#include "boxes/search/local_network.hpp"

namespace textcert::boxes {

struct SourceLayer {
  // The margins come last. Only the whole network has a layer of outputs, which has no ReLU, before them.
  enum class Kind { neurons, outputs, margins };

  int count() const { return forms.size(); }
  const double* weightsOf(int row) const { return weights + row * stride; }

  Kind kind;
  // The rows read the columns from `firstRead` to before `firstOutput`, where the layer's own outputs start.
  int firstRead;
  int firstOutput;
  const double* weights;
  size_t stride;
  std::vector<double> biases;
  // What is already known of each row.
  std::vector<Form> forms;
};

SourceLayer layerOfLocal(const LocalNetwork& local, size_t index);
// `magnitudes` bound the layer's inputs, which sets its rounding errors.
SourceLayer layerOfWhole(const Problem& problem, size_t index, const std::vector<double>& magnitudes);

}  // namespace textcert::boxes
