#include "radius/cnn/pooling.inl"

using cnn::Group;
using cnn::OpenWindows;
using cnn::RelaxedText;
using cnn::SortedFilters;

// The bound. Nothing here trusts the dual step, but for multipliers that are not negative and sum to the weight.
// Sums over supporting filters are covered by the tolerance (allowance.cpp); those over opposing ones round outwards.

double supportedMargin(const SortedFilters& filters, std::span<const OpenWindows> windows, const RelaxedText& text) {
  double margin = 0;
  for (int index = 0; index < filters.supportingGroups; ++index) {
    const Group group = filters.layout.groups[index];
    for (int column = 0; column < group.columns; column += lanes) {
      Floats total =
          load(&text.columnDuals[group.firstColumn + column]) * load(&text.floors[group.firstColumn + column]);
      for (const int row : windows[index].rows) {
        const size_t cell = group.mapOffset(filters.mapRows, row) + column;
        total = multiplyAdd(load(&text.multipliers[cell]), load(&text.map[cell]), total);
      }
      margin += sum(total);
    }
  }
  return margin;
}

double opposedMargin(const SortedFilters& filters, std::span<const OpenWindows> windows, const RelaxedText& text) {
  double margin = 0;
  for (size_t index = filters.supportingGroups; index < windows.size(); ++index) {
    const Group group = filters.layout.groups[index];
    const OpenWindows& open = windows[index];
    const Floats error = broadcast(boxes::relativeError<float>(2 * group.width + 16));
    for (int column = 0; column < group.columns; column += lanes) {
      const float* map = &text.map[group.mapOffset(filters.mapRows) + column];
      const float* thresholds = text.thresholds.data() + column;
      Floats level = load(&text.floors[group.firstColumn + column]);
      for (size_t window = 0, member = 0; window < open.rows.size(); ++window) {
        Floats total = load(map + static_cast<size_t>(open.rows[window]) * group.columns);
        Floats magnitude = absolute(total);
        for (const size_t end = open.ends[window]; member < end; ++member) {
          const Floats threshold = load(thresholds + open.thresholds[member]);
          total += threshold;
          magnitude += absolute(threshold);
        }
        level = maximum(level, multiplyAdd(error, magnitude, total));
      }
      margin += sum(load(&filters.weights[group.firstColumn + column]) * multiplyAdd(error, absolute(level), level));
    }
  }
  return margin;
}

TEXTCERT_PRIMITIVE Floats supportGained(const SortedFilters& filters, const RelaxedText& text, const float* change,
                                        int position) {
  // Two sums keep two multiply-adds in flight.
  Floats even{};
  Floats odd{};
  for (const Group& group : filters.supporting()) {
    const float* multipliers = &text.multipliers[group.mapOffset(filters.mapRows, position)];
    const float* stamp = change + group.stampOffset;
    const int size = group.stampSize();
    int cell = 0;
    for (; cell + 2 * lanes <= size; cell += 2 * lanes) {
      even = multiplyAdd(load(multipliers + cell), load(stamp + cell), even);
      odd = multiplyAdd(load(multipliers + cell + lanes), load(stamp + cell + lanes), odd);
    }
    if (cell < size) even = multiplyAdd(load(multipliers + cell), load(stamp + cell), even);
  }
  return even + odd;
}

// Calls `body` with the width as a constant where it is a usual one, so that loops over it unroll.
#define TEXTCERT_FOR_WIDTH(function, group, ...)          \
  ((group).width == 3   ? function<3>(group, __VA_ARGS__) \
   : (group).width == 4 ? function<4>(group, __VA_ARGS__) \
   : (group).width == 5 ? function<5>(group, __VA_ARGS__) \
                        : function<0>(group, __VA_ARGS__))

template <int knownWidth>
TEXTCERT_PRIMITIVE Floats excessOverThresholds(const Group& group, const float* stamp, const float* thresholds,
                                               const float* weights) {
  const int width = knownWidth > 0 ? knownWidth : group.width;
  Floats total{};
  for (int column = 0; column < group.columns; column += lanes) {
    Floats excess{};
    for (int row = 0, cell = column; row < width; ++row, cell += group.columns) {
      excess = maximum(excess, load(stamp + cell) - load(thresholds + cell));
    }
    total = multiplyAdd(load(weights + column), excess, total);
  }
  return total;
}

