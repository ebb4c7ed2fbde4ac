// From a labelled region to a polygon or a rotated rectangle.
#pragma once

#include <cstdint>
#include <vector>

namespace ppsuite {

// Continuous pixels: (0, 0) is the top-left corner of the top-left pixel.
struct Vertex {
  double x, y;
};
using Outline = std::vector<Vertex>;

// The outer edge, clockwise on screen, of the 4-connected region whose first pixel (row by row) is `first`.
// It runs where `values` cross `threshold`, so it is finer than the pixels, and it never crosses itself.
Outline trace_outline(const int32_t* labels, const float* values, float threshold, int width, int height, int first);

// Fewer vertices, within `tolerance` of the original. An outline that would cross itself or collapse is kept whole.
Outline simplify_outline(const Outline& outline, double tolerance);

// The smallest rectangle around the points, clockwise on screen from its top-left corner.
Outline smallest_rectangle(const Outline& points);

}  // namespace ppsuite
