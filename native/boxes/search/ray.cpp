#include "boxes/search/ray.hpp"

#include <algorithm>
#include <cmath>

namespace textcert::boxes {
namespace {

double* workingSpace(size_t size) {
  thread_local Row space;
  if (space.size() < size) space.resize(size);
  return space.data();
}

}  // namespace

Ray::Ray(const Simplex& simplex, int variable, double direction)
    : simplex(simplex),
      row(simplex.tableau[simplex.slots[variable] - simplex.width()]),
      direction(direction),
      steps(workingSpace(2 * simplex.width())),
      positions(steps + simplex.width()) {
  const MultipliersView columns{simplex.field(Simplex::multiplier), simplex.field(Simplex::floor),
                                simplex.field(Simplex::ceiling)};
  simplex.kernels->breakpoints(row, direction, columns, steps, simplex.width());
  std::copy_n(simplex.field(Simplex::value), simplex.width(), positions);
}

Ray::Breakpoint Ray::next() {
  const double step = simplex.kernels->least(steps, simplex.width());
  const int column = columnOf(step);
  const double rate = direction * row[column];
  const double from = positions[column];
  const double end = simplex.field(rate > 0 ? Simplex::lower : Simplex::upper)[column];
  const bool stopsAtKink = from != 0 && simplex.hasKink(column);
  double following = endlessStep;
  if (stopsAtKink) {
    const double jump = simplex.field(Simplex::slopeAbove)[column] - simplex.field(Simplex::slopeBelow)[column];
    following = std::min(endlessStep, step + jump / std::fabs(rate));
  }
  steps[column] = taggedStep(following, column);
  positions[column] = stopsAtKink ? 0 : end;
  return {step, column, from, positions[column], std::fabs(rate * (positions[column] - from))};
}

}  // namespace textcert::boxes
