#include "radius/token_space.hpp"

#include <algorithm>

namespace textcert {
namespace {

constexpr int longestInput = 1 << 24;

int sizeOf(std::span<const int32_t> tokens) {
  return static_cast<int>(tokens.size());
}

}  // namespace

TokenSpace::TokenSpace(const Record& arguments, int vocabulary)
    : SwapSpace(arguments),
      tokens(arguments.integers("tokens", 0, vocabulary - 1)),
      slotStarts(arguments.array<int32_t>("slotStarts", slots())),
      slotEnds(arguments.array<int32_t>("slotEnds", slots())),
      replacementTokens(arguments.integers("replacementTokens", 0, vocabulary - 1)),
      replacementEnds(arguments.array<int32_t>("replacementEnds", swaps())),
      prefix(arguments.integers("prefix", 0, vocabulary - 1)),
      suffix(arguments.integers("suffix", 0, vocabulary - 1)),
      mostTokens(arguments.integer("mostTokens", 0)),
      cutsLeft(arguments.flag("cutsLeft")),
      padTo(arguments.integer("padTo", 0, longestInput)),
      padToken(arguments.integer("padToken", 0, vocabulary - 1)),
      padsLeft(arguments.flag("padsLeft")) {
  require(tokens.size() + replacementTokens.size() + prefix.size() + suffix.size() <= longestInput, "too many tokens");
  for (int slot = 0, previousEnd = 0; slot < slots(); previousEnd = slotEnds[slot++]) {
    require(previousEnd <= slotStarts[slot] && slotStarts[slot] <= slotEnds[slot] && slotEnds[slot] <= sizeOf(tokens),
            "slots must be in order, apart, and inside the text");
  }
  for (int swap = 0, previousEnd = 0; swap < swaps(); previousEnd = replacementEnds[swap++]) {
    require(previousEnd <= replacementEnds[swap] && replacementEnds[swap] <= sizeOf(replacementTokens),
            "replacementEnds must rise and stay inside replacementTokens");
  }
}

std::span<const int32_t> TokenSpace::replacement(int swap) const {
  const int start = swap == 0 ? 0 : replacementEnds[swap - 1];
  return std::span<const int32_t>(replacementTokens).subspan(start, replacementEnds[swap] - start);
}

int TokenSpace::growth(int swap) const {
  return sizeOf(replacement(swap)) - (slotEnds[slotOf(swap)] - slotStarts[slotOf(swap)]);
}

bool TokenSpace::keepsLength(int swap) const {
  return growth(swap) == 0;
}

TokenSpace::Frame TokenSpace::frameFor(Candidate candidate) const {
  int length = sizeOf(tokens);
  for (const int swap : candidate) length += growth(swap);
  const int kept = std::min(length, mostTokens);
  return {cutsLeft ? length - kept : 0, kept, std::max(0, padTo - kept - sizeOf(prefix) - sizeOf(suffix))};
}

void TokenSpace::write(Candidate candidate, Tokens& input) const {
  input.clear();
  int copied = 0;
  for (const int swap : candidate) {
    input.insert(input.end(), tokens.begin() + copied, tokens.begin() + slotStarts[slotOf(swap)]);
    const auto replaced = replacement(swap);
    input.insert(input.end(), replaced.begin(), replaced.end());
    copied = slotEnds[slotOf(swap)];
  }
  input.insert(input.end(), tokens.begin() + copied, tokens.end());

  const Frame frame = frameFor(candidate);
  input.erase(input.begin(), input.begin() + frame.cutBefore);
  input.resize(frame.kept);
  input.insert(input.begin(), prefix.begin(), prefix.end());
  input.insert(input.end(), suffix.begin(), suffix.end());
  input.insert(padsLeft ? input.begin() : input.end(), frame.padding, padToken);
}

std::vector<TokenSpace::Placement> TokenSpace::place(Candidate candidate) const {
  const Frame frame = frameFor(candidate);
  const int lead = sizeOf(prefix) + (padsLeft ? frame.padding : 0);
  std::vector<Placement> placements;
  auto nextSwap = candidate.begin();
  int shift = -frame.cutBefore;
  for (int slot = 0; slot < slots(); ++slot) {
    const int start = slotStarts[slot] + shift;
    if (nextSwap != candidate.end() && slotOf(*nextSwap) == slot) shift += growth(*nextSwap++);
    const int visibleStart = std::clamp(start, 0, frame.kept);
    const int visibleEnd = std::clamp(slotEnds[slot] + shift, 0, frame.kept);
    placements.push_back({lead + visibleStart, visibleEnd - visibleStart, std::max(0, visibleStart - start)});
  }
  return placements;
}

}  // namespace textcert
