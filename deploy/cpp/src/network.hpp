// From pictures to one network's outputs: scale, resize and run, singly, in batches or in tiles.
#pragma once

#include "engine.hpp"

namespace ppsuite::infer {

// Three sizes of one picture. Padding is on the right and at the bottom.
struct Frame {
  Frame(cv::Size picture, const SizePolicy& policy);

  // Original pixels to one input pixel.
  cv::Size2d scale() const { return {1.0 * original.width / resized.width, 1.0 * original.height / resized.height}; }
  // Whether the input has more pixels than a square of this side.
  bool exceeds(double side) const { return cv::Size2d(padded).area() > side * side; }

  cv::Size original, resized, padded;
};

struct Run {
  Outputs outputs;
  Frame frame;
};

// For outputs that are all maps. A larger input than a square of `largest_side` is run in tiles, and `condense` makes
// what is kept of each finished part.
struct Tiling {
  int largest_side = 2560;
  std::function<Outputs(const Outputs&)> condense = [](const Outputs& maps) { return maps; };
};

class Network {
 public:
  Network(Spec description, const Options& options) : spec(std::move(description)), engine_(spec, options) {}

  Run run(const cv::Mat& image) const;
  Run run(const cv::Mat& image, const SizePolicy& policy, const Tiling& tiling) const;
  // Gives `take` each picture's place and what `run` would give for it. Only pictures of one padded size share a batch.
  void run_batches(const std::vector<cv::Mat>& images, const std::function<void(size_t, const Run&)>& take) const;

  // Throws unless the graph's outputs are as the description says.
  void expect(bool agrees) const;

  const Spec spec;

 private:
  cv::Mat blank_batch(int count, cv::Size padded) const;
  Outputs run_window(const cv::Mat& conformed, const Levels& levels, const Frame& frame) const;
  Outputs run_tiles(const cv::Mat& conformed, const Levels& levels, const Frame& frame, const Tiling& tiling) const;

  Engine engine_;
};

}  // namespace ppsuite::infer
