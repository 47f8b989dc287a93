// A substitution space in the model's tokens. It mirrors TokenLayout in src/models/classifier.ts.
#pragma once

#include "radius/candidates.hpp"

namespace textcert {

using Tokens = std::vector<int32_t>;

class TokenSpace : public SwapSpace {
 public:
  TokenSpace(const Record& arguments, int vocabulary);

  std::span<const int32_t> replacement(int swap) const;
  // Whether the swap leaves every other token where it is.
  bool keepsLength(int swap) const;

  // The model's input for a candidate: replaced, truncated, wrapped in special tokens and padded.
  void write(Candidate candidate, Tokens& input) const;

  // Where a slot's tokens land in that input: `count` of them from `start`, after `skipped` that truncation cut.
  struct Placement {
    int start;
    int count;
    int skipped;
  };
  std::vector<Placement> place(Candidate candidate) const;

 private:
  struct Frame {
    int cutBefore;
    int kept;
    int padding;
  };
  Frame frameFor(Candidate candidate) const;
  int growth(int swap) const;

  Tokens tokens;
  std::vector<int32_t> slotStarts;
  std::vector<int32_t> slotEnds;
  Tokens replacementTokens;
  std::vector<int32_t> replacementEnds;
  Tokens prefix;
  Tokens suffix;
  int mostTokens;
  bool cutsLeft;
  int padTo;
  int padToken;
  bool padsLeft;
};

}  // namespace textcert
