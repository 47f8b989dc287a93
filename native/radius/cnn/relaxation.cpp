#include "radius/cnn/relaxation.hpp"

#include "boxes/rounding.hpp"
#include "radius/cnn/tune.hpp"

#define TEXTCERT_KERNELS "radius/cnn/relaxation.inl"
#include "kernels/each_instruction_set.hpp"

namespace textcert::cnn {
namespace {

// The threshold for a row that is not a window. No change reaches it.
constexpr float unreachable = 1e18f;

void gather(const float* from, const int32_t* columns, int count, float* to) {
  for (int index = 0; index < count; ++index) to[index] = from[columns[index]];
}

}  // namespace

RivalRelaxation::RivalRelaxation(const Tables& tables, int rival) : tables(tables), offset(tables.rivalOffsets[rival]) {
  filters.mapRows = tables.mapRows;
  sortFilters(rival);
  gatherChanges();
  windows.resize(filters.layout.groups.size());
  meanMap.resize(static_cast<size_t>(filters.mapRows) * filters.supportingColumns);
  winShares.resize(static_cast<size_t>(tables.space.slots()) * filters.opposingStamp());
}

void RivalRelaxation::sortFilters(int rival) {
  for (const float sign : {1.0f, -1.0f}) {
    for (const Group& source : tables.layout.groups) {
      const float* weights =
          &tables.rivalWeights[static_cast<size_t>(rival) * tables.layout.columns + source.firstColumn];
      for (int filter = 0; filter < source.filters; ++filter) {
        if (sign * weights[filter] <= 0) continue;
        sourceColumns.push_back(filter);
        filters.weights.push_back(sign * weights[filter]);
      }
      Group group = source;
      group.filters = static_cast<int>(sourceColumns.size()) - filters.layout.columns;
      if (group.filters == 0) continue;
      filters.layout.add(group);
      sourceGroups.push_back(&source);
      sourceColumns.resize(filters.layout.columns);
      filters.weights.resize(filters.layout.columns);
    }
    if (sign < 0) break;
    filters.supportingGroups = static_cast<int>(filters.layout.groups.size());
    filters.supportingColumns = filters.layout.columns;
    filters.supportingStamp = filters.layout.stampSize;
  }
}

void RivalRelaxation::gatherChanges() {
  const size_t size = filters.layout.stampSize;
  changes.resize((tables.space.swaps() + 1) * size);
  AlignedVector<float> magnitudes(filters.layout.columns);
  int simpleSwaps = 0;
  impacts.resize(tables.space.swaps());
  for (int swap = 0; swap < tables.space.swaps(); ++swap) {
    if (!tables.isSimple(swap)) continue;
    ++simpleSwaps;
    for (size_t index = 0; index < sourceGroups.size(); ++index) {
      const Group& group = filters.layout.groups[index];
      const Group& source = *sourceGroups[index];
      for (int row = 0; row < group.width; ++row) {
        float* to = &changes[(swap + 1) * size + group.stampOffset + row * group.columns];
        gather(tables.change(swap) + source.stampOffset + row * source.columns, &sourceColumns[group.firstColumn],
               group.filters, to);
        for (int filter = 0; filter < group.filters; ++filter)
          magnitudes[group.firstColumn + filter] += std::abs(to[filter]);
        for (int filter = 0; filter < group.filters; filter += 4)
          impacts[swap] += std::abs(to[filter]) * filters.weights[group.firstColumn + filter];
      }
    }
  }
  for (size_t index = 0; index < sourceGroups.size(); ++index) {
    const Group& group = filters.layout.groups[index];
    for (int column = group.firstColumn; column < group.firstColumn + group.columns; ++column) {
      const float valueBound = tables.valueBounds[sourceGroups[index]->firstColumn + sourceColumns[column]];
      const float mean = magnitudes[column] / static_cast<float>(group.width * std::max(1, simpleSwaps));
      filters.scales.push_back(std::max({mean, 1e-4f * valueBound, 1e-15f}));
    }
  }
}

void RivalRelaxation::start(const Tokens& input, RelaxedText& text) const {
  AlignedVector<float> sourceMap;
  tables.fillMap(input, sourceMap);
  text.tokens = static_cast<int>(input.size());
  text.map.assign(static_cast<size_t>(filters.mapRows) * filters.layout.columns, 0);
  text.floors.assign(filters.layout.columns, 0);
  for (size_t index = 0; index < sourceGroups.size(); ++index) {
    const Group& group = filters.layout.groups[index];
    const Group& source = *sourceGroups[index];
    const int32_t* columns = &sourceColumns[group.firstColumn];
    gather(&tables.floors[source.firstColumn], columns, group.filters, &text.floors[group.firstColumn]);
    for (int row = group.skippedBefore; row < group.endRow(text.tokens); ++row) {
      gather(&sourceMap[source.mapOffset(filters.mapRows, row)], columns, group.filters,
             &text.map[group.mapOffset(filters.mapRows, row)]);
    }
  }
  text.multipliers.assign(meanMap.size(), 0);
  text.thresholds.assign(winShares.size(), 0);
  text.columnDuals.assign(filters.layout.columns, 0);
}

void RivalRelaxation::makeSwap(RelaxedText& text, int swap, int position) const {
  TEXTCERT_KERNEL(addChange)(filters, change(swap), position, text.map.data());
}

void RivalRelaxation::open(RelaxedText& text, std::span<const OpenSlot> slots, bool resetsDuals) {
  std::vector<int> closedRows;
  for (int index = 0; index < static_cast<int>(windows.size()); ++index) {
    const Group& group = filters.layout.groups[index];
    const bool opposes = index >= filters.supportingGroups;
    OpenWindows& open = windows[index];
    open.rows.clear();
    open.thresholds.clear();
    open.ends.clear();
    closedRows.clear();
    auto first = slots.begin();
    for (int row = 0; row < text.tokens + group.width - 1; ++row) {
      const bool isWindow = row >= group.skippedBefore && row < group.endRow(text.tokens);
      while (first != slots.end() && first->position + group.width <= row) ++first;
      auto at = first;
      for (; opposes && at != slots.end() && at->position <= row; ++at) {
        const int cell = at->slot * filters.opposingStamp() + group.stampOffset - filters.supportingStamp +
                         (row - at->position) * group.columns;
        if (isWindow) open.thresholds.push_back(cell);
        if (!isWindow && resetsDuals) std::fill_n(&text.thresholds[cell], group.columns, unreachable);
      }
      if (!isWindow) continue;
      const bool isOpen = first != slots.end() && first->position <= row;
      (isOpen ? open.rows : closedRows).push_back(row);
      if (isOpen) open.ends.push_back(static_cast<int>(open.thresholds.size()));
    }
    TEXTCERT_KERNEL(closeWindows)(filters, index, closedRows, text);
    if (resetsDuals) {
      float* duals = &text.columnDuals[group.firstColumn];
      std::copy_n(opposes ? &text.floors[group.firstColumn] : &filters.weights[group.firstColumn], group.columns,
                  duals);
      for (const int row : open.rows) {
        const size_t cell = group.mapOffset(filters.mapRows, row);
        if (!opposes) std::copy_n(duals, group.columns, &text.multipliers[cell]);
        for (int column = 0; opposes && column < group.columns; ++column)
          duals[column] = std::max(duals[column], text.map[cell + column]);
      }
      if (!opposes) TEXTCERT_KERNEL(reweigh)(filters, index, open, text.map.data(), tune.firstRate, text);
    }
    if (opposes) TEXTCERT_KERNEL(fitThresholds)(filters, index, open, text);
  }
}

double RivalRelaxation::base(const RelaxedText& text) const {
  return offset + TEXTCERT_KERNEL(supportedMargin)(filters, windows, text) -
         TEXTCERT_KERNEL(opposedMargin)(filters, windows, text);
}

void RivalRelaxation::harms(const RelaxedText& text, OpenSlot at, std::span<const int32_t> swaps, float* harms) const {
  const float roundsUp = 1 + boxes::relativeError<float>(filters.layout.columns / 2 + 32);
  const auto harmOf = TEXTCERT_KERNEL(harmOf);
  for (const int swap : swaps) *harms++ = harmOf(filters, text, change(swap), at, roundsUp);
}

void RivalRelaxation::improve(RelaxedText& text, std::span<const Play> plays, float pace) {
  std::copy_n(text.map.begin(), meanMap.size(), meanMap.begin());
  AlignedVector<float> sharpness(filters.scales.size());
  for (size_t column = 0; column < sharpness.size(); ++column)
    sharpness[column] = 1 / (tune.softness * pace * filters.scales[column]);
  const auto addPlay = TEXTCERT_KERNEL(addPlay);
  for (const Play& play : plays)
    addPlay(filters, text, change(play.swap), play, sharpness.data(), meanMap.data(), winShares.data());
  for (int index = 0; index < static_cast<int>(windows.size()); ++index) {
    if (index < filters.supportingGroups) {
      TEXTCERT_KERNEL(reweigh)(filters, index, windows[index], meanMap.data(), tune.multiplierRate * pace, text);
    } else {
      TEXTCERT_KERNEL(followWins)(filters, index, windows[index], pace, winShares.data(), text);
      TEXTCERT_KERNEL(fitThresholds)(filters, index, windows[index], text);
    }
  }
}

}  // namespace textcert::cnn
