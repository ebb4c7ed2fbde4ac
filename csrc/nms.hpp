// Box overlap, non-maximum suppression, and the way from a detector's outputs to a picture's boxes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ppsuite {

// Continuous pixels. An array of these has the layout of an N x 4 array of doubles.
struct Box {
  double left, top, right, bottom;
};

inline double box_area(const Box& box) { return (box.right - box.left) * (box.bottom - box.top); }

// 0 where the boxes do not overlap, or one is empty or not a number.
inline double box_iou(const Box& a, const Box& b) {
  const double width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const double height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  if (!(width > 0 && height > 0)) return 0;
  const double shared = width * height, iou = shared / (box_area(a) + box_area(b) - shared);
  return iou > 0 ? iou : 0;
}

// The indices of at most `limit` boxes, best first, of which no two of one class have an IoU above `max_iou`.
// Of equal scores the earlier wins, and a score that is not a number is dropped. `classes` may be null: one class.
std::vector<int64_t> nms(const Box* boxes, const double* scores, const int64_t* classes, size_t count, double max_iou,
                         size_t limit = SIZE_MAX);

struct DetectionSettings {
  float min_score = 0.25f;
  double max_iou = 0.6;
  bool across_classes = false;  // a box also suppresses those of other classes
  size_t max_boxes = 300;
  double scale_x = 1, scale_y = 1;  // picture pixels to one input pixel
  double picture_width = 0, picture_height = 0;
};

struct Detection {
  Box box;
  float score;
  int label;
};

// `boxes` is cells x 4 (xyxy, input pixels) and `scores` is cells x classes. The result is in picture pixels, clipped,
// best first. A cell may give a box for each class.
std::vector<Detection> find_boxes(const float* boxes, const float* scores, size_t cells, size_t classes,
                                  const DetectionSettings& settings);

}  // namespace ppsuite
