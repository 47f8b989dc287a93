#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace textcert {

// The indices of `values`, which hold no NaN, from the least to the greatest. Ties keep their order on every platform.
inline std::vector<int32_t> ascendingOrder(std::span<const float> values) {
  std::vector<int32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return values[a] < values[b]; });
  return order;
}

}  // namespace textcert
