// Rows of doubles, padded with zeros to whole vectors, and the vector kernels that branch and bound runs on them.
#pragma once

#include "kernels/instruction_set.hpp"

namespace textcert::boxes {

using Row = AlignedVector<double>;

constexpr int paddedWidth(int count) {
  constexpr int widestDoubles = widestLanes / 2;
  return (count + widestDoubles - 1) / widestDoubles * widestDoubles;
}

class Rows {
 public:
  explicit Rows(int columns = 0, int count = 0)
      : rowWidth(paddedWidth(columns)), rowCount(count), cells(static_cast<size_t>(rowWidth) * count) {}

  int width() const { return rowWidth; }
  int count() const { return rowCount; }
  size_t size() const { return cells.size(); }
  double* operator[](size_t row) { return cells.data() + row * rowWidth; }
  const double* operator[](size_t row) const { return cells.data() + row * rowWidth; }

  void reserve(size_t count) { cells.reserve(count * rowWidth); }
  // Returns the new row, which is all zeros.
  double* append() {
    cells.resize(cells.size() + rowWidth);
    return (*this)[rowCount++];
  }
  void removeLast() {
    cells.resize(cells.size() - rowWidth);
    --rowCount;
  }

 private:
  int rowWidth;
  int rowCount;
  Row cells;
};

// Costs with one kink, at 0, each over a range.
struct CostsView {
  const double* lower;
  const double* upper;
  const double* slopeBelow;
  const double* slopeAbove;
};

// Multipliers, and the intervals in which they leave their variables where they are.
struct MultipliersView {
  const double* multipliers;
  const double* floor;
  const double* ceiling;
};

// Adds row[column] * change to a row. That must cancel row[column], which becomes `scale` times what it was.
struct Substitution {
  int column;
  const double* change;
  double scale;
};

// A step at or past this is no breakpoint.
constexpr double endlessStep = 0x1p1000;
// A breakpoint carries its column in these low bits, so that the least one says where it is.
constexpr int columnBits = 17;

// Every width is a padded one.
struct RowKernels {
  // target += factor * source
  void (*addScaled)(double* target, const double* source, double factor, int width);
  // target += the sum of factors[i] * rows[i], over the first `count` rows
  void (*addRows)(double* target, const double* factors, const Rows& rows, int count, int width);
  // The sum of |row[i]| * magnitudes[i]
  double (*magnitude)(const double* row, const double* magnitudes, int width);
  // products[i] = rows[i] . point
  void (*multiply)(const Rows& rows, const double* point, double* products);
  // Applies the substitution to every row, then as `multiply`.
  void (*pivot)(Rows& rows, const Substitution& substitution, const double* point, double* products);
  // The sum of (row[i] * scales[i])^2
  double (*squaredLength)(const double* row, const double* scales, int width);
  // The sum over i of the least of cost[i](v) - multipliers[i] * v in its range.
  double (*leastCosts)(const CostsView& costs, const double* multipliers, int width);
  // The least step at which each multiplier, moving by -step * direction * row, leaves its interval.
  void (*breakpoints)(const double* row, double direction, const MultipliersView& columns, double* steps, int width);
  double (*least)(const double* values, int width);
};

const RowKernels& rowKernels();

}  // namespace textcert::boxes
