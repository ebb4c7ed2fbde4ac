// The size at which a picture enters a network.
#pragma once

namespace ppsuite {

struct SizePolicy {
  enum class Side { kShort, kLong, kHeight, kNone };
  Side side = Side::kNone;  // the side that is brought to `size`
  int size = 0;
  bool shrink = true;
  bool enlarge = true;
  int max_side = 0;  // 0: no limit. Under Side::kHeight it squeezes the width alone.
  int multiple = 1;
  bool pad = false;  // reach the multiple by padding right and bottom, not by stretching
  int min_width = 0;
};

struct SizePlan {
  int width, height;                // of the resized picture
  int padded_width, padded_height;  // of the network's input
};

SizePlan plan_size(int width, int height, const SizePolicy& policy);

}  // namespace ppsuite
