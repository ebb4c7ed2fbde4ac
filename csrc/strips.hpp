// Cutting text out of a picture as a straight, level strip.
#pragma once

#include <cstdint>
#include <vector>

#include "ribbon.hpp"

namespace ppsuite {

// Rows of interleaved 8-bit channels, with no gaps. It must hold a pixel.
struct PictureView {
  const uint8_t* pixels = nullptr;
  int width = 0, height = 0, channels = 0;  // 1 or 3 channels
};

struct Strip {
  int width = 0, height = 0;
  std::vector<uint8_t> pixels;  // with the picture's channels
};

// The ribbon's pixels, `height` high and as wide as keeps their shape, within `max_width`.
// Sampling is bilinear, and averages where it shrinks. Beyond the picture's edge, the edge repeats.
Strip cut_strip(const PictureView& picture, const Ribbon& ribbon, int height, int max_width);

// For upright letters that stand one below another along the ribbon: a strip with them side by side.
Strip cut_stacked_strip(const PictureView& picture, const Ribbon& ribbon, int height, int max_width);

// A ribbon whose ends meet, begun again in the widest gap between its letters. Any other is returned as it is.
Ribbon open_ring(const PictureView& picture, const Ribbon& ribbon);

}  // namespace ppsuite
