// The suite's JSON lines: ppsuite/formats/jsonl.py.
#include <nlohmann/json.hpp>

#include "ppsuite/infer.hpp"

namespace ppsuite::infer {
namespace {

using Json = nlohmann::ordered_json;

double rounded_score(double score) { return std::nearbyint(score * 1e6) / 1e6; }

// To a hundredth of a pixel.
Json coordinate(double value) {
  const double rounded = std::nearbyint(value * 100) / 100;
  return rounded == std::floor(rounded) ? Json(static_cast<int64_t>(rounded)) : Json(rounded);
}

// Kaggle's "start length start length ...", down the columns, with pixels numbered from 1.
std::string run_lengths(const Instance& instance, int height) {
  const cv::Point corner = instance.box.tl();
  std::vector<std::pair<int64_t, int64_t>> runs;
  for (int x = 0; x < instance.mask.cols; ++x) {
    for (int y = 0; y < instance.mask.rows; ++y) {
      if (!instance.mask(y, x)) continue;
      const int64_t pixel = int64_t{corner.x + x} * height + corner.y + y + 1;
      if (runs.empty() || runs.back().first + runs.back().second != pixel) runs.emplace_back(pixel, 0);
      ++runs.back().second;
    }
  }
  std::string text;
  for (const auto& [start, length] : runs) {
    text += (text.empty() ? "" : " ") + std::to_string(start) + " " + std::to_string(length);
  }
  return text;
}

Json describe(const Instance& instance, int height) {
  const cv::Rect2d& box = instance.box;
  Json item;
  item["label"] = instance.label;
  item["score"] = rounded_score(instance.score);
  for (const double edge : {box.x, box.y, box.br().x, box.br().y}) item["box"].push_back(coordinate(edge));
  for (const cv::Point2d& point : instance.polygon) {
    item["polygon"].push_back(Json::array({coordinate(point.x), coordinate(point.y)}));
  }
  if (instance.text) {
    item["text"] = *instance.text;
    item["line"] = instance.line;
  }
  if (!instance.mask.empty()) item["rle"] = run_lengths(instance, height);
  return item;
}

}  // namespace

std::string to_json(const std::string& image_name, const Result& result, const MaskFiles& masks) {
  Json line;
  line["image"] = image_name;
  line["width"] = result.size.width;
  line["height"] = result.size.height;
  if (result.text) line["text"] = *result.text;
  if (result.score) line["score"] = rounded_score(*result.score);
  if (!masks.semantic.empty()) line["mask"] = masks.semantic;
  for (size_t i = 0; i < masks.layers.size(); ++i) line["masks"][result.semantic_classes.at(i)] = masks.layers[i];
  if (result.instances) {
    Json& items = line["instances"] = Json::array();
    for (const Instance& instance : *result.instances) items.push_back(describe(instance, result.size.height));
  }
  return line.dump(-1, ' ', false, Json::error_handler_t::replace);  // a file's name need not be UTF-8
}

}  // namespace ppsuite::infer
