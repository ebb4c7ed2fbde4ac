// How pixel values become a network's input: ppsuite/runtime/scaling.py and percentiles.py.
#pragma once

#include <array>
#include <opencv2/core.hpp>
#include <vector>

namespace ppsuite::infer {

struct Level {
  float gain, bias;
};
using Levels = std::vector<Level>;  // one for each of the network's channels

struct Scaling {
  enum class Colour { kRgb, kBgr, kGrey, kBands } colour = Colour::kRgb;
  enum class Mode { kFixed, kStandard, kPercentile } mode = Mode::kFixed;
  int channels = 3;
  double white = 255;
  std::array<double, 2> percentiles{1, 99.8};
  std::vector<double> mean{0.485, 0.456, 0.406}, deviation{0.229, 0.224, 0.225};  // one for each channel

  // The picture with the channels that the network takes, or with one that stands for them all.
  cv::Mat conform(const cv::Mat& image) const;
  // For a whole conformed picture. Its tiles share them.
  Levels levels(const cv::Mat& image) const;
};

// Writes the picture into the top left of one item of an N x C x H x W batch.
void write_planes(const cv::Mat& image, const Levels& levels, cv::Mat& batch, int item);

}  // namespace ppsuite::infer