float harmOf(const SortedFilters& filters, const RelaxedText& text, const float* change, cnn::OpenSlot at,
             float roundsUp) {
  const float* thresholds = text.thresholds.data() + static_cast<size_t>(at.slot) * filters.opposingStamp();
  Floats opposed{};
  for (const Group& group : filters.opposing()) {
    opposed += TEXTCERT_FOR_WIDTH(excessOverThresholds, group, change + group.stampOffset,
                                  thresholds + (group.stampOffset - filters.supportingStamp),
                                  &filters.weights[group.firstColumn]);
  }
  // No term of `opposed` is negative, so its error is relative.
  return sum(opposed * roundsUp - supportGained(filters, text, change, at.position));
}

void addChange(const SortedFilters& filters, const float* change, int position, float* map) {
  for (const Group& group : filters.layout.groups) {
    for (int column = 0; column < group.columns; column += lanes) {
      addStamp(group, change + group.stampOffset + column, position, map + group.mapOffset(filters.mapRows) + column);
    }
  }
}

// A window that no open slot covers joins the floor, and so does its multiplier.
void closeWindows(const SortedFilters& filters, int index, std::span<const int> rows, RelaxedText& text) {
  const Group group = filters.layout.groups[index];
  float* floors = &text.floors[group.firstColumn];
  float* floorMultipliers = &text.columnDuals[group.firstColumn];
  for (const int row : rows) {
    const size_t offset = group.mapOffset(filters.mapRows, row);
    for (int column = 0; column < group.columns; column += lanes) {
      store(floors + column, maximum(load(floors + column), load(&text.map[offset + column])));
      if (index >= filters.supportingGroups) continue;
      store(floorMultipliers + column, load(floorMultipliers + column) + load(&text.multipliers[offset + column]));
      store(&text.multipliers[offset + column], Floats{});
    }
  }
}

// The dual step. It is a heuristic: a poor step gives a weak bound, never a wrong one.

// No share falls so low that it could not come back in a few steps.
TEXTCERT_PRIMITIVE Floats reweighed(Floats share, Floats fourthRoot, Floats leastShare) {
  const Floats root = minimum(maximum(Floats{}, fourthRoot), broadcast(1.0f));
  return maximum(leastShare, share * (root * root) * (root * root));
}

// Multiplies each multiplier by about exp(rate * (its window - the greatest window) / scale), and normalises.
void reweigh(const SortedFilters& filters, int index, const OpenWindows& open, const float* map, float rate,
             RelaxedText& text) {
  const Group group = filters.layout.groups[index];
  const size_t stride = group.columns;
  const Floats leastShare = broadcast(tune.leastShare);
  for (int column = 0; column < group.columns; column += lanes) {
    const float* values = map + group.mapOffset(filters.mapRows) + column;
    float* multipliers = &text.multipliers[group.mapOffset(filters.mapRows) + column];
    const Floats floor = load(&text.floors[group.firstColumn + column]);
    const Floats weight = load(&filters.weights[group.firstColumn + column]);
    Floats greatest = floor;
    for (const int row : open.rows) greatest = maximum(greatest, load(values + row * stride));
    const Floats slope = 0.25f * rate / load(&filters.scales[group.firstColumn + column]);
    const Floats toShare = 1 / maximum(weight, broadcast(1e-20f));
    const Floats offset = 1 - slope * greatest;
#define TEXTCERT_REWEIGHED(multiplier, value) \
  reweighed(multiplier* toShare, multiplyAdd(slope, value, offset), leastShare)
    const auto floorShare = TEXTCERT_REWEIGHED(load(&text.columnDuals[group.firstColumn + column]), floor);
    Floats total = floorShare;
    for (const int row : open.rows) {
      const Floats share = TEXTCERT_REWEIGHED(load(multipliers + row * stride), load(values + row * stride));
      store(multipliers + row * stride, share);
      total += share;
    }
#undef TEXTCERT_REWEIGHED
    const Floats toWeight = weight / total;
    store(&text.columnDuals[group.firstColumn + column], floorShare * toWeight);
    for (const int row : open.rows) store(multipliers + row * stride, load(multipliers + row * stride) * toWeight);
  }
}

