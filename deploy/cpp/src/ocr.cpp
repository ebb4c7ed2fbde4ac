// From a picture to its text: a detector, a recogniser, and the reading order.
#include "alphabet.hpp"
#include "pairing.hpp"
#include "pixels.hpp"
#include "print_size.hpp"
#include "tasks.hpp"

namespace ppsuite::infer {
namespace {

constexpr int kWidestStrip = 16384;

PictureView view_of(const cv::Mat& image) { return {image.data, image.cols, image.rows, image.channels()}; }

int long_side(cv::Size size) { return std::max(size.width, size.height); }

std::vector<Outline> detect_at(const Network& detector, const cv::Mat& image, double scale) {
  SizePolicy policy = detector.spec.size;
  policy.side = SizePolicy::Side::kLong;
  policy.size = std::max(cvRound(scale * long_side(image.size())), 1);
  policy.shrink = policy.enlarge = true;
  policy.max_side = 0;
  std::vector<Outline> outlines;
  for (TextShape& shape : find_shapes(detector, image, policy)) outlines.push_back(std::move(shape.outline));
  return outlines;
}

// The outlines of the text, found at the scale that the picture's print calls for.
std::vector<Outline> find_outlines(const Network& detector, const cv::Mat& image, double letter_height) {
  const double own_scale = 1.0 * long_side(Frame(image.size(), detector.spec.size).resized) / long_side(image.size());
  const std::vector<double> scales = working_scales(view_of(image), own_scale, letter_height);
  const std::vector<Outline> fine = detect_at(detector, image, scales[0]);
  if (scales.size() == 1) return fine;
  const std::vector<Outline> coarse = detect_at(detector, image, scales[1]);
  const ScaleChoice choice = choose_between_scales(fine, coarse, scales[0]);
  std::vector<Outline> outlines;
  for (int place : choice.fine) outlines.push_back(fine[place]);
  for (int place : choice.coarse) outlines.push_back(coarse[place]);
  return outlines;
}

}  // namespace

Result read_page(const Network& detector, const Network& recogniser, std::optional<double> threshold, cv::Mat image) {
  if (image.type() != CV_8UC1) image = to_rgb8(image);
  auto [settings, letter_height] = pair_models(detector.spec.ppocr, recogniser.spec.ppocr);
  settings.height = recogniser.spec.size.size;
  settings.max_width = recogniser.spec.size.max_side ? recogniser.spec.size.max_side : kWidestStrip;
  settings.min_score = threshold.value_or(settings.min_score);

  PageReader reader(view_of(image), find_outlines(detector, image, letter_height), settings);
  for (std::vector<Strip> strips; !(strips = reader.next_strips()).empty();) {
    std::vector<cv::Mat> pictures;
    for (Strip& strip : strips) pictures.emplace_back(strip.height, strip.width, image.type(), strip.pixels.data());
    reader.take(read_strips(recogniser, pictures));
  }

  Result result;
  std::string& page = result.text.emplace();
  std::vector<Instance>& words = result.instances.emplace();
  for (const Word& word : reader.words()) {
    if (!words.empty()) page += words.back().line == word.line ? ' ' : '\n';
    Instance& instance = words.emplace_back(text_instance(word.outline, word.score));
    instance.text = to_utf8(word.text);
    instance.line = word.line;
    page += *instance.text;
  }
  return result;
}

}  // namespace ppsuite::infer
