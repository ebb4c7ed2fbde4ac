// ppsuite's models from C++, on Paddle Inference.
//
//   const auto model = ppsuite::infer::Model::load_ocr("detector", "recogniser");
//   std::cout << *model(ppsuite::infer::read_image("sign.jpg")).text;
#pragma once

#include <filesystem>
#include <functional>
#include <opencv2/core.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace ppsuite::infer {

// A model, an option or a place to write is at fault. The message names it and the fix.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One picture cannot be used. The model stays good for others.
struct ImageError : Error {
  using Error::Error;
};

struct Options {
  int threads = 0;                   // 0: one for each core
  std::optional<int> gpu;            // its number; none is the CPU
  std::optional<double> threshold;   // the least score to keep, in place of the model's own
  std::optional<std::string> chars;  // all that a recogniser may read, in UTF-8
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

// Coordinates are continuous pixels: (0, 0) is the top-left corner of the top-left pixel.
struct Instance {
  std::string label;
  double score = 0;
  cv::Rect2d box;
  std::vector<cv::Point2d> polygon;  // empty for a plain box
  cv::Mat1b mask;                    // from a segmenter: as large as the box, and not 0 on the object
  std::optional<std::string> text;   // from OCR: the word,
  int line = 0;                      // and its line's number from 0
};

// What a task lacks is absent. What it has is present, even when nothing was found.
struct Result {
  cv::Size size;
  std::optional<std::string> text;  // a page in reading order, or a recogniser's answer
  std::optional<double> score;      // of that answer
  std::optional<std::vector<Instance>> instances;
  cv::Mat1b semantic;             // each pixel's place in `semantic_classes`, or 255 for none
  std::vector<cv::Mat1b> layers;  // in its stead where classes overlap: a mask of 0 and 255 for each
  std::vector<std::string> semantic_classes;
};

// Copies share their networks. Several threads may call one model.
class Model {
 public:
  // A model folder of any task, or a run folder's best model.
  static Model load(const std::filesystem::path& folder, const Options& options = {});
  static Model load_ocr(const std::filesystem::path& detector, const std::filesystem::path& recogniser,
                        const Options& options = {});

  // The picture is grey, BGR, BGRA, or the model's own bands, of any depth. It may be a window of a larger one.
  Result operator()(const cv::Mat& image) const;

 private:
  explicit Model(std::function<Result(const cv::Mat&)> label) : label_(std::move(label)) {}

  std::function<Result(const cv::Mat&)> label_;
};

// Pixels in OpenCV's order, at their own depth, turned and laid on paper as a viewer shows them.
cv::Mat read_image(const std::filesystem::path& file);

// The picture in BGR, with the result drawn on it.
cv::Mat3b draw(const cv::Mat& image, const Result& result);

struct MaskFiles {
  std::string semantic;             // empty if the result has no map
  std::vector<std::string> layers;  // one for each overlapping class
};

// Writes NAME.overlay.jpg and any masks, where `stem` is FOLDER/NAME, as `ppsuite predict --out` does.
MaskFiles write_pictures(const std::filesystem::path& stem, const cv::Mat& image, const Result& result);

// The object that `ppsuite predict --json` prints, on one line.
std::string to_json(const std::string& image_name, const Result& result, const MaskFiles& masks = {});

}  // namespace ppsuite::infer
