// Work is split by position alone, never by which thread is free, so results do not depend on timing.
#pragma once

#include <functional>

#include "train/kernels.hpp"

namespace ppsuite::train {

// Calls `work(begin, end)` on consecutive, non-empty shares of [0, count), one a thread.
void parallel_for(int count, const std::function<void(int, int)>& work);

// The same for work that gives a sum: each call overwrites a tensor like `total`, and these are added in order.
void parallel_sum(int count, Tensor total, const std::function<void(int, int, Tensor)>& work);

}  // namespace ppsuite::train
