// From a file to the pixels that ppsuite/images.py gives.
#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "header.hpp"
#include "pixels.hpp"
#include "ppsuite/infer.hpp"

namespace ppsuite::infer {
namespace {

std::string contents_of(const std::filesystem::path& file) {
  if (std::filesystem::is_directory(file))
    throw std::runtime_error("it is a folder. Name its pictures, as in DIR/*.jpg");
  const auto size = std::filesystem::file_size(file);
  if (size > INT_MAX) throw std::runtime_error("it is over 2 GB");
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), size))
    throw std::system_error(errno, std::generic_category());
  return bytes;
}

cv::Mat turned(cv::Mat image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  if (orientation > 4) image = image.t();
  constexpr int kFlips[] = {1, -1, 0};  // left to right, both ways, top to bottom
  if (orientation != 5) cv::flip(image, image, kFlips[(orientation - 2) % 4]);
  return image;
}

cv::Mat without_transparency(cv::Mat image, const Header& header) {
  if (header.clear_grey && image.type() == CV_8UC1) {
    cv::merge(std::vector<cv::Mat>{image, image, image, image != *header.clear_grey}, image);
  }
  if (image.channels() != 4 || header.fourth == Header::Fourth::kBand) return image;
  if (header.fourth == Header::Fourth::kUnused) return first_channels(image, 3);
  if (image.depth() == CV_16U) image.convertTo(image, CV_8U, 1.0 / 256, -127.5 / 256);  // the high byte
  cv::Mat bgr;
  cv::cvtColor(flatten_alpha(from_opencv(image)), bgr, cv::COLOR_RGB2BGR);
  return bgr;
}

cv::Mat decode(std::string bytes) {
  const Header header = read_header(bytes);
  if (const double pixels = 1.0 * header.width * header.height; !(0 < pixels && pixels <= kMostPixels)) {
    throw std::runtime_error("it is " + std::to_string(header.width) + " x " + std::to_string(header.height) +
                             " pixels, and the limit is 1 to 500,000,000 pixels");
  }
  const cv::Mat image = cv::imdecode(cv::Mat(1, bytes.size(), CV_8U, bytes.data()), cv::IMREAD_UNCHANGED);
  if (image.empty()) throw std::runtime_error("the file is damaged, or OpenCV lacks its compression");
  return turned(without_transparency(image, header), header.orientation);
}

}  // namespace

cv::Mat read_image(const std::filesystem::path& file) {
  const auto failure = [&](const std::string& why) {
    return ImageError("Cannot read " + file.string() + ": " + why + ".");
  };
  try {
    return decode(contents_of(file));
  } catch (const std::system_error& error) {
    throw failure(error.code().message());
  } catch (const cv::Exception& error) {
    throw failure(error.err);
  } catch (const std::exception& error) {
    throw failure(error.what());
  }
}

}  // namespace ppsuite::infer
