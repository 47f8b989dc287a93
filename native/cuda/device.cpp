#include "cuda/device.hpp"

#include <map>

#include "core/core.hpp"

namespace textcert::cuda {

// Defined in gpu.cu.
Device& openGpu();

namespace {

#if defined(TEXTCERT_CUDA)
constexpr bool builtWithCuda = true;
#else
constexpr bool builtWithCuda = false;
#endif

std::map<std::string, SelfTest::Function>& selfTests() {
  static std::map<std::string, SelfTest::Function> byName;
  return byName;
}

// Why the device cannot be used. Empty if it opens and passes every self-test.
std::string failureOf(Device& (*open)()) {
  try {
    for (const auto& [name, passes] : selfTests()) {
      if (!passes(open())) return open().info().name + " disagreed with the CPU in the self-test of " + name;
    }
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

const Operation built("cuda.built", [](Core&, const Record&) { return Record().setNumber("built", builtWithCuda); });

// Returns what passed the self-tests, or throws the reason why nothing did.
const Operation open("cuda.open", [](Core&, const Record& arguments) {
  Device* device = deviceFrom(arguments);
  require(device != nullptr, "core argument 'device' is missing");
  const std::string failure = device->info().emulated ? failureOf(emulatedDevice) : "";
  if (!failure.empty()) throw DeviceError(failure);
  return Record().set("name", device->info().name).setNumber("selfTests", static_cast<double>(selfTests().size()));
});

}  // namespace

SelfTest::SelfTest(const char* name, Function passes) {
  selfTests().emplace(name, passes);
}

Device& gpu() {
#if defined(TEXTCERT_CUDA)
  // The self-tests name their device as any caller does, and so come back here.
  thread_local bool isTesting = false;
  if (isTesting) return openGpu();
  static const std::string failure = [] {
    isTesting = true;
    const std::string reason = failureOf(openGpu);
    isTesting = false;
    return reason;
  }();
  if (!failure.empty()) throw DeviceError(failure);
  return openGpu();
#else
  throw DeviceError("this build has no CUDA support");
#endif
}

Device* deviceFrom(const Record& arguments) {
  if (!arguments.has("device")) return nullptr;
  const std::string& name = arguments.text("device");
  require(name == "gpu" || name == "emulated", "core argument 'device' must be gpu or emulated");
  return name == "gpu" ? &gpu() : &emulatedDevice();
}

}  // namespace textcert::cuda
