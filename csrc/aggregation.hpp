// Pixel aggregation: seeds (kernels) grow into the foreground around them and become instances.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace ppsuite {

// Row-major planes of one size.
struct AggregationMaps {
  const float* foreground = nullptr;  // probabilities
  const float* kernel = nullptr;
  const float* embedding = nullptr;  // `dimensions` planes, or null
  int dimensions = 0;
  int width = 0;
  int height = 0;
};

struct AggregationSettings {
  float foreground_threshold = 0.5f;
  float kernel_threshold = 0.5f;
  int min_kernel_area = 1;
  // A pixel joins an instance only if its embedding is this near to the kernel's mean.
  float max_distance = std::numeric_limits<float>::infinity();
};

struct Region {
  int area = 0;
  int first = 0;                                   // the index of its first pixel, row by row
  int left = 0, top = 0, right = 0, bottom = 0;    // right and bottom are exclusive
  float foreground_score = 0, kernel_score = 0;    // means over the region and over its kernel
};

// Fills `labels` (0: background; i + 1: region i) and describes the regions, each of which is 4-connected.
// Growth is breadth-first from all kernels at once, and the first to arrive keeps a pixel. Linear in pixels.
std::vector<Region> aggregate(const AggregationMaps& maps, const AggregationSettings& settings, int32_t* labels);

}  // namespace ppsuite
