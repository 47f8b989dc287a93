// Checks the LSTM and CNN kernels against the CPU's scorers, and times them against one core.
// bench/peers/gpu_radius.py does the same timed work in PyTorch.
#include <atomic>
#include <thread>

#include "check.hpp"
#include "cuda/sample_problem.hpp"
#include "radius/enumerating_sweep.hpp"

using namespace textcert;
using namespace textcert::cuda;

namespace {

bool agrees(Device& device, const SampleNetwork& network, const SampleText& text, int level, Shard shard = {}) {
  const Comparison comparison = compareLevel(*sampleScorer(network, text, 0, enumeratingOn(device)), level, shard);
  return comparison.largestDifference < 2e-5f && comparison.wrongVerdicts == 0 && comparison.suspects > 0;
}

void checkNetwork(Device& device, const std::string& name, const SampleNetwork& network) {
  const bool regular = agrees(device, network, {20, 8, 6}, 1) && agrees(device, network, {20, 8, 6}, 2);
  check::expect(regular && agrees(device, network, {14, 9, 6, true}, 3, {1, 2}), name);
}

void checkShapes(Device& device) {
  for (const std::string pooling : {"final", "last", "mean", "max"}) {
    checkNetwork(device, "LSTM, both directions, " + pooling, sampleLstm(16, 75, {0, 1}, pooling.c_str(), 4));
    checkNetwork(device, "LSTM, reverse, " + pooling, sampleLstm(5, 7, {1}, pooling.c_str(), 2));
  }
  for (const int units : {1, 128, 384, 1024}) {
    const bool holds = agrees(device, sampleLstm(4, units, {0}, "mean", 19), {5, 3, 5, true}, 2);
    check::expect(holds, "LSTM, " + std::to_string(units) + " units");
  }
  // CNN
}

void checkThreads(Device& device) {
  const SampleNetwork network = sampleLstm(16, 40, {0, 1}, "max", 2);
  std::atomic<int> agreed = 0;
  std::vector<std::thread> threads;
  for (int index = 0; index < 4; ++index) {
    threads.emplace_back([&, index] { agreed += agrees(device, network, {12 + index, 8, 8}, 2); });
  }
  for (std::thread& thread : threads) thread.join();
  check::expect(agreed == 4, "four texts at once, each on a stream of its own");
}

// Candidates a second, the making of the sweep included.
template <class MakeSweep>
double rateOf(MakeSweep makeSweep) {
  int64_t work = 0;
  const double seconds = check::secondsFor([&] {
    const std::unique_ptr<Sweep> sweep = makeSweep();
    Candidates suspects;
    for (work = 0; !sweep->finished();) work += sweep->advance(suspects, INT32_MAX);
  });
  return static_cast<double>(work) / seconds;
}

void time(Device& device, const std::string& name, const SampleNetwork& network, const SampleText& text, int level) {
  constexpr float safeMargin = 100;
  const auto scorer = sampleScorer(network, text, safeMargin, enumeratingOn(device));
  const std::string what = name + " candidates, " + std::to_string(text.tokens) + " tokens, " +
                           std::to_string(text.slots) + " x " + std::to_string(text.swapsPerSlot) + " swaps, level " +
                           std::to_string(level);
  check::reportRate(what, "gpu", rateOf([&] { return scorer->sweep(level, {}, {}); }));
  // One shard of many is an even sample of the level.
  constexpr uint64_t cpuCandidates = 60000;
  const Shard sample{0, static_cast<int>(1 + RankTable(scorer->space(), level, {}).size() / cpuCandidates)};
  const auto onCpu = [&] { return std::make_unique<EnumeratingSweep>(*scorer, level, sample); };
  check::reportRate(what, "cpu", rateOf(onCpu));
}

// The shapes of the TextVerifier paper's models.
void timeLevels(Device& device) {
  const SampleNetwork lstm = sampleLstm(100, 75, {0, 1}, "max", 2);
  time(device, "LSTM", lstm, {50, 25, 20}, 2);
  time(device, "LSTM", lstm, {20, 10, 20}, 3);
  time(device, "LSTM", lstm, {50, 25, 8}, 3);
  // CNN
}

}  // namespace

int main(int count, char** arguments) {
  return check::run(count, arguments, [](Device& device, bool timed) {
    checkShapes(device);
    checkThreads(device);
    if (timed) timeLevels(device);
  });
}
