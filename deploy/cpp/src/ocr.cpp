// From a picture to its text: a detector, a recogniser, and the reading order.
#include "alphabet.hpp"
#include "pairing.hpp"
#include "pixels.hpp"
#include "tasks.hpp"

namespace ppsuite::infer {
namespace {

constexpr int kWidestStrip = 16384;

}  // namespace

Result read_page(const Network& detector, const Network& recogniser, std::optional<double> threshold, cv::Mat image) {
  image = as_bytes(image);
  ReaderSettings settings = pair_models(detector.spec.ppocr, recogniser.spec.ppocr);
  settings.height = recogniser.spec.size.size;
  settings.max_width = recogniser.spec.size.max_side ? recogniser.spec.size.max_side : kWidestStrip;
  settings.min_score = threshold.value_or(settings.min_score);

  std::vector<Outline> outlines;
  for (TextShape& shape : find_at_chosen_scale(detector, image)) outlines.push_back(std::move(shape.outline));
  PageReader reader(view_of(image), outlines, settings);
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
