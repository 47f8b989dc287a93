#include "cuda/device_choice.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "core/core.hpp"

namespace textcert::cuda {
namespace {

// Copies and launches take about this long, however little there is to do.
constexpr double smallestSeconds = 2e-3;
// Starting the driver and running the self-tests, once a process.
constexpr double startSeconds = 1;

// So many of a GPU's multiprocessors do more arithmetic than a fast core.
constexpr int multiprocessorsPerCore = 3;

std::atomic<int> tenants{0};

Device* usableGpu() {
  try {
    return &gpu();
  } catch (const DeviceError&) {
    return nullptr;
  }
}

const Operation choose("cuda.choose", [](Core&, const Record& arguments) {
  const double seconds = std::max(0.0, arguments.number("cpuSeconds"));
  return Record().setNumber("onGpu", DeviceChoice(arguments).forWork(seconds) != nullptr);
});

}  // namespace

GpuTenant::GpuTenant() {
  ++tenants;
}

GpuTenant::~GpuTenant() {
  --tenants;
}

DeviceChoice::DeviceChoice(const Record& arguments)
    : enumerates(arguments.has("enumerates") && arguments.flag("enumerates")),
      automatic(arguments.has("device") && arguments.text("device") == "auto"),
      device(automatic ? nullptr : deviceFrom(arguments)) {}

Device* DeviceChoice::forWork(double cpuSeconds) const {
  if (!automatic) return device;
  if (cpuSeconds < smallestSeconds) return nullptr;
  // The GPU starts once the work that it would have taken, over all threads, has cost as much as starting it.
  static std::atomic<int64_t> offered{0};
  constexpr double startUnits = startSeconds / smallestSeconds;
  if ((offered += static_cast<int64_t>(std::min(cpuSeconds / smallestSeconds, startUnits))) < startUnits)
    return nullptr;
  static Device* const started = usableGpu();
  // A thread gains only while its share of the GPU is worth more than its own core.
  return started != nullptr && tenants < started->info().multiprocessors / multiprocessorsPerCore ? started : nullptr;
}

}  // namespace textcert::cuda
