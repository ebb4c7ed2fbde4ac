#include "alphabet.hpp"
#include "pixels.hpp"
#include "tasks.hpp"

namespace ppsuite::infer {
namespace {

void check(const Options& options) {
  if (options.threshold && !(0 <= *options.threshold && *options.threshold <= 1)) {
    throw Error("--threshold must be from 0 to 1.");
  }
  if (options.threads < 0 || options.gpu.value_or(0) < 0) throw Error("Threads and GPU numbers cannot be negative.");
}

Spec ocr_part(const std::filesystem::path& folder, const std::string& task, const std::string& role) {
  Spec spec = read_spec(folder);
  if (spec.task != task) throw Error(folder.string() + " is a " + spec.task + " model, not a text " + role + ".");
  return spec;
}

}  // namespace

Model Model::load(const std::filesystem::path& folder, const Options& options) {
  check(options);
  Spec spec = read_spec(folder);
  limit_characters(spec, options);
  if (options.threshold) std::visit([&](auto& decoding) { decoding.threshold = *options.threshold; }, spec.decoder);
  const std::map<std::string, decltype(&segment)> tasks{
      {"textdet", find_text}, {"textrec", read_word}, {"segment", segment}, {"detect", detect}};
  const auto label = tasks.at(spec.task);
  const auto network = std::make_shared<const Network>(std::move(spec), options);
  return Model([label, network](const cv::Mat& image) { return label(*network, image); });
}

Model Model::load_ocr(const std::filesystem::path& detector, const std::filesystem::path& recogniser,
                      const Options& options) {
  check(options);
  Spec finding = ocr_part(detector, "textdet", "detector"), reading = ocr_part(recogniser, "textrec", "recogniser");
  limit_characters(reading, options);
  const auto finder = std::make_shared<const Network>(std::move(finding), options);
  const auto reader = std::make_shared<const Network>(std::move(reading), options);
  return Model([finder, reader, threshold = options.threshold](const cv::Mat& image) {
    return read_page(*finder, *reader, threshold, image);
  });
}

Result Model::operator()(const cv::Mat& image) const {
  Result result = label_(from_opencv(image));
  result.size = image.size();
  return result;
}

}  // namespace ppsuite::infer
