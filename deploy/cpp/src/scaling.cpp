#include "scaling.hpp"

#include <opencv2/imgproc.hpp>

#include "pixels.hpp"
#include "ppsuite/infer.hpp"

namespace ppsuite::infer {
namespace {

constexpr double kSampled = 1 << 16;  // pixels
constexpr double kPeakShare = 0.5, kNoiseSpans = 24, kLeastWholeSpan = 12;

// NumPy's, which interpolates. It reorders the values, and gives 0 for none.
double percentile(std::vector<float>& values, double percent) {
  if (values.empty()) return 0;
  const double place = percent / 100 * (values.size() - 1);
  const auto below = values.begin() + static_cast<size_t>(place);
  std::nth_element(values.begin(), below, values.end());
  const double above = below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return *below + (above - *below) * (place - std::floor(place));
}

// The lowest and highest value that a whole 2 x 2 block reaches.
std::pair<double, double> extremes(const cv::Mat& plane) {
  const cv::Rect inner(cv::Point(plane.cols > 1, plane.rows > 1), cv::Point(plane.size()));
  const cv::Mat block = cv::Mat::ones(2, 2, CV_8U);
  cv::Mat blocks;
  double darkest, brightest;
  cv::dilate(plane, blocks, block);
  cv::minMaxLoc(blocks(inner), &darkest);
  cv::erode(plane, blocks, block);
  cv::minMaxLoc(blocks(inner), nullptr, &brightest);
  return {darkest, brightest};
}

// The median, and the distance between two percentiles, with floors for few objects and for noise.
std::pair<double, double> middle_and_span(const cv::Mat& plane, std::array<double, 2> percentiles) {
  const int step = std::ceil(std::sqrt(plane.total() / kSampled));
  std::vector<float> sample, noise, row;
  for (int y = 0; y < plane.rows; y += step) {
    plane.row(y).convertTo(row, CV_32F);
    for (int x = 0; x < plane.cols; x += step) {
      sample.push_back(row[x]);
      if (x + 1 < plane.cols) noise.push_back(std::abs(row[x + 1] - row[x]));
    }
  }
  const double middle = percentile(sample, 50);
  const auto [darkest, brightest] = extremes(plane);
  const double span =
      std::max({percentile(sample, percentiles[1]) - percentile(sample, percentiles[0]),
                kPeakShare * std::max(brightest - middle, middle - darkest), kNoiseSpans * percentile(noise, 50),
                plane.depth() == CV_32F ? 1e-3 * std::abs(middle) : kLeastWholeSpan});
  return {middle, span ? span : 1};
}

// Pixels with no data take their band's median.
cv::Mat finite(const cv::Mat& image) {
  if (image.depth() != CV_32F || cv::checkRange(image)) return image;
  std::vector<cv::Mat1f> bands;
  cv::split(image, bands);
  const auto is_missing = [](float value) { return !std::isfinite(value); };
  for (cv::Mat1f& band : bands) {
    std::vector<float> known;
    std::remove_copy_if(band.begin(), band.end(), std::back_inserter(known), is_missing);
    std::replace_if(band.begin(), band.end(), is_missing, float(percentile(known, 50)));
  }
  cv::Mat filled;
  cv::merge(bands, filled);
  return filled;
}

// The last band is dropped if it only says that a grey or RGB picture is opaque.
cv::Mat without_alpha(const cv::Mat& image) {
  if (image.depth() == CV_32F || (image.channels() != 2 && image.channels() != 4)) return image;
  cv::Mat last;
  cv::extractChannel(image, last, image.channels() - 1);
  const bool is_opaque = !cv::countNonZero(last < (image.depth() == CV_8U ? 0xFF : 0xFFFF));
  return is_opaque ? first_channels(image, image.channels() - 1) : image;
}

ImageError wrong_bands(const std::string& wanted, const cv::Mat& image) {
  return ImageError("The model takes " + wanted + " bands, and the image has " + std::to_string(image.channels()) +
                    ".");
}

template <typename Value>
void write_plane(const cv::Mat& plane, Level level, cv::Mat& batch, int item, int channel) {
  for (int y = 0; y < plane.rows; ++y) {
    std::transform(plane.ptr<Value>(y), plane.ptr<Value>(y) + plane.cols, batch.ptr<float>(item, channel, y),
                   [level](Value value) { return value * level.gain + level.bias; });
  }
}

}  // namespace

cv::Mat Scaling::conform(const cv::Mat& image) const {
  if (colour == Colour::kBands) {
    if (image.channels() != channels) throw wrong_bands(std::to_string(channels), image);
    return finite(image);
  }
  if (colour == Colour::kRgb && mode == Mode::kPercentile) {
    const cv::Mat deep = finite(without_alpha(image));
    if (deep.channels() != 1 && deep.channels() != 3) throw wrong_bands("1 or 3", deep);
    return deep;
  }
  if (image.type() == CV_8UC1) return image;
  if (colour == Colour::kRgb) return to_rgb8(image);
  cv::Mat converted;
  cv::cvtColor(to_rgb8(image), converted, colour == Colour::kGrey ? cv::COLOR_RGB2GRAY : cv::COLOR_RGB2BGR);
  return converted;
}

Levels Scaling::levels(const cv::Mat& image) const {
  std::vector<double> lows(image.channels(), 0), spans(image.channels(), white);
  if (mode == Mode::kPercentile) {
    cv::Mat plane;
    for (int i = 0; i < image.channels(); ++i) {
      cv::extractChannel(image, plane, i);
      std::tie(lows[i], spans[i]) = middle_and_span(plane, percentiles);
    }
    const double widest = *std::max_element(spans.begin(), spans.end());
    if (colour != Colour::kBands) spans.assign(spans.size(), widest);  // colours keep their proportions
  }
  if (mode == Mode::kStandard) {
    cv::Scalar middle, spread;
    cv::meanStdDev(image.reshape(1), middle, spread);
    lows.assign(lows.size(), middle[0]);
    spans.assign(spans.size(), spread[0] + white / 100);  // a blank picture stays blank
  }
  Levels all;
  for (int i = 0; i < channels; ++i) {
    const double low = lows[i % lows.size()], span = spans[i % spans.size()];
    all.push_back({float(1 / (span * deviation[i])), float(-(low / span + mean[i]) / deviation[i])});
  }
  return all;
}

void write_planes(const cv::Mat& image, const Levels& levels, cv::Mat& batch, int item) {
  std::vector<cv::Mat> planes;
  cv::split(image, planes);
  const auto write = image.depth() == CV_8U    ? write_plane<uchar>
                     : image.depth() == CV_16U ? write_plane<ushort>
                                               : write_plane<float>;
  for (size_t i = 0; i < levels.size(); ++i) write(planes[i % planes.size()], levels[i], batch, item, i);
}

}  // namespace ppsuite::infer
