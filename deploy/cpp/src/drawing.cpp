// Overlays of results.
#include <opencv2/imgproc.hpp>

#include "alphabet.hpp"
#include "classes.hpp"
#include "pixels.hpp"

namespace ppsuite::infer {
namespace {

constexpr double kTint = 0.4;
constexpr size_t kFewMasks = 10;  // among more, captions would only hide them
constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;

// Bright colours, each far from those of nearby numbers.
cv::Scalar colour_of(size_t number) {
  cv::Mat3f colour(1, 1, cv::Vec3f(360 * std::fmod(0.33 + number * 0.618034, 1), 0.85 - 0.2 * (number % 2), 1));
  cv::cvtColor(colour, colour, cv::COLOR_HSV2BGR);
  return cv::Scalar(colour(0, 0)) * 255;
}

void tint(cv::Mat canvas, const cv::Mat& bits, cv::Scalar colour) {
  cv::Mat(canvas * (1 - kTint) + colour * kTint).copyTo(canvas, bits);
}

// OpenCV's font has only ASCII.
std::string printable(const std::string& text) {
  std::string ascii;
  for (char32_t code : from_utf8(text)) ascii += code < ' ' || code > '~' ? '?' : char(code);
  return ascii;
}

void draw_shape(cv::Mat3b& canvas, const Instance& instance, cv::Scalar colour) {
  const cv::Rect2d& box = instance.box;
  std::vector<cv::Point2d> outline = instance.polygon;
  if (outline.empty()) outline = {box.tl(), {box.br().x, box.y}, box.br(), {box.x, box.br().y}};
  std::vector<cv::Point> sixteenths;
  for (const cv::Point2d& point : outline) sixteenths.push_back((point - cv::Point2d(0.5, 0.5)) * 16);
  if (!instance.mask.empty()) tint(canvas(cv::Rect(box)), instance.mask, colour);
  const int thickness =
      instance.mask.empty() ? std::clamp(cvRound(std::min(canvas.cols, canvas.rows) / 400.0), 1, 3) : 1;
  cv::polylines(canvas, sixteenths, true, colour, thickness, cv::LINE_AA, 4);
}

void draw_caption(cv::Mat3b& canvas, const Instance& instance, cv::Scalar colour) {
  const std::string name = instance.label == "text" ? "" : instance.label + " ";
  const std::string caption = printable(instance.text.value_or(name + cv::format("%.2f", instance.score)));
  const double largest = std::max(std::min(canvas.cols, canvas.rows) / 40.0, 11.0);
  const double height = std::clamp(0.5 * std::min(instance.box.width, instance.box.height), 8.0, largest);
  const double scale = cv::getFontScaleFromHeight(kFont, cvRound(height));
  int descent;
  const cv::Size size = cv::getTextSize(caption, kFont, scale, 1, &descent);
  const cv::Point corner(std::max(std::min<int>(instance.box.x, canvas.cols - size.width - 2), 0),
                         std::max<int>(instance.box.y - size.height - descent - 1, 0));
  cv::rectangle(canvas, {corner, size + cv::Size(2, descent + 1)}, colour, cv::FILLED);
  cv::putText(canvas, caption, corner + cv::Point(1, size.height), kFont, scale, {}, 1, cv::LINE_AA);
}

void draw_instances(cv::Mat3b& canvas, const std::vector<Instance>& instances) {
  const auto colour = [&](size_t i) {  // boxes take their class's colour; outlines and masks one each
    return colour_of(instances[i].polygon.empty() ? std::hash<std::string>()(instances[i].label) % 997 : i);
  };
  for (size_t i = 0; i < instances.size(); ++i) draw_shape(canvas, instances[i], colour(i));
  for (size_t i = 0; i < instances.size(); ++i) {
    if (instances[i].mask.empty() || instances.size() <= kFewMasks) draw_caption(canvas, instances[i], colour(i));
  }
}

void add_text_below(cv::Mat3b& canvas, const std::string& text) {
  constexpr double kScale = 0.6;
  const int width = cv::getTextSize(text, kFont, kScale, 1, nullptr).width + 4;
  cv::Mat3b sheet;
  cv::copyMakeBorder(canvas, sheet, 0, 26, 0, std::max(width - canvas.cols, 0), cv::BORDER_CONSTANT,
                     cv::Scalar::all(255));
  cv::putText(sheet, text, {2, canvas.rows + 18}, kFont, kScale, {}, 1, cv::LINE_AA);
  canvas = sheet;
}

}  // namespace

cv::Mat3b draw(const cv::Mat& image, const Result& result) {
  if (image.size() != result.size) throw ImageError("The result is of a picture of another size.");
  cv::Mat3b canvas;
  cv::cvtColor(to_rgb8(first_channels(from_opencv(image), std::min(image.channels(), 3))), canvas, cv::COLOR_RGB2BGR);
  for (size_t i = 0; i < result.layers.size(); ++i) tint(canvas, result.layers[i], colour_of(i));
  const bool has_masks = result.instances && !result.instances->empty() && !result.instances->front().mask.empty();
  if (!result.semantic.empty() && !has_masks) {
    for (size_t i = is_background(result.semantic_classes.at(0)); i < result.semantic_classes.size(); ++i) {
      if (const cv::Mat bits = result.semantic == i; cv::countNonZero(bits)) tint(canvas, bits, colour_of(i));
    }
  }
  if (result.instances) draw_instances(canvas, *result.instances);
  if (result.text && !result.instances) add_text_below(canvas, printable(*result.text));
  return canvas;
}

}  // namespace ppsuite::infer
