#include "radius/cnn/pooling.inl"

// Raises `magnitudes` to the stamp's, and then turns the stamp into a change from `replaced`, if there is one.
void finishStamp(int size, float* stamp, const float* replaced, float* magnitudes) {
  for (int cell = 0; cell < size; cell += lanes) {
    const Floats value = load(stamp + cell);
    store(magnitudes + cell, maximum(load(magnitudes + cell), absolute(value)));
    if (replaced != nullptr) store(stamp + cell, value - load(replaced + cell));
  }
}

void sumStamps(const cnn::Layout& layout, std::span<const float* const> stamps, const float* bias, int rows,
               float* map) {
  for (const cnn::Group& group : layout.groups) {
    float* groupMap = map + group.mapOffset(rows);
    for (size_t row = 0; row < stamps.size() + group.width - 1; ++row) {
      std::copy_n(bias + group.firstColumn, group.columns, groupMap + row * group.columns);
    }
    for (size_t position = 0; position < stamps.size(); ++position) {
      for (int column = 0; column < group.columns; column += lanes) {
        addStamp(group, stamps[position] + group.stampOffset + column, static_cast<int>(position), groupMap + column);
      }
    }
  }
}
