#include "boxes/search/encoding.hpp"

#include <algorithm>

namespace textcert::boxes {
namespace {

bool hasCosts(const LocalNetwork& local, Goal goal) {
  return goal.end - goal.first == 1 && !local.layers.empty();
}

// The columns of the local network that become independent variables.
int sharedColumns(const LocalNetwork& local, Goal goal) {
  return hasCosts(local, goal) ? local.layers.back().firstColumn : local.columns;
}

// For each column, at least how fast any of the goal's margins moves with it.
Row influences(const LocalNetwork& local, Goal goal) {
  Row totals(local.margins.rows.width());
  const auto add = [&](const double* row, int columns, double factor) {
    for (int column = firstInputColumn + local.inputs(); column < columns; ++column) {
      totals[column] += factor * std::fabs(row[column]);
    }
  };
  for (int margin = goal.first; margin < goal.end; ++margin) add(local.margins.rows[margin], local.columns, 1);
  for (auto layer = local.layers.rbegin(); layer != local.layers.rend(); ++layer) {
    for (int index = 0; index < layer->rows.count(); ++index) {
      add(layer->rows[index], layer->firstColumn, totals[layer->firstColumn + index]);
    }
  }
  return totals;
}

// Each form's error is at least twice what it must be for its own magnitude, which covers the rounding in here.
class Encoder {
 public:
  Encoder(const LocalNetwork& local, Goal goal, std::vector<Split>& splits)
      : local(local),
        goal(goal),
        shared(sharedColumns(local, goal)),
        definitions(shared + (goal.end - goal.first > 1)),
        variables(definitions.width()),
        weights(influences(local, goal)),
        splits(splits) {}

  std::shared_ptr<const Program> encode() {
    definitions.reserve(2 * local.neurons() + goal.end - goal.first);
    variables[0] = {1, 1};
    for (int input = 0; input < local.inputs(); ++input) {
      variables[firstInputColumn + input] = {local.box.lower[input], local.box.upper[input]};
    }
    for (const LocalLayer& layer : local.layers) {
      for (int index = 0; index < layer.rows.count(); ++index) {
        layer.firstColumn < shared ? addTriangle(layer, index) : addCost(layer, index);
      }
    }
    goal.end - goal.first == 1 ? addMargin() : addLargestMargin();
    return std::make_shared<Program>(std::move(definitions), std::move(variables), -allowance * (1 + local.rounding));
  }

 private:
  // A new variable: factor * the form's row, plus `sign` times the variable `plus`.
  int define(const LocalLayer& layer, int index, double factor, int plus, double sign, const Variable& variable) {
    double* row = definitions.append();
    rowKernels().addScaled(row, layer.rows[index], factor, layer.rows.width());
    row[plus] += sign;
    variables.push_back(variable);
    return variables.size() - 1;
  }

  void addTriangle(const LocalLayer& layer, int index) {
    const Form& form = layer.forms[index];
    const int output = layer.firstColumn + index;
    variables[output] = {std::max(form.lower, 0.0), form.upper};
    // h - z = relu(-z), up to the error.
    const int excess =
        define(layer, index, -1, output, 1, {-form.error, above(std::max(-form.lower, 0.0) + form.error)});
    if (form.lower >= 0) return;
    // 0 <= h - slope * z <= intercept, up to the error.
    const Variable room{-form.error, above(form.relaxation.intercept + form.error)};
    const int top = define(layer, index, -form.relaxation.upperSlope, output, 1, room);
    splits.push_back({form.id, output, excess, top, form.error, weights[output]});
  }

  void addCost(const LocalLayer& layer, int index) {
    const Form& form = layer.forms[index];
    const double weight = local.margins.rows[goal.first][layer.firstColumn + index];
    if (weight == 0) return;
    // relu moves by no more than its input does.
    allowance += std::fabs(weight) * form.error;
    const Variable cost{below(form.lower - form.error), above(form.upper + form.error), 0, weight};
    const int variable = define(layer, index, 1, 0, 0, cost);
    if (weight < 0) splits.push_back({form.id, variable, variable, -1, form.error, -weight});
  }

  void addMargin() {
    allowance += local.margins.forms[goal.first].error;
    for (int column = 0; column < shared; ++column) {
      variables[column].slopeBelow = variables[column].slopeAbove = local.margins.rows[goal.first][column];
    }
  }

  // Where the goal is met, t = the largest margin is at most 0, and each margin - t is at most 0.
  void addLargestMargin() {
    double size = 0;
    for (int margin = goal.first; margin < goal.end; ++margin) {
      size = std::max(size, 2 * (local.margins.forms[margin].magnitude + local.margins.forms[margin].error));
    }
    variables[shared] = {-size, size, 1, 1};
    for (int margin = goal.first; margin < goal.end; ++margin) {
      define(local.margins, margin, 1, shared, -1, {-2 * size, local.margins.forms[margin].error});
    }
  }

  const LocalNetwork& local;
  Goal goal;
  int shared;
  Rows definitions;
  std::vector<Variable> variables;
  Row weights;
  std::vector<Split>& splits;
  double allowance = 0;
};

}  // namespace

bool Split::isOpen(const Simplex& simplex) const {
  const Range range = simplex.rangeOf(variable);
  return isCost() ? range.lower < -error && range.upper > error
                  : range.upper > 0 && simplex.rangeOf(excess).upper > error;
}

void Split::impose(Simplex& simplex, bool active) const {
  if (isCost()) {
    simplex.restrict(variable, active ? Range{-error, INFINITY} : Range{-INFINITY, error});
  } else {
    simplex.restrict(active ? excess : variable, {-INFINITY, active ? error : 0});
  }
}

double Split::violation(const Simplex& simplex) const {
  const double value = simplex.valueOf(variable);
  if (!isCost()) return weight * (std::min(value, simplex.valueOf(excess) - error));
  const auto [lower, upper] = simplex.rangeOf(variable);
  return weight * (upper / (upper - lower) * (value - lower) - std::max(value, 0.0));
}

Encoding::Encoding(const LocalNetwork& local, Goal goal) {
  program = Encoder(local, goal, splits).encode();
}

size_t Encoding::cellsFor(const LocalNetwork& local, Goal goal) {
  return static_cast<size_t>(paddedWidth(sharedColumns(local, goal) + 1)) *
         (2 * local.neurons() + goal.end - goal.first);
}

}  // namespace textcert::boxes
