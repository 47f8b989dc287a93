#include "boxes/search/restriction.hpp"

#include <algorithm>
#include <numeric>

namespace textcert::boxes {
namespace {

// 64 MB of doubles.
constexpr size_t mostCells = 1 << 23;
// What a neuron costs beside its multiply-adds.
constexpr Work neuronOverhead = 1500;

}  // namespace

Restriction::Restriction(const Problem& problem, std::shared_ptr<const LocalNetwork> from, const Box& box,
                         Options options)
    : problem(problem), parent(std::move(from)), local(std::make_shared<LocalNetwork>()), spreads(options.spreads) {
  local->box = box;
  local->rounding = problem.rounding;
  local->precise = options.precise;
  local->columns = firstOutput = firstInputColumn + local->inputs();
  local->magnitudes.push_back(1);
  for (int input = 0; input < local->inputs(); ++input) {
    // The floor lets relative errors cover an end that is the double nearest to a tiny decimal.
    local->magnitudes.push_back(std::max({-box.lower[input], box.upper[input], 1 / largestMagnitude}));
  }
  if (!parent) outputMagnitudes.assign(local->magnitudes.begin() + firstInputColumn, local->magnitudes.end());
  sources.resize(local->columns);
  std::iota(sources.begin(), sources.end(), 0);
  beginLayer();
}

// The margins come last. In the whole network, the layer before them has no ReLU.
int Restriction::sourceLayers() const {
  return (parent ? parent->layers.size() : problem.network->layers.size()) + 1;
}

int Restriction::sourceRows() const {
  if (layerIndex + 1 == sourceLayers()) return problem.marginCount();
  return parent ? parent->layers[layerIndex].rows.count() : problem.network->layers[layerIndex].outputs;
}

Restriction::SourceRow Restriction::sourceRow() const {
  const bool isMargin = layerIndex + 1 == sourceLayers();
  if (parent) {
    const LocalLayer& from = isMargin ? parent->margins : parent->layers[layerIndex];
    return {from.rows[rowIndex], 0, firstOutput, 0, from.forms[rowIndex]};
  }
  Form form{firstOutput + rowIndex, 0, 0, -INFINITY, INFINITY, {}};
  if (isMargin) {
    const int first = firstOutput - problem.network->outputs();
    return {problem.marginWeights(rowIndex), first, firstOutput, problem.offsets[rowIndex], form};
  }
  const Layer& from = problem.network->layers[layerIndex];
  form.error = errors[rowIndex];
  const double* weights = &from.weights[static_cast<size_t>(rowIndex) * from.inputs];
  return {weights, firstOutput - from.inputs, firstOutput, from.bias[rowIndex], form};
}

void Restriction::beginLayer() {
  layer = {local->columns, Rows(local->columns), {}, {}};
  local->magnitudes.resize(layer.rows.width());
  if (parent) {
    layer.rows.reserve(sourceRows());
    layer.forms.reserve(sourceRows());
    if (spreads) layer.spreads.reserve(sourceRows() * local->inputs());
  } else if (layerIndex + 1 < sourceLayers()) {
    const Layer& from = problem.network->layers[layerIndex];
    errors = from.errorWithin(outputMagnitudes);
    outputMagnitudes.clear();
    // The whole network reads only the layer before.
    std::erase_if(substitutes, [&](const Substitute& entry) { return entry.source < firstOutput - from.inputs; });
  }
}

void Restriction::endLayer() {
  firstOutput += sourceRows();
  local->magnitudes.resize(local->columns);
  for (const Form& form : layer.forms) local->magnitudes.push_back(form.upper);
  local->columns += layer.rows.count();
  if (layer.rows.count() > 0) local->layers.push_back(std::move(layer));
  ++layerIndex;
  rowIndex = 0;
  beginLayer();
}

// Rewrites a source row over our columns. Dead neurons are in neither list, and so drop out.
Form Restriction::substitute(const SourceRow& source, double* row, Work& work) const {
  const int width = layer.rows.width();
  row[0] = source.bias;
  int column = source.first == 0 ? 0 : std::lower_bound(sources.begin(), sources.end(), source.first) - sources.begin();
  for (; column < layer.firstColumn; ++column) row[column] = source.weights[sources[column] - source.first];
  Form form = source.form;
  form.magnitude = kernels.magnitude(row, local->magnitudes.data(), width);
  double error = form.error + problem.rounding * form.magnitude;
  bool changed = false;
  for (const Substitute& entry : substitutes) {
    if (entry.source >= source.end) break;
    if (entry.source < source.first) continue;
    const double weight = source.weights[entry.source - source.first];
    kernels.addScaled(row, entry.row.data(), weight, entry.row.size());
    error += std::fabs(weight) * entry.error;
    work += entry.row.size();
    changed = true;
  }
  if (changed) form.magnitude = kernels.magnitude(row, local->magnitudes.data(), width);
  // |true value - row . columns| <= the source's error + sum |weight| * each substitute's error + rounding. The last
  // term is spare, for whoever adds this row to another.
  form.magnitude += problem.rounding * form.magnitude + negligible;
  form.error = error + problem.rounding * (error + form.magnitude) + negligible;
  return form;
}

void Restriction::boundNeuron(Work& work) {
  const int index = layer.rows.count() - 1;
  Form& form = layer.forms.back();
  work += 2 * (local->cells() + layer.rows.width());
  local->bound(layer, index, -1, above);
  form.upper = std::min({form.upper, -above.least, form.magnitude + form.error});
  if (form.upper <= 0) return;
  local->bound(layer, index, 1, below);
  form.lower = std::max({form.lower, below.least, -form.magnitude - form.error});
}

// Keeps the newest row as a column, as a substitute, or not at all.
void Restriction::placeNeuron() {
  Form& form = layer.forms.back();
  const bool isOutput = !parent && layerIndex + 2 == sourceLayers();
  if (!parent) outputMagnitudes.push_back(std::max(form.upper, 0.0));
  if (isOutput || (form.upper > 0 && form.lower >= 0 && !local->precise)) {
    const double* row = layer.rows[layer.rows.count() - 1];
    substitutes.push_back({firstOutput + rowIndex, form.error, Row(row, row + layer.rows.width())});
  } else if (form.upper > 0) {
    form.relaxation = relax(form.lower, form.upper);
    local->unstable += form.lower < 0;
    sources.push_back(firstOutput + rowIndex);
    cells += layer.rows.width();
    for (int input = 0; spreads && input < local->inputs(); ++input) {
      const int column = firstInputColumn + input;
      const double slope = std::fabs(below.coefficients[column]) + std::fabs(above.coefficients[column]);
      layer.spreads.push_back(slope * (local->box.upper[input] - local->box.lower[input]));
    }
    return;
  }
  layer.rows.removeLast();
  layer.forms.pop_back();
}

Restriction::Status Restriction::advance(Work& work, Work limit) {
  for (; work < limit; ++rowIndex) {
    if (rowIndex == sourceRows() && layerIndex + 1 == sourceLayers()) {
      local->margins = std::move(layer);
      return Status::done;
    }
    if (rowIndex == sourceRows()) endLayer();
    layer.forms.push_back(substitute(sourceRow(), layer.rows.append(), work));
    work += neuronOverhead;
    const Form& form = layer.forms.back();
    if (!(form.magnitude + form.error < largestMagnitude)) return Status::overflow;
    if (cells + (substitutes.size() + rowIndex) * layer.rows.width() > 2 * mostCells) return Status::tooLarge;
    if (layerIndex + 1 == sourceLayers()) continue;
    boundNeuron(work);
    placeNeuron();
    if (cells > mostCells) return Status::tooLarge;
  }
  return Status::paused;
}

}  // namespace textcert::boxes
