#include "nms.hpp"

#include <cmath>
#include <unordered_map>

namespace ppsuite {

std::vector<int64_t> nms(const Box* boxes, const double* scores, const int64_t* classes, size_t count, double max_iou,
                         size_t limit) {
  // A heap, not a sort: with a limit, most of a detector's candidates are never reached.
  const auto worse = [&](int64_t a, int64_t b) { return scores[a] != scores[b] ? scores[a] < scores[b] : a > b; };
  std::vector<int64_t> waiting, kept;
  for (size_t i = 0; i < count; ++i) {
    if (!std::isnan(scores[i])) waiting.push_back(static_cast<int64_t>(i));
  }
  std::make_heap(waiting.begin(), waiting.end(), worse);

  std::unordered_map<int64_t, std::vector<Box>> kept_by_class;
  while (!waiting.empty() && kept.size() < limit) {
    std::pop_heap(waiting.begin(), waiting.end(), worse);
    const int64_t best = waiting.back();
    waiting.pop_back();
    std::vector<Box>& rivals = kept_by_class[classes ? classes[best] : 0];
    const auto covers = [&](const Box& rival) { return box_iou(rival, boxes[best]) > max_iou; };
    if (std::none_of(rivals.begin(), rivals.end(), covers)) {
      rivals.push_back(boxes[best]);
      kept.push_back(best);
    }
  }
  return kept;
}

std::vector<Detection> find_boxes(const float* boxes, const float* scores, size_t cells, size_t classes,
                                  const DetectionSettings& settings) {
  const auto x = [&](float value) { return std::min(std::max(value * settings.scale_x, 0.0), settings.picture_width); };
  const auto y = [&](float value) { return std::min(std::max(value * settings.scale_y, 0.0), settings.picture_height); };
  std::vector<Box> candidates;
  std::vector<double> confidences;
  std::vector<int64_t> labels;
  for (size_t cell = 0; cell < cells; ++cell) {
    const float* corners = boxes + 4 * cell;
    for (size_t label = 0; label < classes; ++label) {
      const float score = scores[cell * classes + label];
      if (!(score >= settings.min_score)) continue;
      const Box box{x(corners[0]), y(corners[1]), x(corners[2]), y(corners[3])};
      if (!(box.right > box.left && box.bottom > box.top)) break;  // wholly in the padding
      candidates.push_back(box);
      confidences.push_back(score);
      labels.push_back(static_cast<int64_t>(label));
    }
  }

  std::vector<Detection> found;
  for (const int64_t i : nms(candidates.data(), confidences.data(), settings.across_classes ? nullptr : labels.data(),
                             candidates.size(), settings.max_iou, settings.max_boxes)) {
    found.push_back({candidates[i], static_cast<float>(confidences[i]), static_cast<int>(labels[i])});
  }
  return found;
}

}  // namespace ppsuite
