#include "boxes/search/simplex.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "boxes/search/ray.hpp"

namespace textcert::boxes {
namespace {

// A row counts as within its piece when it is out by less than this share of its magnitude.
constexpr double feasibility = 0x1p-40;
// A solve that takes more iterations than this for each variable is taken to cycle.
constexpr int iterationsPerVariable = 20;
constexpr Work iterationOverhead = 3000;

// Working space, which copies of a tableau need not carry.
enum Scratch { changeScratch, trialScratch, orderedScratch, scratchCount };

double* scratch(Scratch which, size_t size) {
  thread_local Row rows[scratchCount];
  if (rows[which].size() < size) rows[which].resize(size);
  return rows[which].data();
}

// The cost is linear on each side of 0, so it is least at an end or at 0.
double leastCost(const Variable& variable) {
  const double atEnds = std::min(variable.costAt(variable.lower), variable.costAt(variable.upper));
  return variable.lower < 0 && variable.upper > 0 ? std::min(atEnds, 0.0) : atEnds;
}

// The least value whose cost is at most `room`. It is past the upper end if there is none.
double leastAffordable(const Variable& variable, double room) {
  if (variable.costAt(variable.lower) <= room) return variable.lower;
  // The cost starts above `room` and has to fall to it. It is 0 at 0, so a room of 0 or more is reached by then.
  const bool reachedBelowZero = variable.upper <= 0 || (variable.lower < 0 && room >= 0);
  const double slope = reachedBelowZero ? variable.slopeBelow : variable.slopeAbove;
  return slope < 0 ? std::max(variable.lower, room / slope) : INFINITY;
}

double mostAffordable(const Variable& variable, double room) {
  const Variable mirrored{-variable.upper, -variable.lower, -variable.slopeAbove, -variable.slopeBelow};
  return -leastAffordable(mirrored, room);
}

}  // namespace

Simplex::Simplex(std::shared_ptr<const Program> given)
    : program(std::move(given)),
      tableau(program->definitions),
      fields(program->variables.size(), fieldCount),
      slots(program->variables.size()) {
  std::iota(slots.begin(), slots.end(), 0);
  variables = slots;
  for (const int slot : slots) {
    const Variable& variable = program->variables[slot];
    field(lower)[slot] = variable.lower;
    field(upper)[slot] = variable.upper;
    field(span)[slot] = variable.upper - variable.lower;
    field(slopeBelow)[slot] = variable.slopeBelow;
    field(slopeAbove)[slot] = variable.slopeAbove;
    field(tolerance)[slot] = feasibility * program->magnitudes[slot];
    if (slot >= width()) placeRow(slot, variable.upper > -variable.lower);
  }
  for (int row = 0; row < tableau.count(); ++row) {
    kernels->addScaled(field(multiplier), tableau[row], -field(multiplier)[width() + row], width());
  }
}

// Whether the cost's convex envelope has two pieces.
bool Simplex::hasKink(int slot) const {
  return field(slopeBelow)[slot] < field(slopeAbove)[slot] && field(lower)[slot] < 0 && field(upper)[slot] > 0;
}

double Simplex::slopeOfPiece(int slot, bool above) const {
  const double left = field(slopeBelow)[slot];
  const double right = field(slopeAbove)[slot];
  if (field(upper)[slot] <= 0) return left;
  if (field(lower)[slot] >= 0) return right;
  if (left <= right) return above ? right : left;
  return left + (right - left) * (field(upper)[slot] / field(span)[slot]);
}

void Simplex::placeColumn(int column, double at) {
  field(value)[column] = at;
  field(floor)[column] = at > field(lower)[column] ? slopeOfPiece(column, at > 0) : -INFINITY;
  field(ceiling)[column] = at < field(upper)[column] ? slopeOfPiece(column, at >= 0) : INFINITY;
}

void Simplex::placeRow(int slot, bool above) {
  const bool kink = hasKink(slot);
  field(multiplier)[slot] = slopeOfPiece(slot, above);
  field(floor)[slot] = kink && above ? 0 : field(lower)[slot];
  field(ceiling)[slot] = kink && !above ? 0 : field(upper)[slot];
}

// Keeps the sum of multiplier * variable identically 0 when a row's multiplier has grown by `step`.
void Simplex::shiftMultiplier(int slot, double step) {
  kernels->addScaled(field(multiplier), tableau[slot - width()], -step, width());
}

void Simplex::restrict(int variable, Range range) {
  const int slot = slots[variable];
  field(lower)[slot] = std::max(field(lower)[slot], range.lower);
  field(upper)[slot] = std::min(field(upper)[slot], range.upper);
  field(span)[slot] = field(upper)[slot] - field(lower)[slot];
  empty = empty || field(span)[slot] < 0;
  changed = true;
  if (slot < width()) return;
  const double before = field(multiplier)[slot];
  placeRow(slot, field(floor)[slot] >= 0);
  shiftMultiplier(slot, field(multiplier)[slot] - before);
}

// Puts each column at the corner that its multiplier makes cheapest. Every range is finite, so there is one.
void Simplex::refresh() {
  for (int column = 0; column < width(); ++column) {
    const double current = field(multiplier)[column];
    const double at = field(value)[column];
    const bool kink = hasKink(column);
    const double left = slopeOfPiece(column, false);
    const double right = kink ? field(slopeAbove)[column] : left;
    const bool atLower = current < left || (current == left && at <= field(lower)[column]);
    const bool atUpper = current > right || !kink || (current == right && at >= field(upper)[column]);
    placeColumn(column, atLower ? field(lower)[column] : atUpper ? field(upper)[column] : 0);
  }
  kernels->multiply(tableau, field(value), field(value) + width());
  dualObjective = program->constant + kernels->leastCosts(costs(), field(multiplier), fields.width());
  iterations = 0;
  changed = false;
}

// The row that is farthest from its piece, relative to how far the columns can move it; or -1.
int Simplex::chooseRow() const {
  int best = -1;
  double bestScore = -1;
  for (int slot = width(); slot < width() + tableau.count(); ++slot) {
    const double excess = std::max(field(floor)[slot] - field(value)[slot], field(value)[slot] - field(ceiling)[slot]);
    if (excess <= field(tolerance)[slot]) continue;
    const double score = excess * excess / kernels->squaredLength(tableau[slot - width()], field(span), width());
    if (best >= 0 && !(score > bestScore)) continue;
    best = slot;
    bestScore = score;
  }
  return best;
}

// Moves the row's multiplier as far as the objective rises. Returns false if it rises without end.
bool Simplex::iterate(int slot) {
  const bool rising = field(value)[slot] > field(ceiling)[slot];
  const double direction = rising ? 1 : -1;
  const double target = rising ? field(ceiling)[slot] : field(floor)[slot];
  const bool atKink = hasKink(slot) && target == 0;
  const double ownStep = atKink ? field(slopeAbove)[slot] - field(slopeBelow)[slot] : endlessStep;
  double rate = direction * (field(value)[slot] - target);
  double step = 0;
  for (Ray ray(*this, variables[slot], direction);;) {
    const Ray::Breakpoint point = ray.next();
    if (std::min(ownStep, point.step) >= endlessStep) {
      // Far enough that the proof has room for its allowance.
      step += (std::fabs(cutoff - dualObjective) + program->costMagnitude + negligible) / rate;
      field(multiplier)[slot] += direction * step;
      shiftMultiplier(slot, direction * step);
      return false;
    }
    const double reached = std::min(point.step, ownStep);
    dualObjective += rate * (reached - step);
    step = reached;
    if (point.step >= ownStep) {
      placeRow(slot, rising);
      shiftMultiplier(slot, direction * step);
      kernels->multiply(tableau, field(value), field(value) + width());
      return true;
    }
    rate -= point.move;
    if (rate > field(tolerance)[slot] / 2) {
      placeColumn(point.column, point.to);
      continue;
    }
    const bool above = point.from + point.to > 0;
    const double gap = field(multiplier)[point.column] - slopeOfPiece(point.column, above);
    const double exactStep = gap / tableau[slot - width()][point.column];
    field(multiplier)[slot] += exactStep;
    shiftMultiplier(slot, exactStep);
    exchange(slot, point.column, above, target);
    return true;
  }
}

void Simplex::exchange(int slot, int column, bool enteringAbove, double leavingAt) {
  for (int which = 0; which < fieldCount; ++which) std::swap(fields[which][slot], fields[which][column]);
  std::swap(variables[slot], variables[column]);
  slots[variables[slot]] = slot;
  slots[variables[column]] = column;
  placeRow(slot, enteringAbove);
  placeColumn(column, leavingAt);
  // The pivot row, solved for the entering variable, replaces that variable in every row.
  double* row = tableau[slot - width()];
  double* change = scratch(changeScratch, width());
  const double inverse = 1 / row[column];
  std::fill_n(change, width(), 0);
  kernels->addScaled(change, row, -inverse, width());
  change[column] = -1;
  std::fill_n(row, width(), 0);
  row[column] = 1;
  kernels->pivot(tableau, {column, change, inverse}, field(value), field(value) + width());
}

// For any multipliers y, objective = constant + sum (cost(v) - y v) + sum y v. The first sum is at least the sum of
// its terms' minima. The second is a linear function of the independent variables, and nearly 0.
double Simplex::provenBound(const double* multipliers) const {
  const int count = fields.width();
  double* ordered = scratch(orderedScratch, count);
  std::fill(ordered + slots.size(), ordered + count, 0);
  for (size_t slot = 0; slot < slots.size(); ++slot) ordered[variables[slot]] = multipliers[slot];
  const double size = kernels->magnitude(ordered, program->magnitudes.data(), count) + program->costMagnitude;
  kernels->addRows(ordered, ordered + width(), program->definitions, tableau.count(), width());
  const double residual = kernels->magnitude(ordered, program->magnitudes.data(), width());
  const double allowance = residual + program->rounding * (2 * size + residual + std::fabs(program->constant));
  const double bound = program->constant + kernels->leastCosts(costs(), multipliers, count) - allowance - negligible;
  return std::isfinite(bound) ? bound : -INFINITY;
}

Range Simplex::provenRange(int variable, double step) const {
  const int slot = slots[variable];
  double* trial = scratch(trialScratch, fields.width());
  std::copy_n(field(multiplier), fields.width(), trial);
  if (slot >= width()) {
    trial[slot] += step;
    kernels->addScaled(trial, tableau[slot - width()], -step, width());
  }
  // The variable's own term of the dual objective: its cost, less its multiplier times its value.
  const Variable term{field(lower)[slot], field(upper)[slot], field(slopeBelow)[slot] - trial[slot],
                      field(slopeAbove)[slot] - trial[slot]};
  // objective >= bound - the term's least + the term, so the term must fit in `room`. The bound's allowance covers
  // this.
  const double room = cutoff - (provenBound(trial) - leastCost(term));
  if (!std::isfinite(room)) return {term.lower, term.upper};
  return {leastAffordable(term, room), mostAffordable(term, room)};
}

Simplex::Status Simplex::solve(Work& work, Work limit) {
  if (empty) return Status::closed;
  if (changed) refresh();
  for (;; ++iterations) {
    work += cells() + iterationOverhead;
    if (dualObjective > cutoff && provenBound(field(multiplier)) > cutoff) return Status::closed;
    const int slot = chooseRow();
    if (slot < 0) return Status::optimal;
    if (iterations > iterationsPerVariable * fields.width()) return Status::stalled;
    if (!iterate(slot)) {
      empty = provenBound(field(multiplier)) > cutoff;
      return empty ? Status::closed : Status::stalled;
    }
    if (work >= limit) return Status::paused;
  }
}

}  // namespace textcert::boxes
