// What the two tasks with semantic maps, and their overlays, have in common.
#pragma once

#include <algorithm>
#include <opencv2/core.hpp>
#include <string>
#include <vector>

namespace ppsuite::infer {

constexpr uchar kNoClass = 255;

// Whether a class name is one of the usual ones for "no object".
inline bool is_background(std::string name) {
  name.erase(0, name.find_first_not_of('_')).erase(name.find_last_not_of('_') + 1);
  for (char& letter : name) letter = std::tolower(static_cast<uchar>(letter));
  return name == "background" || name == "bg";
}

// The likeliest class at each pixel, among those offered. Of equals, the first wins.
struct Likeliest {
  Likeliest(const cv::Mat1f& plane, int index) : probability(plane.clone()), classes(plane.size(), uchar(index)) {}

  void offer(const cv::Mat1f& plane, int index) {
    classes.setTo(index, plane > probability);
    probability = cv::max(probability, plane);
  }

  cv::Mat1f probability;
  cv::Mat1b classes;
};

}  // namespace ppsuite::infer