// Adds the play's share to the window where its excess is greatest, softly, so that thresholds settle beside a kink.
template <int knownWidth>
TEXTCERT_PRIMITIVE void addWins(const Group& group, const float* stamp, const float* thresholds, const float* sharpness,
                                float share, float* wins) {
  const int width = knownWidth > 0 ? knownWidth : group.width;
  for (int column = 0; column < group.columns; column += lanes) {
    Floats excess[knownWidth > 0 ? knownWidth : cnn::widestFilter];
    Floats greatest{};
    for (int row = 0, cell = column; row < width; ++row, cell += group.columns) {
      excess[row] = load(stamp + cell) - load(thresholds + cell);
      greatest = maximum(greatest, excess[row]);
    }
    const Floats slope = load(sharpness + column);
    Floats total = maximum(Floats{}, 1 - slope * greatest);
    for (int row = 0; row < width; ++row) {
      excess[row] = maximum(Floats{}, multiplyAdd(slope, excess[row] - greatest, broadcast(1.0f)));
      total += excess[row];
    }
    const Floats part = share / total;
    for (int row = 0, cell = column; row < width; ++row, cell += group.columns) {
      store(wins + cell, multiplyAdd(part, excess[row], load(wins + cell)));
    }
  }
}

void addPlay(const SortedFilters& filters, const RelaxedText& text, const float* change, const cnn::Play& play,
             const float* sharpness, float* meanMap, float* wins) {
  const Floats share = broadcast(play.share);
  for (const Group& group : play.swap < 0 ? std::span<const Group>() : filters.supporting()) {
    float* windows = meanMap + group.mapOffset(filters.mapRows, play.at.position);
    const float* stamp = change + group.stampOffset;
    for (int cell = 0, size = group.stampSize(); cell < size; cell += lanes) {
      store(windows + cell, multiplyAdd(share, load(stamp + cell), load(windows + cell)));
    }
  }
  for (const Group group : filters.opposing()) {
    const size_t offset =
        static_cast<size_t>(play.at.slot) * filters.opposingStamp() + group.stampOffset - filters.supportingStamp;
    TEXTCERT_FOR_WIDTH(addWins, group, change + group.stampOffset, &text.thresholds[offset],
                       sharpness + group.firstColumn, play.share, wins + offset);
  }
}

// At the optimum a window's slots agree on how often it wins, and the windows' wins sum to 1 unless the floor takes
// some.
void followWins(const SortedFilters& filters, int index, const OpenWindows& open, float pace, float* wins,
                RelaxedText& text) {
  const Group group = filters.layout.groups[index];
  const Floats damping = broadcast(tune.damping);
  for (int column = 0; column < group.columns; column += lanes) {
    float* thresholds = text.thresholds.data() + column;
    const Floats step = pace * load(&filters.scales[group.firstColumn + column]);
    const Floats thresholdStep = step * tune.thresholdRate;
    Floats allWins{};
    for (size_t window = 0, first = 0; window < open.rows.size(); first = open.ends[window++]) {
      const std::span members(&open.thresholds[first], open.ends[window] - first);
      Floats mean{};
      for (const int member : members) mean += load(wins + column + member);
      mean *= 1.0f / static_cast<float>(members.size());
      allWins += mean;
      const Floats gain = thresholdStep / (mean + damping);
      for (const int member : members) {
        store(thresholds + member, multiplyAdd(gain, load(wins + column + member) - mean, load(thresholds + member)));
        store(wins + column + member, Floats{});
      }
    }
    float* level = &text.columnDuals[group.firstColumn + column];
    store(level, load(level) + step * tune.levelRate * (allWins - 1) / (allWins + 1));
  }
}

// Shifts each window's thresholds alike, so that they add up to the room between the window and the level.
void fitThresholds(const SortedFilters& filters, int index, const OpenWindows& open, RelaxedText& text) {
  const Group group = filters.layout.groups[index];
  for (int column = 0; column < group.columns; column += lanes) {
    const float* map = &text.map[group.mapOffset(filters.mapRows) + column];
    float* thresholds = text.thresholds.data() + column;
    float* aim = &text.columnDuals[group.firstColumn + column];
    const Floats level = maximum(load(aim), load(&text.floors[group.firstColumn + column]));
    store(aim, level);
    for (size_t window = 0, first = 0; window < open.rows.size(); first = open.ends[window++]) {
      const std::span members(&open.thresholds[first], open.ends[window] - first);
      Floats room = level - load(map + static_cast<size_t>(open.rows[window]) * group.columns);
      for (const int member : members) room -= load(thresholds + member);
      room *= 1.0f / static_cast<float>(members.size());
      for (const int member : members) store(thresholds + member, load(thresholds + member) + room);
    }
  }
}

#undef TEXTCERT_FOR_WIDTH
