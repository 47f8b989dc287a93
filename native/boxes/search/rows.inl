using boxes::Rows;
typedef int64_t Longs __attribute__((vector_size(TEXTCERT_VECTOR_BYTES)));

// Rows are walked in blocks of this many vectors, which stay in registers.
constexpr int blockVectors = 4;
constexpr int blockWidth = blockVectors * doubleLanes;

void addScaled(double* target, const double* source, double factor, int width) {
  for (int index = 0; index < width; index += doubleLanes) {
    store(target + index, multiplyAdd(broadcast(factor), load(source + index), load(target + index)));
  }
}

template <int vectors>
TEXTCERT_PRIMITIVE void addBlock(double* target, const double* factors, const Rows& rows, int count, int column) {
  Doubles sums[vectors];
  for (int part = 0; part < vectors; ++part) sums[part] = load(target + column + part * doubleLanes);
  const double* row = rows[0] + column;
  for (int index = 0; index < count; ++index, row += rows.width()) {
    const Doubles factor = broadcast(factors[index]);
    for (int part = 0; part < vectors; ++part)
      sums[part] = multiplyAdd(factor, load(row + part * doubleLanes), sums[part]);
  }
  for (int part = 0; part < vectors; ++part) store(target + column + part * doubleLanes, sums[part]);
}

void addRows(double* target, const double* factors, const Rows& rows, int count, int width) {
  if (count == 0) return;
  int column = 0;
  for (; column + blockWidth <= width; column += blockWidth)
    addBlock<blockVectors>(target, factors, rows, count, column);
  const int left = (width - column) / doubleLanes;
  if (left == 3) addBlock<3>(target, factors, rows, count, column);
  if (left == 2) addBlock<2>(target, factors, rows, count, column);
  if (left == 1) addBlock<1>(target, factors, rows, count, column);
}

double magnitude(const double* row, const double* magnitudes, int width) {
  Doubles total{};
  for (int index = 0; index < width; index += doubleLanes) {
    total = multiplyAdd(absolute(load(row + index)), load(magnitudes + index), total);
  }
  return sum(total);
}

// A width that is known at compile time unrolls the inner loop.
template <bool pivoting, int fixedWidth>
void sweepRows(Rows& rows, const boxes::Elimination& elimination, const double* __restrict point,
               double* __restrict products) {
  const int width = fixedWidth > 0 ? fixedWidth : rows.width();
  const auto [column, change, scale] = elimination;
  double* __restrict row = rows[0];
  for (int index = 0, count = rows.count(); index < count; ++index, row += width) {
    const double factor = row[column];
    Doubles total{};
#pragma GCC unroll 4
    for (int cell = 0; cell < width; cell += doubleLanes) {
      Doubles cells = load(row + cell);
      if constexpr (pivoting) {
        cells = multiplyAdd(broadcast(factor), load(change + cell), cells);
        store(row + cell, cells);
      }
      total = multiplyAdd(cells, load(point + cell), total);
    }
    if constexpr (pivoting) row[column] = factor * scale;
    products[index] = pivoting ? sum(total) + factor * scale * point[column] : sum(total);
  }
}

template <bool pivoting>
void sweep(Rows& rows, const boxes::Elimination& elimination, const double* point, double* products) {
  constexpr int unit = boxes::paddedWidth(1);
  const auto run = rows.width() == unit       ? sweepRows<pivoting, unit>
                   : rows.width() == 2 * unit ? sweepRows<pivoting, 2 * unit>
                   : rows.width() == 3 * unit ? sweepRows<pivoting, 3 * unit>
                   : rows.width() == 4 * unit ? sweepRows<pivoting, 4 * unit>
                                              : sweepRows<pivoting, 0>;
  run(rows, elimination, point, products);
}

void multiply(const Rows& rows, const double* point, double* products) {
  sweep<false>(const_cast<Rows&>(rows), {}, point, products);
}

double squaredLength(const double* row, const double* scales, int width) {
  Doubles total{};
  for (int index = 0; index < width; index += doubleLanes) {
    const Doubles scaled = load(row + index) * load(scales + index);
    total = multiplyAdd(scaled, scaled, total);
  }
  return sum(total);
}

double leastCosts(const boxes::CostsView& costs, const double* multipliers, int width) {
  const Doubles zero{};
  Doubles total{};
  for (int index = 0; index < width; index += doubleLanes) {
    const Doubles lower = load(costs.lower + index);
    const Doubles upper = load(costs.upper + index);
    const Doubles below = load(costs.slopeBelow + index) - load(multipliers + index);
    const Doubles above = load(costs.slopeAbove + index) - load(multipliers + index);
    // A function that is linear on each side of 0 is least at an end or at 0.
    const Doubles atEnds = minimum(lower * (lower < zero ? below : above), upper * (upper < zero ? below : above));
    total += minimum(atEnds, maximum(lower, -upper) < zero ? zero : atEnds);
  }
  return sum(total);
}

void breakpoints(const double* row, double direction, const boxes::MultipliersView& columns, double* steps, int width) {
  Longs indices;
  for (int lane = 0; lane < doubleLanes; ++lane) indices[lane] = lane;
  for (int index = 0; index < width; index += doubleLanes, indices += doubleLanes) {
    const Doubles rate = load(row + index) * direction;
    const Doubles multiplier = load(columns.multipliers + index);
    const Doubles room =
        rate > 0.0 ? multiplier - load(columns.floor + index) : load(columns.ceiling + index) - multiplier;
    const Doubles quotient = minimum(broadcast(boxes::endlessStep), room / absolute(rate));
    const Doubles step =
        rate != 0.0 ? maximum(quotient, broadcast(1 / boxes::endlessStep)) : broadcast(boxes::endlessStep);
    // `taggedStep`, for each lane.
    store(steps + index, (loadAs<Longs>(&step) & ~boxes::columnMask) | indices);
  }
}

template <class Element, int bytes = TEXTCERT_VECTOR_BYTES, class Vector>
TEXTCERT_PRIMITIVE Element leastLane(Vector values) {
  if constexpr (bytes == 2 * sizeof(Element)) {
    return values[1] < values[0] ? values[1] : values[0];
  } else {
    typedef Element Half __attribute__((vector_size(bytes / 2)));
    Half halves[2];
    __builtin_memcpy(halves, &values, bytes);
    return leastLane<Element, bytes / 2>(halves[1] < halves[0] ? halves[1] : halves[0]);
  }
}

double least(const double* values, int width) {
  Doubles lowest = load(values);
  for (int index = doubleLanes; index < width; index += doubleLanes) lowest = minimum(lowest, load(values + index));
  return leastLane<double>(lowest);
}

constexpr boxes::RowKernels kernels{addScaled,     addRows,    magnitude,   multiply, sweep<true>,
                                    squaredLength, leastCosts, breakpoints, least};
