// The decoder of DB (differentiable binarisation), which PP-OCR's detectors use: from one map of shrunk text to shapes.
#pragma once

#include "text_shapes.hpp"

namespace ppsuite {

struct DbSettings {
  float text_threshold = 0.3f;
  float min_score = 0.6f;
  double unclip_ratio = 1.5;  // a shape grows by this many times its area over its perimeter
  bool rectangles = true;     // as PaddleOCR; otherwise bent text gets a bent band
  double picture_width = 0, picture_height = 0;
};

// `text` is a row-major map of probabilities that covers the picture.
std::vector<TextShape> find_db_shapes(const float* text, int width, int height, const DbSettings& settings);

}  // namespace ppsuite
