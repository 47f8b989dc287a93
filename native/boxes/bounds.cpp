#include "boxes/bounds.hpp"

#include "boxes/bounds/propagation.hpp"

namespace textcert::boxes {
namespace {

constexpr int mostIterations = 1000;
constexpr size_t mostRows = 1 << 16;
constexpr size_t mostRowWeights = 1 << 26;

struct BatchLimits {
  size_t boxes;
  // Under 8 GB, so that an int indexes any array.
  size_t bytes;
};
// The CPU's batches stay in cache; a GPU's fill the chip.
constexpr BatchLimits cpuBatch{144, 1 << 23};
constexpr BatchLimits deviceBatch{1 << 14, size_t{15} << 28};

std::vector<FloatLayer> floatLayers(const Network& network, const Layer& last, const Executor& executor) {
  std::vector<FloatLayer> layers;
  for (const Layer& layer : network.layers) {
    layers.emplace_back(executor.memory(), &layer == &network.layers.back() ? last : layer, network);
  }
  return layers;
}

const Operation rowBounds("rowBounds", [](Core& core, const Record& arguments) {
  const auto network = core.find<Network>(arguments, "network");
  const auto& rows = arguments.array<double>("rows");
  const size_t count = rows.size() / network->outputs();
  require(count > 0 && count * network->outputs() == rows.size(), "each row must have a number for each output");
  require(count <= mostRows && count <= mostRowWeights / network->layers.back().inputs, "there are too many rows");
  return core.keep(std::make_shared<RowBounds>(*network, rows, cuda::deviceFrom(arguments)));
});

const Operation over("rowBounds.over", [](Core& core, const Record& arguments) {
  const auto bounds = core.find<RowBounds>(arguments, "handle");
  const auto& lower = arguments.array<float>("lower");
  const auto& upper = arguments.array<float>("upper", lower.size());
  require(lower.size() % bounds->inputs() == 0, "each box must have a side for each input");
  const Effort effort{arguments.flag("linear") ? Method::linear : Method::intervals,
                      arguments.integer("iterations", 0, mostIterations)};
  return Record().set("bounds", bounds->over(lower, upper, effort));
});

}  // namespace

RowBounds::RowBounds(const Network& network, const std::vector<double>& rows, cuda::Device* device)
    : device(device), layers(floatLayers(network, combined(network.layers.back(), rows), {device})) {}

std::vector<float> RowBounds::over(std::span<const float> lower, std::span<const float> upper, Effort effort) const {
  const size_t width = inputs();
  const BatchLimits limits = device ? deviceBatch : cpuBatch;
  const size_t fitting = limits.bytes / Propagation::bytesPerBox(layers, effort);
  size_t batch = std::max<size_t>(1, std::min({lower.size() / width, limits.boxes, fitting}));
  Propagation propagation =
      cuda::shrinkToFit(batch, [&](size_t boxes) { return Propagation({device}, layers, effort, boxes); });
  std::vector<float> bounds;
  for (size_t start = 0; start < lower.size(); start += batch * width) {
    const size_t count = std::min(batch * width, lower.size() - start);
    propagation.run(lower.subspan(start, count), upper.subspan(start, count));
    const std::vector<float> part = propagation.lowerBounds(layers.size() - 1);
    bounds.insert(bounds.end(), part.begin(), part.end());
  }
  return bounds;
}

std::vector<Ranges> neuronRanges(const Network& network, const double* lower, const double* upper, Method method,
                                 int iterations) {
  const Executor cpu{nullptr};
  // The outputs are not asked for, so a single row of zeros stands in for them.
  const auto layers =
      floatLayers(network, combined(network.layers.back(), std::vector<double>(network.outputs())), cpu);
  Propagation propagation(cpu, layers, {method, iterations}, 1);
  const int inputs = network.inputs();
  propagation.run(std::vector<float>(lower, lower + inputs), std::vector<float>(upper, upper + inputs));
  std::vector<Ranges> ranges;
  for (size_t layer = 0; layer + 1 < layers.size(); ++layer) {
    const std::vector<float> least = propagation.lowerBounds(layer);
    const std::vector<float> most = propagation.upperBounds(layer);
    ranges.push_back({{least.begin(), least.end()}, {most.begin(), most.end()}});
  }
  return ranges;
}

}  // namespace textcert::boxes
