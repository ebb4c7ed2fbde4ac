#include "pixels.hpp"

#include <opencv2/imgproc.hpp>

#include "ppsuite/infer.hpp"

namespace ppsuite::infer {
namespace {

cv::Mat to_8_bits(const cv::Mat& image) {
  cv::Mat1f values;
  image.reshape(1).convertTo(values, CV_32F);
  for (float& value : values) value = std::isfinite(value) ? value : 0;
  double low, high;
  cv::minMaxLoc(values, &low, &high);
  low = std::min(low, 0.0);
  const float offset = low, gain = 255 / (high > low ? high - low : 1);
  cv::Mat1b bytes(values.size());
  std::transform(values[0], values[0] + values.total(), bytes[0],
                 [&](float value) { return cv::saturate_cast<uchar>(std::floor((value - offset) * gain + 0.5f)); });
  return cv::Mat(bytes).reshape(image.channels());
}

// One pixel's two nearest cells along an axis, and the share of the second.
struct Tap {
  int first, second;
  float share;
};

std::vector<Tap> taps(int start, int count, double cell, int cells, bool smooth) {
  std::vector<Tap> all;
  for (int pixel = start; pixel < start + count; ++pixel) {
    const double place = std::clamp((pixel + 0.5) / cell - 0.5, 0.0, cells - 1.0);
    const int first = smooth ? cvFloor(place) : cvRound(place);
    all.push_back({first, std::min(first + 1, cells - 1), smooth ? float(place - first) : 0});
  }
  return all;
}

template <typename Value>
cv::Mat sampled(const cv::Mat_<Value>& plane, const std::vector<Tap>& across, const std::vector<Tap>& down) {
  cv::Mat_<Value> result(down.size(), across.size());
  std::vector<float> row(plane.cols);
  for (size_t y = 0; y < down.size(); ++y) {
    const Value *above = plane[down[y].first], *below = plane[down[y].second];
    const float share = down[y].share;
    for (size_t x = 0; x < row.size(); ++x) row[x] = above[x] + share * (below[x] - above[x]);
    std::transform(across.begin(), across.end(), result[y], [&](const Tap& tap) {
      return cv::saturate_cast<Value>(row[tap.first] + tap.share * (row[tap.second] - row[tap.first]));
    });
  }
  return result;
}

}  // namespace

cv::Mat from_opencv(const cv::Mat& image) {
  if (image.empty() || image.dims != 2) throw ImageError("An image has two dimensions and at least one pixel.");
  cv::Mat own = image, rgb;
  if (image.depth() != CV_8U && image.depth() != CV_16U && image.depth() != CV_32F) image.convertTo(own, CV_32F);
  if (own.channels() != 3 && own.channels() != 4) return own.isContinuous() ? own : own.clone();
  cv::cvtColor(own, rgb, own.channels() == 3 ? cv::COLOR_BGR2RGB : cv::COLOR_BGRA2RGBA);
  return rgb;
}

cv::Mat3b to_rgb8(const cv::Mat& image) {
  const cv::Mat bytes =
      image.depth() == CV_8U ? image : to_8_bits(first_channels(image, std::min(image.channels(), 3)));
  if (bytes.channels() == 4) return flatten_alpha(bytes);
  if (bytes.channels() >= 3) return first_channels(bytes, 3);
  cv::Mat3b rgb;
  cv::cvtColor(first_channels(bytes, 1), rgb, cv::COLOR_GRAY2RGB);
  return rgb;
}

cv::Mat3b flatten_alpha(const cv::Mat4b& rgba) {
  cv::Mat1b alpha, grey;
  cv::extractChannel(rgba, alpha, 3);
  cv::Mat3b colour = first_channels(rgba, 3);
  if (!cv::countNonZero(alpha < 255)) return colour;
  cv::cvtColor(colour, grey, cv::COLOR_RGB2GRAY);
  const cv::Mat shown = alpha > 127;
  const int paper = cv::countNonZero(shown) && !cv::countNonZero(shown & (grey <= 127)) ? 0 : 255;
  uchar* value = colour.data;
  for (const uchar cover : alpha) {
    for (int channel = 0; channel < 3; ++channel, ++value)
      *value = (*value * cover + paper * (255 - cover) + 127) / 255;
  }
  return colour;
}

cv::Mat first_channels(const cv::Mat& image, int count) {
  if (image.channels() == count) return image;
  cv::Mat kept(image.size(), CV_MAKETYPE(image.depth(), count));
  std::vector<int> pairs;
  for (int i = 0; i < 2 * count; ++i) pairs.push_back(i / 2);
  cv::mixChannels(&image, 1, &kept, 1, pairs.data(), count);
  return kept;
}

cv::Mat resized(cv::Mat image, cv::Size size) {
  while (image.cols > 2 * size.width && image.rows > 2 * size.height) cv::resize(image, image, image.size() / 2);
  if (image.size() != size) cv::resize(image, image, size);
  return image;
}

cv::Mat enlarged(const cv::Mat& plane, cv::Size2d cell, cv::Rect window, bool smooth) {
  const auto across = taps(window.x, window.width, cell.width, plane.cols, smooth);
  const auto down = taps(window.y, window.height, cell.height, plane.rows, smooth);
  return plane.depth() == CV_8U ? sampled<uchar>(plane, across, down) : sampled<float>(plane, across, down);
}

}  // namespace ppsuite::infer
