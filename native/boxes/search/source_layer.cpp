#include "boxes/search/source_layer.hpp"

namespace textcert::boxes {
namespace {

using Kind = SourceLayer::Kind;

// Of each row, only its error is known.
std::vector<Form> unboundedForms(int firstId, const std::vector<double>& errors) {
  std::vector<Form> forms;
  for (const double error : errors) forms.push_back({firstId++, error, 0, -INFINITY, INFINITY, {}});
  return forms;
}

}  // namespace

SourceLayer layerOfLocal(const LocalNetwork& local, size_t index) {
  const bool isLast = index == local.layers.size();
  const LocalLayer& layer = isLast ? local.margins : local.layers[index];
  // The biases are among the weights, as those of the constant column.
  return {.kind = isLast ? Kind::margins : Kind::neurons,
          .firstRead = 0,
          .firstOutput = layer.firstColumn,
          .weights = layer.rows[0],
          .stride = static_cast<size_t>(layer.rows.width()),
          .biases = std::vector<double>(layer.forms.size()),
          .forms = layer.forms};
}

SourceLayer layerOfWhole(const Problem& problem, size_t index, const std::vector<double>& magnitudes) {
  const std::vector<Layer>& layers = problem.network->layers;
  int firstRead = firstInputColumn;
  for (size_t earlier = 0; earlier < index; ++earlier) firstRead += layers[earlier].inputs;
  const int firstOutput = firstRead + magnitudes.size();
  const bool isLast = index == layers.size();
  const std::vector<double> errors =
      isLast ? std::vector<double>(problem.marginCount()) : layers[index].errorWithin(magnitudes);
  const Kind layerKind = index + 1 == layers.size() ? Kind::outputs : Kind::neurons;
  return {.kind = isLast ? Kind::margins : layerKind,
          .firstRead = firstRead,
          .firstOutput = firstOutput,
          .weights = isLast ? problem.weights.data() : layers[index].weights.data(),
          .stride = magnitudes.size(),
          .biases = isLast ? problem.offsets : layers[index].bias,
          .forms = unboundedForms(firstOutput, errors)};
}

}  // namespace textcert::boxes
