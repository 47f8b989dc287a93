// The radius search as the host sees it. src/radius/search.ts is the other side.
#include "radius/search.hpp"

namespace textcert {
namespace {

const Operation bindScorer("radius.scorer", [](Core& core, const Record& arguments) {
  const auto network = core.find<TextNetwork>(arguments, "network");
  TokenSpace space(arguments, network->vocabulary());
  return core.keep(network->bind(std::move(space), Rivals(arguments, network->outputs()), arguments));
});

const Operation tolerance("radius.tolerance", [](Core& core, const Record& arguments) {
  return Record().setNumber("tolerance", core.find<Scorer>(arguments, "handle")->tolerance());
});

const Operation score("radius.score", [](Core& core, const Record& arguments) {
  const auto scorer = core.find<Scorer>(arguments, "handle");
  return Record().set("margins", scorer->score(readCandidates(arguments, scorer->space())));
});

// Runs one shard of a level to its end, with nothing confirmed. Tests and benchmarks use it.
const Operation sweep("radius.sweep", [](Core& core, const Record& arguments) {
  const auto scorer = core.find<Scorer>(arguments, "handle");
  const int shards = arguments.integer("shards", 1, 1 << 16);
  const Shard shard{arguments.integer("shard", 0, shards - 1), shards};
  const std::vector<float> singleMargins(scorer->space().swaps());
  const auto sweep = scorer->sweep(arguments.integer("level", 1, scorer->space().slots()), shard, singleMargins);
  constexpr int mostSuspects = 1 << 20;
  const int mostWork = arguments.integer("mostWork", 1);
  Candidates suspects;
  int64_t work = 0;
  while (!sweep->finished() && work < mostWork && suspects.size() < mostSuspects) {
    work += sweep->advance(suspects, mostSuspects);
  }
  Record results;
  results.set("swaps", suspects.swaps).set("ends", suspects.ends).setNumber("usedGpu", sweep->usesGpu());
  return results.setNumber("work", static_cast<double>(work)).setNumber("finished", sweep->finished());
});

const Operation startSearch("radius.search", [](Core& core, const Record& arguments) {
  auto scorer = arguments.has("scorer") ? core.find<Scorer>(arguments, "scorer") : nullptr;
  return core.keep(std::make_shared<Search>(arguments, std::move(scorer)));
});

const Operation step("radius.step", [](Core& core, const Record& arguments) {
  const auto search = core.find<Search>(arguments, "handle");
  if (arguments.has("attackDistance")) search->learnAttackDistance(arguments.integer("attackDistance", 1));
  if (arguments.has("margins")) {
    search->answer(arguments.finiteFloats("margins", search->question().size()));
  } else if (arguments.has("forecast")) {
    search->foresee(arguments);
  } else {
    search->step(arguments.has("room") ? arguments.integer("room", 1) : INT32_MAX);
  }
  Record results;
  results.setNumber("safeRadius", search->bounds().safeRadius).setNumber("completedLevel", search->completedLevel());
  results.setNumber("work", static_cast<double>(search->workDone())).setNumber("finished", search->finished());
  results.setNumber("usedGpu", search->bounds().usedGpu);
  if (!search->question().empty()) {
    results.set("swaps", search->question().swaps).set("ends", search->question().ends);
    results.set("estimates", search->estimates()).setNumber("wantsForecast", search->wantsForecast());
  }
  return results;
});

const Operation singleMargins("radius.singleMargins", [](Core& core, const Record& arguments) {
  return Record().set("margins", core.find<Search>(arguments, "handle")->bounds().singleMargins);
});

}  // namespace
}  // namespace textcert
