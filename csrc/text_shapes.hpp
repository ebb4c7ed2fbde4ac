// PANet's decoder: from its maps to scored polygons or rotated rectangles.
#pragma once

#include <vector>

#include "aggregation.hpp"
#include "outline.hpp"

namespace ppsuite {

struct TextShapeSettings {
  AggregationSettings aggregation;
  int min_area = 1;  // in map pixels
  float min_score = 0;
  float kernel_share = 0;  // of the score; the rest is the mean text probability
  bool rectangles = false;
  double scale_x = 1, scale_y = 1;  // picture pixels to one map pixel
  double picture_width = 0, picture_height = 0;
};

struct TextShape {
  Outline outline;  // in picture pixels, inside the picture
  float score;
};

// A region's edge, in map pixels. That of a ring of text would be a disc, so a ring is first slit, in `labels`, from
// its hole down to its foot. The edge then runs round the inside too.
Outline trace_text(const AggregationMaps& maps, float threshold, const Region& region, int32_t* labels);

std::vector<TextShape> find_text_shapes(const AggregationMaps& maps, const TextShapeSettings& settings);

}  // namespace ppsuite
