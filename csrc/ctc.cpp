#include "ctc.hpp"

#include <algorithm>
#include <cstddef>

namespace ppsuite {

std::vector<ReadCharacter> read_greedily(const StepProbabilities& probabilities, bool ctc, const int32_t* read_as) {
  std::vector<ReadCharacter> characters;
  const int classes = probabilities.classes;
  if (classes < 1) return characters;
  std::vector<float> pooled(read_as ? classes : 0);
  int previous = 0;
  for (int step = 0; step < probabilities.steps; ++step) {
    const float* row = probabilities.values + static_cast<ptrdiff_t>(step) * classes;
    if (read_as) {
      std::fill(pooled.begin(), pooled.end(), 0.0f);
      for (int i = 0; i < classes; ++i) {
        if (read_as[i] >= 0 && read_as[i] < classes) pooled[read_as[i]] += row[i];
      }
      row = pooled.data();
    }
    int best = 0;
    float highest = 0;  // NaN never wins
    for (int i = 0; i < classes; ++i) {
      if (row[i] > highest) highest = row[i], best = i;
    }
    if (best == 0 && !ctc) break;
    if (best != 0 && ctc && best == previous) {
      characters.back().last_step = step;
      characters.back().probability = std::max(characters.back().probability, highest);
    } else if (best != 0) {
      characters.push_back({best, step, step, highest});
    }
    previous = best;
  }
  return characters;
}

}  // namespace ppsuite
