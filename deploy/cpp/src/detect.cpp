// From a detector's cells and class probabilities to boxes and a semantic map.
#include <set>

#include "classes.hpp"
#include "nms.hpp"
#include "pixels.hpp"
#include "tasks.hpp"

namespace ppsuite::infer {
namespace {

std::vector<Instance> boxes_of(const Network& network, const Run& run) {
  const auto& decoding = std::get<BoxDecoding>(network.spec.decoder);
  const cv::Mat1f boxes = run.outputs.at("boxes")[0], scores = run.outputs.at("scores")[0];
  network.expect(boxes.size() == cv::Size(4, scores.rows) && size_t(scores.cols) == network.spec.classes.size());
  DetectionSettings settings;
  settings.min_score = decoding.threshold;
  settings.max_iou = decoding.iou;
  settings.across_classes = decoding.across_classes;
  settings.max_boxes = decoding.max_boxes;
  settings.scale_x = run.frame.scale().width;
  settings.scale_y = run.frame.scale().height;
  settings.picture_width = run.frame.original.width;
  settings.picture_height = run.frame.original.height;
  std::vector<Instance> instances;
  for (const auto& [box, score, label] : find_boxes(boxes[0], scores[0], scores.rows, scores.cols, settings)) {
    const cv::Rect2d corners(cv::Point2d(box.left, box.top), cv::Point2d(box.right, box.bottom));
    instances.push_back({network.spec.classes[label], score, corners});
  }
  return instances;
}

// Only the classes that win somewhere are enlarged, one at a time.
cv::Mat1b class_map(const Planes& planes, const Frame& frame) {
  Likeliest coarse(planes[0], 0);
  for (size_t index = 1; index < planes.size(); ++index) coarse.offer(planes[index], index);
  const cv::Size2d cell(frame.scale().width * frame.padded.width / planes[0].cols,
                        frame.scale().height * frame.padded.height / planes[0].rows);
  Likeliest fine(cv::Mat1f(frame.original, 0.0f), 0);
  for (const int index : std::set<uchar>(coarse.classes.begin(), coarse.classes.end())) {
    fine.offer(enlarged(planes[index], cell, {{}, frame.original}), index);
  }
  return fine.classes;
}

}  // namespace

Result detect(const Network& network, const cv::Mat& image) {
  if (Frame(image.size(), network.spec.size).exceeds(Tiling().largest_side)) {
    throw ImageError("At this model's size it needs tiles, whose boxes only `ppsuite predict` joins.");
  }
  const Run run = network.run(image);
  Result result;
  if (run.outputs.count("boxes")) result.instances = boxes_of(network, run);
  if (run.outputs.count("semantic")) {
    network.expect(run.outputs.at("semantic").size() == network.spec.semantic_classes.size());
    result.semantic = class_map(run.outputs.at("semantic"), run.frame);
    result.semantic_classes = network.spec.semantic_classes;
  }
  return result;
}

}  // namespace ppsuite::infer
