// One tree for each rival and each set of swaps that are not simple. A node tightens its relaxation while that pays,
// drops the choices that the bound clears, and then splits on one choice: made, or ruled out.
#include "radius/cnn/branch_and_bound.hpp"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <functional>

#include "radius/cnn/domain.hpp"
#include "radius/cnn/tune.hpp"

namespace textcert::cnn {
namespace {

constexpr int64_t workPerAdvance = 20000;
constexpr size_t mostKeptFloats = 1 << 24;
// Shards all walk the tree down to this depth, and take turns with the subtrees there.
constexpr int shardDepth = 2;

struct Node {
  Domain domain;
  RelaxedText text;
  // Steps of the relaxation at this node, and how far its bound was from clearing it.
  int steps = 0;
  double gap = 0;
  bool isOpen = false;
};

class BranchAndBound : public Sweep {
 public:
  BranchAndBound(CnnScorer& scorer, int level, Shard shard)
      : scorer(scorer), tables(scorer.tables), level(level), shard(shard) {
    for (int swap = 0; swap < tables.space.swaps(); ++swap) {
      if (!tables.isSimple(swap)) reshapingSwaps.push_back(swap);
    }
  }
  ~BranchAndBound() {
    if (tune.debug)
      fprintf(stderr, "  level %d nodes %ld steps %ld leaves %ld work %ld %s\n", level, nodes, allSteps, leaves,
              allWork, finished() ? "done" : "");
  }

  int64_t advance(Candidates& suspects, int wanted) override {
    work = 0;
    while (!finished() && work < workPerAdvance && suspects.size() < wanted) {
      depth == 0 ? plantNextTree() : visit(suspects);
      if (!suspects.empty() && foundFlip) break;
    }
    foundFlip = false;
    allWork += work;
    return work;
  }

  bool finished() const override { return rival == tables.rivals; }

 private:
  void plantNextTree() {
    if (relaxation && !nextCase()) {
      relaxation.reset();
      ++rival;
      return;
    }
    if (!relaxation) {
      relaxation =
          scorer.relaxations[rival] ? scorer.relaxations[rival] : std::make_shared<RivalRelaxation>(tables, rival);
      if (relaxation->floats() * (rival + 1) <= mostKeptFloats) scorer.relaxations[rival] = relaxation;
    }
    ++work;
    if (!outerCase.empty() && !shard.owns(turn++)) return;
    Node& root = push();
    root.domain = {};
    for (const int index : outerCase) root.domain.made.push_back(reshapingSwaps[index]);
    root.domain.budget = level - static_cast<int>(outerCase.size());
    const Tables::Arrangement arrangement = tables.arrange(root.domain.made);
    for (int slot = 0; slot < tables.space.slots(); ++slot) {
      const auto isTaken = [&](int swap) { return tables.space.slotOf(swap) == slot; };
      if (arrangement.positions[slot] < 0 || std::any_of(root.domain.made.begin(), root.domain.made.end(), isTaken))
        continue;
      SlotChoices choices{{slot, arrangement.positions[slot]}, {unchanged}, {}, {}};
      for (int swap = tables.space.firstSwap(slot); swap < tables.space.endSwap(slot); ++swap) {
        if (tables.isSimple(swap)) choices.swaps.push_back(swap);
      }
      choices.harms.resize(choices.swaps.size());
      choices.shares.resize(choices.swaps.size());
      root.domain.slots.push_back(std::move(choices));
    }
    root.domain.tidy();
    if (root.domain.budget == 0 || root.domain.size() <= tune.enumerate) return;
    if (outerCase.empty() && !relaxation->rootDuals.map.empty()) {
      root.text = relaxation->rootDuals;
    } else {
      relaxation->start(arrangement.input, root.text);
      open(root, true);
    }
  }

  // Steps through the sets of at most `level` reshaping swaps on distinct slots, in dictionary order.
  bool nextCase() {
    const auto slotAt = [&](int index) { return tables.space.slotOf(reshapingSwaps[index]); };
    const int count = static_cast<int>(reshapingSwaps.size());
    int next = outerCase.empty() ? 0 : outerCase.back();
    while (!outerCase.empty() && next < count && slotAt(next) == slotAt(outerCase.back())) ++next;
    if (static_cast<int>(outerCase.size()) == level) next = count;
    while (next == count && !outerCase.empty()) {
      next = outerCase.back() + 1;
      outerCase.pop_back();
    }
    if (next < count) outerCase.push_back(next);
    return next < count;
  }

