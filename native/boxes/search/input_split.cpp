#include "boxes/search/input_split.hpp"

#include <algorithm>

namespace textcert::boxes {
namespace {

// An allowance of more than this share of what a bound lacks is worth shrinking.
constexpr double blurringShare = 0.25;

// Narrows the box to where the function may be at most the cutoff. Returns false if that is nowhere.
bool clip(const LinearBound& bound, double cutoff, double rounding, Box& box) {
  const double* slopes = &bound.coefficients[firstInputColumn];
  double least = bound.coefficients[0];
  double magnitude = std::fabs(least);
  for (size_t input = 0; input < box.lower.size(); ++input) {
    least += std::min(slopes[input] * box.lower[input], slopes[input] * box.upper[input]);
    magnitude += std::fabs(slopes[input]) * std::max(-box.lower[input], box.upper[input]);
  }
  const double room = cutoff - least + rounding * magnitude + negligible;
  if (!std::isfinite(room)) return true;
  if (room < 0) return false;
  for (size_t input = 0; input < box.lower.size(); ++input) {
    // The function is at least `least` plus |slope| times the distance from this input's cheaper end.
    const double reach = above(room / std::fabs(slopes[input]));
    if (slopes[input] > 0) box.upper[input] = std::min(box.upper[input], above(box.lower[input] + reach));
    if (slopes[input] < 0) box.lower[input] = std::max(box.lower[input], below(box.upper[input] - reach));
  }
  return true;
}

void include(Box& hull, const Box& box) {
  if (hull.lower.empty()) hull = box;
  for (size_t input = 0; input < box.lower.size(); ++input) {
    hull.lower[input] = std::min(hull.lower[input], box.lower[input]);
    hull.upper[input] = std::max(hull.upper[input], box.upper[input]);
  }
}

// Shares what each relaxation can lose among the inputs that make its neuron's range wide.
void addScores(const LocalNetwork& local, const LinearBound& bound, std::vector<double>& scores) {
  const int inputs = local.inputs();
  for (const LocalLayer& layer : local.layers) {
    for (size_t index = 0; index < layer.spreads.size() / inputs; ++index) {
      const double* spreads = &layer.spreads[index * inputs];
      double total = negligible;
      for (int input = 0; input < inputs; ++input) total += spreads[input];
      const double loss =
          std::fabs(bound.coefficients[layer.firstColumn + index]) * layer.forms[index].relaxation.intercept;
      for (int input = 0; input < inputs; ++input) scores[input] += loss * spreads[input] / total;
    }
  }
}

void offerCorner(const LocalNetwork& local, Goal goal, const LinearBound& bound, Findings& findings) {
  Row point(local.margins.rows.width());
  point[0] = 1;
  for (int input = 0; input < local.inputs(); ++input) {
    const int column = firstInputColumn + input;
    point[column] = bound.coefficients[column] > 0 ? local.box.lower[input] : local.box.upper[input];
  }
  std::vector<double> margins;
  local.evaluate(point, margins);
  if (*std::max_element(&margins[goal.first], margins.data() + goal.end) <= findings.cutoff) {
    findings.offer(&point[firstInputColumn]);
  }
}

}  // namespace

Assessment assess(const Problem& problem, const LocalNetwork& local, const std::vector<int>& goals, Findings& findings,
                  Work& work) {
  Assessment result;
  std::vector<double> scores(local.inputs());
  LinearBound bound;
  LinearBound best;
  for (const int index : goals) {
    const Goal goal = problem.goals[index];
    Box box = local.box;
    bool open = true;
    for (int margin = goal.first; open && margin < goal.end; ++margin) {
      local.bound(local.margins, margin, 1, bound);
      work += local.cells();
      open = clip(bound, findings.cutoff, local.rounding, box);
      if (margin == goal.first || bound.least > best.least) std::swap(best, bound);
    }
    if (!open) continue;
    result.goals.push_back(index);
    include(result.box, box);
    addScores(local, best, scores);
    offerCorner(local, goal, best, findings);
    result.blurred = result.blurred || best.allowance > blurringShare * (findings.cutoff - best.least);
    const int input = std::max_element(scores.begin(), scores.end()) - scores.begin();
    result.input = scores[input] > 0 ? input : -1;
    result.upperFirst = best.coefficients[firstInputColumn + input] < 0;
  }
  return result;
}

}  // namespace textcert::boxes
