// Overlays and masks as files: ppsuite/api/mask_store.py.
#include <fstream>
#include <opencv2/imgcodecs.hpp>

#include "ppsuite/infer.hpp"

namespace ppsuite::infer {
namespace {

namespace fs = std::filesystem;

constexpr int kLongestJpegSide = 65500;

std::string encoded(const std::string& extension, const cv::Mat& picture) {
  std::vector<uchar> bytes;
  cv::imencode(extension, picture, bytes);
  return {bytes.begin(), bytes.end()};
}

std::string big_endian(uint32_t value) { return {char(value >> 24), char(value >> 16), char(value >> 8), char(value)}; }

std::string png_chunk(const std::string& name_and_body) {
  uint32_t crc = ~0u;
  for (const uchar byte : name_and_body) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  return big_endian(name_and_body.size() - 4) + name_and_body + big_endian(~crc);
}

// OpenCV writes no palettes, but a grey PNG needs only another colour type and the palette: Pascal VOC's.
std::string palette_png(const cv::Mat1b& indices) {
  constexpr size_t kSignature = 8, kHeaderChunk = 25, kColourType = 13;
  std::string png = encoded(".png", indices), header = png.substr(kSignature + 4, kHeaderChunk - 8), palette = "PLTE";
  header[kColourType] = 3;
  for (int index = 0; index < 256; ++index) {
    for (int band = 0; band < 3; ++band) {
      palette += char((index >> band & 1) << 7 | (index >> (3 + band) & 1) << 6 | (index >> (6 + band) & 1) << 5);
    }
  }
  return png.replace(kSignature, kHeaderChunk, png_chunk(header) + png_chunk(palette));
}

// Whole or not at all. Gives the file's name.
std::string write(const std::string& file, const std::string& bytes) {
  const std::string partial = file + ".partial";
  std::error_code error, ignored;
  if (std::ofstream(partial, std::ios::binary) << bytes << std::flush) {
    fs::rename(partial, file, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (!error) return file;
  fs::remove(partial, ignored);
  throw Error("Cannot write " + file + ": " + error.message() + ".");
}

// A class name as part of a file's name, on any system.
std::string plain(std::string name) {
  for (size_t i = 0; i < name.size(); ++i) {
    const bool is_bad_end = (i == 0 || i + 1 == name.size()) && (name[i] == '.' || name[i] == ' ');
    if (is_bad_end || uchar(name[i]) < ' ' || std::strchr("<>:\"/\\|?*", name[i])) name[i] = '_';
  }
  return name.empty() ? "_" : name;
}

}  // namespace

MaskFiles write_pictures(const fs::path& stem, const cv::Mat& image, const Result& result) {
  const cv::Mat overlay = draw(image, result);
  if (std::max(overlay.cols, overlay.rows) > kLongestJpegSide) throw ImageError("It is too long for a JPEG overlay.");
  write(stem.string() + ".overlay.jpg", encoded(".jpg", overlay));
  MaskFiles files;
  cv::Mat1b indices = result.layers.empty() ? result.semantic : cv::Mat1b(result.size, uchar(0));
  for (size_t i = 0; i < result.layers.size(); ++i) {  // where classes overlap, the last wins
    const std::string name = "." + std::to_string(i + 1) + "-" + plain(result.semantic_classes.at(i));
    files.layers.push_back(write(stem.string() + name + ".mask.png", encoded(".png", result.layers[i])));
    indices.setTo(i + 1, result.layers[i]);
  }
  if (!indices.empty()) files.semantic = write(stem.string() + ".mask.png", palette_png(indices));
  return files;
}

}  // namespace ppsuite::infer