  Node& push() {
    if (depth == static_cast<int>(stack.size())) stack.emplace_back();
    Node& node = stack[depth++];
    node.steps = 0;
    node.isOpen = false;
    ++nodes;
    return node;
  }

  void pop() {
    if (--depth > 0) stack[depth - 1].isOpen = false;
  }

  void open(Node& node, bool resetsDuals) {
    std::vector<OpenSlot> slots;
    for (const SlotChoices& slot : node.domain.slots) slots.push_back(slot.at);
    relaxation->open(node.text, slots, resetsDuals);
    node.isOpen = true;
  }

  // Removes what the budget rules out, and makes the swaps that are a slot's only choice. False if nothing is left.
  bool settle(Node& node) {
    const size_t before = node.domain.slots.size();
    if (!node.domain.tidy()) return false;
    std::erase_if(node.domain.slots, [&](const SlotChoices& slot) {
      if (slot.swaps.size() > 1) return false;
      node.domain.made.push_back(slot.swaps.front());
      --node.domain.budget;
      relaxation->makeSwap(node.text, slot.swaps.front(), slot.at.position);
      return true;
    });
    if (node.domain.slots.size() < before) node.isOpen = false;
    return true;
  }

  void visit(Candidates& suspects) {
    Node& node = stack[depth - 1];
    Domain& domain = node.domain;
    if (domain.size() <= tune.enumerate || domain.budget <= 1) {
      if (depth > shardDepth || !outerCase.empty() || shard.owns(turn++)) enumerate(domain, 0, domain.budget, suspects);
      return pop();
    }
    double bestGap = INFINITY;
    double rate = 0;
    for (int step = 0;; ++step) {
      if (!node.isOpen) open(node, false);
      const double limit = relaxation->base(node.text) - tables.tolerance;
      for (SlotChoices& slot : domain.slots) relaxation->harms(node.text, slot.at, slot.swaps, slot.harms.data());
      work += domain.choices() + 3 * domain.slots.size();
      ++allSteps;
      const double worst = domain.worstHarm();
      node.gap = worst - limit;
      const bool isRoot = depth == 1 && node.steps == step;
      if (tune.debug > 1 && isRoot) fprintf(stderr, "%.2f/%d ", node.gap, domain.choices());
      if (node.gap < 0) {
        if (isRoot && outerCase.empty() && untouched(node)) relaxation->rootDuals = node.text;
        return pop();
      }
      const double gain = step == 0 ? 0 : std::max(0.0, bestGap - node.gap);
      rate = step == 1 ? gain : 0.5 * rate + 0.5 * gain;
      bestGap = std::min(bestGap, node.gap);
      const bool warmsUp = isRoot && step < tune.rootSteps;
      const double patience = tune.patience * std::pow(domain.budget / 4.0, tune.a);
      const bool stops = !warmsUp && step >= 1 && (rate * patience < node.gap || step > 200);
      if (isRoot && outerCase.empty() && (stops || step == tune.rootSteps) && untouched(node))
        relaxation->rootDuals = node.text;
      const float heat = std::max<float>(tune.heat * node.gap / domain.budget, tune.leastHeat * scaleOf(node));
      domain.play(heat, step == 0 ? 0 : tune.memory);
      ++node.steps;
      if (!stops) improve(node);
      if (!warmsUp) {
        domain.dropHarmless(limit);
        if (!settle(node)) return pop();
        if (domain.budget <= 1 || domain.size() <= tune.enumerate) return;
      }
      if (stops) break;
    }
    branch(node);
  }

  float scaleOf(const Node&) const { return 1; }
  bool untouched(const Node& node) const {
    return node.domain.made.empty() && node.domain.choices() == tables.space.swaps() + tables.space.slots();
  }

