// From a recogniser's probabilities to its characters.
#pragma once

#include <cstdint>
#include <vector>

namespace ppsuite {

struct StepProbabilities {
  const float* values = nullptr;  // steps x classes. Class 0 is CTC's blank, or an attention decoder's end.
  int steps = 0, classes = 0;
};

struct ReadCharacter {
  int32_t index;                  // its class, from 1
  int32_t first_step, last_step;  // where it was read
  float probability;              // the highest over those steps
};

// A space has no shape to place it by, so CTC spreads its probability over the steps of a gap, and none may win.
// Between two characters it is therefore read from their sum: from a half, or if `faint` from a trace, for a caller
// that has other evidence.
struct Spaces {
  int32_t index = 0;  // their class; 0 if there is none
  bool faint = false;
};

// The likeliest class of each step. With `ctc`, repeats merge and blanks drop out; without, reading stops at the end.
// `read_as`, unless null, names for each class the one that its probability counts for, or -1 for none.
std::vector<ReadCharacter> read_greedily(const StepProbabilities& probabilities, bool ctc, const int32_t* read_as,
                                         Spaces spaces = {});

}  // namespace ppsuite
