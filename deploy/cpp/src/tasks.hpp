// From a picture to its result, for each task: ppsuite/tasks/*/decode.py and ppsuite/ocr.py.
#pragma once

#include "network.hpp"
#include "page_reader.hpp"
#include "text_shapes.hpp"

namespace ppsuite::infer {

Result find_text(const Network& network, const cv::Mat& image);
Result read_word(const Network& network, const cv::Mat& image);
Result segment(const Network& network, const cv::Mat& image);
Result detect(const Network& network, const cv::Mat& image);
Result read_page(const Network& detector, const Network& recogniser, std::optional<double> threshold, cv::Mat image);

// The parts of which OCR is made.
cv::Mat as_bytes(const cv::Mat& image);  // 8-bit grey or RGB, as the next two take
PictureView view_of(const cv::Mat& image);
std::vector<TextShape> find_at_chosen_scale(const Network& network, const cv::Mat& image);
Instance text_instance(const Outline& outline, double score);
std::vector<Reading> read_strips(const Network& network, const std::vector<cv::Mat>& strips);

}  // namespace ppsuite::infer