  void improve(Node& node) {
    plays.clear();
    for (const SlotChoices& slot : node.domain.slots) {
      float total = 0;
      for (const float share : slot.shares) total += share >= tune.leastPlay ? share : 0;
      for (size_t choice = 0; choice < slot.swaps.size(); ++choice) {
        if (slot.shares[choice] >= tune.leastPlay)
          plays.push_back({slot.at, slot.swaps[choice], slot.shares[choice] / total});
      }
    }
    work += 2 * plays.size();
    relaxation->improve(node.text, plays, 1);
  }

  void branch(Node& node) {
    size_t bestSlot = 0;
    size_t bestChoice = 0;
    float bestScore = -INFINITY;
    for (size_t index = 0; index < node.domain.slots.size(); ++index) {
      const SlotChoices& slot = node.domain.slots[index];
      float mean = 0, changes = 0;
      for (size_t choice = !slot.mustChange(); choice < slot.swaps.size(); ++choice) {
        mean += slot.shares[choice] * slot.harms[choice];
        changes += slot.shares[choice];
      }
      for (size_t choice = !slot.mustChange(); choice < slot.swaps.size(); ++choice) {
        const float x = slot.shares[choice];
        const float size = relaxation->impact(slot.swaps[choice]);
        const float score = tune.branch == 0   ? x
                            : tune.branch == 1 ? x * (1 - x) * size
                            : tune.branch == 2 ? x * size
                            : tune.branch == 3 ? std::pow(x, tune.b) * size * size
                                               : x * changes * size / slot.swaps.size();
        if (score <= bestScore) continue;
        bestScore = score;
        bestSlot = index;
        bestChoice = choice;
      }
    }
    const bool isMine = depth != shardDepth || !outerCase.empty() || shard.owns(turn++);
    if (isMine) {
      Node& child = push();
      child.domain = node.domain;
      child.text = node.text;
      SlotChoices& slot = child.domain.slots[bestSlot];
      slot = {slot.at, {slot.swaps[bestChoice]}, {0}, {1}};
      settle(child);
    }
    node.domain.slots[bestSlot].remove(bestChoice);
    settle(node);
  }

  // Scores the candidates that add at most `budget` swaps from the slots from `first` on.
  void enumerate(Domain& domain, size_t first, int budget, Candidates& suspects) {
    Swaps& made = domain.made;
    const auto note = [&](float margin) {
      ++work;
      ++leaves;
      if (!(margin > tables.tolerance) && !made.empty()) suspects.add(made);
      foundFlip |= margin <= 0;
    };
    const auto required =
        std::count_if(domain.slots.begin() + first, domain.slots.end(), std::mem_fn(&SlotChoices::mustChange));
    if (required <= 1) {
      Swaps sorted = made;
      std::sort(sorted.begin(), sorted.end());
      scorer.rebase(sorted);
      work += 30;
      if (required == 0) note(scorer.baseMargin());
      for (size_t index = first; budget > 0 && index < domain.slots.size(); ++index) {
        if (required == 1 && !domain.slots[index].mustChange()) continue;
        for (const int swap : domain.slots[index].swaps) {
          if (swap == unchanged) continue;
          made.push_back(swap);
          note(scorer.marginWith(swap));
          made.pop_back();
        }
      }
    }
    for (size_t index = first; budget > 1 && index + 1 < domain.slots.size(); ++index) {
      for (const int swap : domain.slots[index].swaps) {
        if (swap == unchanged) continue;
        made.push_back(swap);
        enumerate(domain, index + 1, budget - 1, suspects);
        made.pop_back();
      }
      if (domain.slots[index].mustChange()) break;
    }
  }

  CnnScorer& scorer;
  const Tables& tables;
  int level;
  Shard shard;
  uint64_t turn = 0;

  int rival = 0;
  std::shared_ptr<RivalRelaxation> relaxation;
  Swaps reshapingSwaps;
  std::vector<int> outerCase;
  std::deque<Node> stack;
  int depth = 0;
  std::vector<Play> plays;
  int64_t work = 0;
  bool foundFlip = false;
  long nodes = 0, allSteps = 0, leaves = 0, allWork = 0;
};

}  // namespace

std::unique_ptr<Sweep> branchAndBound(CnnScorer& scorer, int level, Shard shard) {
  return std::make_unique<BranchAndBound>(scorer, level, shard);
}

}  // namespace textcert::cnn
