// What a picture's file says of itself, where OpenCV's decoders would miss it or get it wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ppsuite::infer {

struct Header {
  int64_t width = 1, height = 1;                                         // left so for WebP, which cannot be too large
  int orientation = 1;                                                   // as EXIF numbers it
  enum class Fourth { kAlpha, kBand, kUnused } fourth = Fourth::kAlpha;  // what a fourth channel is
  std::optional<int> clear_grey;                                         // the level that is transparent
};

// Throws std::runtime_error, with the reason, for a file that is cut short or cannot be read as Python reads it.
// It rewrites those of a TIFF's tags that would make OpenCV change the pixels.
Header read_header(std::string& file);

}  // namespace ppsuite::infer
