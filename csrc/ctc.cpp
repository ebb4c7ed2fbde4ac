#include "ctc.hpp"

#include <algorithm>
#include <cstddef>

namespace ppsuite {

std::vector<ReadCharacter> read_greedily(const StepProbabilities& probabilities, bool ctc, const int32_t* read_as,
                                         Spaces spaces) {
  std::vector<ReadCharacter> characters;
  const int classes = probabilities.classes;
  if (classes < 1) return characters;
  std::vector<float> pooled(read_as ? classes : 0);
  const int space = ctc && spaces.index > 0 && spaces.index < classes ? spaces.index : 0;
  const float least_space = spaces.faint ? 0.02f : 0.5f;
  float gap = 0;  // the space's probability, summed since the last character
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
      if (gap >= least_space && best != space && !characters.empty() && characters.back().index != space)
        characters.push_back({space, characters.back().last_step + 1, step - 1, std::min(gap, 1.0f)});
      characters.push_back({best, step, step, highest});
    }
    gap = best == 0 && space ? gap + row[space] : 0;
    previous = best;
  }
  return characters;
}

}  // namespace ppsuite
