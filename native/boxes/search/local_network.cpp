#include "boxes/search/local_network.hpp"

#include <algorithm>

namespace textcert::boxes {

size_t LocalNetwork::cells() const {
  size_t total = margins.rows.size();
  for (const LocalLayer& layer : layers) total += layer.rows.size();
  return total;
}

void LocalNetwork::bound(const LocalLayer& from, int index, double sign, LinearBound& result) const {
  const RowKernels& kernels = rowKernels();
  Row& coefficients = result.coefficients;
  coefficients.assign(from.rows.width(), 0);
  kernels.addScaled(coefficients.data(), from.rows[index], sign, from.rows.width());
  double allowance = from.forms[index].error;
  double intercepts = 0;
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    if (layer->firstColumn >= from.firstColumn) continue;
    const int count = layer->rows.count();
    if (static_cast<int>(result.factors.size()) < count) result.factors.resize(count);
    const double* weights = &coefficients[layer->firstColumn];
    for (int neuron = 0; neuron < count; ++neuron) {
      // weight * relu(z) >= positive * lowerSlope * z + negative * (upperSlope * z + intercept)
      const Form& form = layer->forms[neuron];
      const double negative = (weights[neuron] - std::fabs(weights[neuron])) / 2;
      const double positive = weights[neuron] - negative;
      const double factor = positive * form.relaxation.lowerSlope + negative * form.relaxation.upperSlope;
      result.factors[neuron] = factor;
      intercepts += negative * form.relaxation.intercept;
      allowance += std::fabs(factor) * form.error;
    }
    kernels.addRows(coefficients.data(), result.factors.data(), layer->rows, count, layer->rows.width());
  }
  result.allowance = allowance + rounding * (allowance - intercepts);
  coefficients[0] += intercepts - result.allowance;
  result.least = coefficients[0];
  for (int input = 0; input < inputs(); ++input) {
    const double coefficient = coefficients[firstInputColumn + input];
    result.least += std::min(coefficient * box.lower[input], coefficient * box.upper[input]);
  }
  if (!std::isfinite(result.least)) result.least = -INFINITY;
}

void LocalNetwork::evaluate(Row& point, std::vector<double>& values) const {
  const RowKernels& kernels = rowKernels();
  point.resize(margins.rows.width());
  for (const LocalLayer& layer : layers) {
    values.resize(layer.rows.count());
    kernels.multiply(layer.rows, point.data(), values.data());
    std::transform(values.begin(), values.end(), &point[layer.firstColumn], [](double z) { return std::max(z, 0.0); });
  }
  values.resize(margins.rows.count());
  kernels.multiply(margins.rows, point.data(), values.data());
}

}  // namespace textcert::boxes
