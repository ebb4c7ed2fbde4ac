// Changes of depth, channels and size. Within the library, colour is in RGB order, as it is in Python.
#pragma once

#include <opencv2/core.hpp>

namespace ppsuite::infer {

constexpr double kMostPixels = 500e6;

// From a caller's picture to one in RGB order, of 8 or 16 bits or floats.
cv::Mat from_opencv(const cv::Mat& image);

// Three 8-bit channels for any picture. Deeper values are scaled so that the brightest becomes 255.
cv::Mat3b to_rgb8(const cv::Mat& image);

// The picture on white, or on black if all that it shows is light, such as white text.
cv::Mat3b flatten_alpha(const cv::Mat4b& rgba);

cv::Mat first_channels(const cv::Mat& image, int count);

// Bilinear. Halving first keeps a large reduction from skipping pixels.
cv::Mat resized(cv::Mat image, cv::Size size);

// A window of the plane as it is when each of its cells covers `cell` pixels. Smooth is bilinear; the edge repeats.
// OpenCV 4's warps round places to 1/32 of a cell, which would move the edges of masks.
cv::Mat enlarged(const cv::Mat& plane, cv::Size2d cell, cv::Rect window, bool smooth = true);

}  // namespace ppsuite::infer
