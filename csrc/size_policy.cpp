#include "size_policy.hpp"

#include <algorithm>
#include <cmath>

namespace ppsuite {
namespace {

double scale_for(int width, int height, const SizePolicy& policy) {
  using Side = SizePolicy::Side;
  const double longest = std::max(width, height);
  double scale = 1;
  if (policy.side == Side::kShort) scale = policy.size / static_cast<double>(std::min(width, height));
  if (policy.side == Side::kLong) scale = policy.size / longest;
  if (policy.side == Side::kHeight) scale = policy.size / static_cast<double>(height);
  if ((scale < 1 && !policy.shrink) || (scale > 1 && !policy.enlarge)) scale = 1;
  if (policy.max_side > 0 && policy.side != Side::kHeight) scale = std::min(scale, policy.max_side / longest);
  return scale;
}

int nearest_multiple(double value, int multiple) {
  return static_cast<int>(std::clamp(std::floor(value / multiple + 0.5), 1.0, 1e9 / multiple)) * multiple;
}

int next_multiple(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace

SizePlan plan_size(int width, int height, const SizePolicy& policy) {
  width = std::max(width, 1);
  height = std::max(height, 1);
  const int multiple = std::max(policy.multiple, 1);
  const int step = policy.pad ? 1 : multiple;
  const double scale = scale_for(width, height, policy);
  double scaled_width = width * scale;
  if (policy.max_side > 0) scaled_width = std::min<double>(scaled_width, policy.max_side);

  SizePlan plan;
  plan.width = nearest_multiple(scaled_width, step);
  plan.height = nearest_multiple(height * scale, step);
  plan.padded_width = next_multiple(std::max(plan.width, policy.min_width), multiple);
  plan.padded_height = next_multiple(plan.height, multiple);
  return plan;
}

}  // namespace ppsuite
