#include "network.hpp"

#include <numeric>

#include "pixels.hpp"
#include "tiles.hpp"

namespace ppsuite::infer {
namespace {

constexpr int kBatchPixels = 1 << 16;  // a larger batch no longer fits a processor's cache, and runs slower
constexpr int kTileSide = 1024;
constexpr int kCoarsestStride = 32;

// The picture's pixels under a range of the input's.
cv::Range original_range(int start, int count, double scale, int length) {
  const int first = std::min(cvRound(start * scale), length - 1);
  return {first, std::clamp(cvRound((start + count) * scale), first + 1, length)};
}

}  // namespace

Frame::Frame(cv::Size picture, const SizePolicy& policy) : original(picture) {
  const SizePlan plan = plan_size(picture.width, picture.height, policy);
  resized = {plan.width, plan.height};
  padded = {plan.padded_width, plan.padded_height};
  if (exceeds(std::sqrt(2 * kMostPixels))) {
    throw ImageError("The model's size policy makes it " + std::to_string(padded.width) + " x " +
                     std::to_string(padded.height) + " pixels, which is too large.");
  }
}

Run Network::run(const cv::Mat& image) const {
  const cv::Mat conformed = spec.scaling.conform(image);
  const Frame frame(image.size(), spec.size);
  return {run_window(conformed, spec.scaling.levels(conformed), frame), frame};
}

Run Network::run(const cv::Mat& image, const SizePolicy& policy, const Tiling& tiling) const {
  const cv::Mat conformed = spec.scaling.conform(image);
  const Levels levels = spec.scaling.levels(conformed);
  const Frame frame(image.size(), policy);
  const bool tiled = policy.side != SizePolicy::Side::kHeight && frame.exceeds(tiling.largest_side);
  return {tiled ? run_tiles(conformed, levels, frame, tiling) : run_window(conformed, levels, frame), frame};
}

void Network::run_batches(const std::vector<cv::Mat>& images,
                          const std::function<void(size_t, const Run&)>& take) const {
  std::map<std::pair<int, int>, std::vector<size_t>> groups;
  std::vector<Frame> frames;
  for (const cv::Mat& image : images) {
    const cv::Size padded = frames.emplace_back(image.size(), spec.size).padded;
    groups[{padded.width, padded.height}].push_back(frames.size() - 1);
  }
  for (const auto& [size, places] : groups) {
    const size_t most = std::max(kBatchPixels / (size.first * size.second), 1);
    for (size_t start = 0; start < places.size(); start += most) {
      const int count = std::min(most, places.size() - start);
      const size_t* place = &places[start];
      cv::Mat batch = blank_batch(count, {size.first, size.second});
      for (int i = 0; i < count; ++i) {
        const cv::Mat conformed = spec.scaling.conform(images[place[i]]);
        write_planes(resized(conformed, frames[place[i]].resized), spec.scaling.levels(conformed), batch, i);
      }
      std::vector<Outputs> outputs = engine_(batch);
      for (int i = 0; i < count; ++i) take(place[i], {std::move(outputs[i]), frames[place[i]]});
    }
  }
}

void Network::expect(bool agrees) const {
  if (agrees) return;
  throw Error("The graph in " + spec.folder.string() + " does not give the classes or maps that its model.json " +
              "describes. Copy or export the model again.");
}

cv::Mat Network::blank_batch(int count, cv::Size padded) const {
  return cv::Mat({count, spec.scaling.channels, padded.height, padded.width}, CV_32F, cv::Scalar(0));
}

Outputs Network::run_window(const cv::Mat& conformed, const Levels& levels, const Frame& frame) const {
  cv::Mat batch = blank_batch(1, frame.padded);
  write_planes(resized(conformed, frame.resized), levels, batch, 0);
  return engine_(batch)[0];
}

Outputs Network::run_tiles(const cv::Mat& conformed, const Levels& levels, const Frame& frame,
                           const Tiling& tiling) const {
  const Grid grid(frame.padded, std::min(kTileSide, tiling.largest_side),
                  std::lcm(spec.size.multiple, kCoarsestStride));
  Stitcher stitcher(grid, tiling.condense);
  for (size_t row = 0; row < grid.rows.size(); ++row) {
    for (size_t column = 0; column < grid.columns.size(); ++column) {
      const cv::Rect tile = grid.tile(column, row), filled = tile & cv::Rect({}, frame.resized);
      Frame own = frame;
      own.resized = filled.size();
      own.padded = tile.size();
      const cv::Mat window = conformed(original_range(filled.y, filled.height, frame.scale().height, conformed.rows),
                                       original_range(filled.x, filled.width, frame.scale().width, conformed.cols));
      stitcher.add(column, row, run_window(window, levels, own));
    }
  }
  return stitcher.maps;
}

}  // namespace ppsuite::infer
