#include "header.hpp"

#include <map>
#include <stdexcept>
#include <string_view>

namespace ppsuite::infer {
namespace {

using namespace std::string_view_literals;
using Bytes = std::string_view;

enum Tag {
  kSubfileType = 254,
  kWidth = 256,
  kHeight = 257,
  kBits = 258,
  kPhotometric = 262,
  kOrientation = 274,
  kSamples = 277,
  kPlanar = 284,
  kExtraSamples = 338,
  kSampleFormat = 339,
};
enum Photometric { kWhiteIsZero, kBlackIsZero, kRgb, kPalette, kYCbCr = 6 };
enum SampleFormat { kUnsigned = 1, kSigned, kFloat };

constexpr Bytes kExifMark = "Exif\0\0"sv;
constexpr int kMostDirectories = 100;

struct CutShort : std::runtime_error {
  CutShort() : runtime_error("the file is cut short or damaged") {}
};

std::runtime_error only_in_python(const std::string& what) {
  return std::runtime_error("it is " + what + ", which only the ppsuite command reads");
}

bool starts_with(Bytes bytes, Bytes start) { return bytes.substr(0, start.size()) == start; }

Bytes slice(Bytes bytes, size_t start, size_t count) {
  if (start > bytes.size() || count > bytes.size() - start) throw CutShort();
  return bytes.substr(start, count);
}

uint32_t number(Bytes bytes, size_t start, size_t count, bool big_endian = true) {
  const Bytes digits = slice(bytes, start, count);
  uint32_t value = 0;
  for (size_t i = 0; i < count; ++i) value = value << 8 | static_cast<uint8_t>(digits[big_endian ? i : count - 1 - i]);
  return value;
}

// One page of a TIFF. EXIF data has the same form.
class Directory {
 public:
  explicit Directory(Bytes file, size_t link = 4) : file_(file), big_endian_(starts_with(file, "MM")) {
    const size_t start = read(link, 4), count = read(start, 2);
    for (size_t i = 0; i < count; ++i) entries_[read(start + 2 + 12 * i, 2)] = start + 2 + 12 * i;
    link_ = start + 2 + 12 * count;
  }

  std::optional<Directory> next() const {
    return read(link_, 4) ? std::optional(Directory(file_, link_)) : std::nullopt;
  }

  // The tag's first value.
  uint32_t get(Tag tag, uint32_t otherwise) const {
    return entries_.count(tag) ? read(place(tag), size(tag)) : otherwise;
  }

  void set_to_one(Tag tag, std::string& file) const {
    if (get(tag, 1) == 1) return;
    for (size_t i = 0; i < size(tag); ++i) file[place(tag) + i] = i == (big_endian_ ? size(tag) - 1 : 0);
  }

 private:
  uint32_t read(size_t start, size_t count) const { return number(file_, start, count, big_endian_); }
  size_t size(Tag tag) const { return read(entries_.at(tag) + 2, 2) == 3 ? 2 : 4; }
  size_t place(Tag tag) const {
    const size_t entry = entries_.at(tag);
    return read(entry + 4, 4) * size(tag) <= 4 ? entry + 8 : read(entry + 8, 4);
  }

  Bytes file_;
  bool big_endian_;
  std::map<uint32_t, size_t> entries_;
  size_t link_;
};

// EXIF's orientation, or else XMP's. Damaged metadata says nothing.
struct Metadata {
  Bytes exif, xmp;

  int orientation() const try {
    const Bytes tiff = exif.substr(starts_with(exif, kExifMark) ? kExifMark.size() : 0);
    if (const int own = tiff.empty() ? 0 : Directory(tiff).get(kOrientation, 0)) return own;
    for (const Bytes key : {"tiff:Orientation=\""sv, "tiff:Orientation>"sv}) {
      if (const size_t at = xmp.find(key); at != xmp.npos) return number(xmp, at + key.size(), 1) - '0';
    }
    return 1;
  } catch (const CutShort&) {
    return 1;
  }
};

Header jpeg_header(Bytes file) {
  constexpr uint32_t kScan = 0xDA, kApp1 = 0xE1;
  Header header;
  Metadata metadata;
  size_t at = 2;
  for (uint32_t marker; (marker = number(file, at + 1, 1)) != kScan || file[at] != '\xFF';) {
    if (file[at] != '\xFF' || marker == 0xFF || marker == 0) {  // padding, which decoders pass over
      ++at;
      continue;
    }
    const Bytes body = slice(file, at + 4, std::max(number(file, at + 2, 2), 2u) - 2);
    if (marker == kApp1 && starts_with(body, kExifMark) && metadata.exif.empty()) metadata.exif = body;
    if (marker == kApp1 && starts_with(body, "http://ns.adobe.com/xap/1.0/")) metadata.xmp = body;
    if (marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC) {  // the start of a frame
      header.height = number(body, 1, 2);
      header.width = number(body, 3, 2);
    }
    at += 4 + body.size();
  }
  if (file.find("\xFF\xD9", at) == file.npos) throw CutShort();  // OpenCV would make up the missing rows
  header.orientation = metadata.orientation();
  return header;
}

Header png_header(Bytes file) {
  Header header{number(file, 16, 4), number(file, 20, 4)};
  const uint32_t bits = number(file, 24, 1), colours = number(file, 25, 1);
  Metadata metadata;
  for (size_t at = 8; slice(file, at + 4, 4) != "IEND"; at += size_t{12} + number(file, at, 4)) {
    const Bytes name = slice(file, at + 4, 4), body = slice(file, at + 8, number(file, at, 4));
    if (name == "eXIf") metadata.exif = body;
    if (name == "iTXt" && starts_with(body, "XML:com.adobe.xmp")) metadata.xmp = body;
    if (name == "tRNS" && colours == 0 && 0 < bits && bits <= 8) {
      header.clear_grey = number(body, 0, 2) * 255 / ((1 << bits) - 1);
    }
  }
  if (bits == 16 && colours == 2) header.fourth = Header::Fourth::kUnused;  // as in Python
  header.orientation = metadata.orientation();
  return header;
}

Header webp_header(Bytes file) {
  Metadata metadata;
  const size_t end = size_t{8} + number(file, 4, 4, false);
  for (size_t at = 12; at + 8 <= end;) {
    const Bytes name = slice(file, at, 4), body = slice(file, at + 8, number(file, at + 4, 4, false));
    if (name == "ANIM") throw only_in_python("an animation");
    if (name == "EXIF") metadata.exif = body;
    if (name == "XMP ") metadata.xmp = body;
    at += 8 + body.size() + body.size() % 2;
  }
  return {1, 1, metadata.orientation()};
}

Header bmp_header(Bytes file) {
  const auto side = [&](size_t at) { return std::abs(int64_t{static_cast<int32_t>(number(file, at, 4, false))}); };
  const uint32_t length = number(file, 14, 4, false);
  if (length < 40) return {number(file, 18, 2, false), number(file, 20, 2, false)};
  const bool has_alpha = length >= 56 && number(file, 66, 4, false);
  return {side(18), side(22), 1, has_alpha ? Header::Fourth::kAlpha : Header::Fourth::kUnused};
}

Header tiff_header(std::string& file) {
  const Directory first(file);
  int count = 0;
  for (auto page = first.next(); page; page = page->next()) {
    const bool is_thumbnail = page->get(kSubfileType, 0) & 1;
    if (!is_thumbnail || ++count > kMostDirectories) throw only_in_python("a TIFF of several pages");
  }
  const uint32_t samples = first.get(kSamples, 1), bits = first.get(kBits, 1),
                 kind = first.get(kPhotometric, kBlackIsZero);
  const uint32_t format = first.get(kSampleFormat, kUnsigned);
  const bool is_shallow = (bits == 1 || bits == 8) && format == kUnsigned;
  const bool is_deep = (bits == 16 && format != kFloat) || (bits == 32 && format == kSigned) ||
                       ((bits == 32 || bits == 64) && format == kFloat);
  const bool is_grey =
      samples == 1 && (kind == kBlackIsZero || (is_shallow && (kind == kWhiteIsZero || kind == kPalette)));
  const bool is_colour = (kind == kRgb && (samples == 3 || samples == 4)) || (kind == kYCbCr && is_shallow);
  if (!is_grey && !is_colour) throw only_in_python("a TIFF whose bands are not grey, RGB or RGBA");
  if (!is_shallow && !is_deep) throw only_in_python("a TIFF of unusual " + std::to_string(bits) + "-bit values");
  if (is_deep && is_colour && first.get(kPlanar, 1) != 1) throw only_in_python("a deep TIFF with its bands apart");

  const int orientation = first.get(kOrientation, 1);
  first.set_to_one(kOrientation, file);
  first.set_to_one(kExtraSamples, file);  // or OpenCV would multiply the pixels by the fourth band
  return {first.get(kWidth, 0), first.get(kHeight, 0), orientation, Header::Fourth::kBand};
}

}  // namespace

Header read_header(std::string& file) {
  if (file.empty()) throw std::runtime_error("the file is empty");
  if (starts_with(file, "\xFF\xD8\xFF")) return jpeg_header(file);
  if (starts_with(file, "\x89PNG")) return png_header(file);
  if (starts_with(file, "RIFF") && slice(file, 8, 4) == "WEBP") return webp_header(file);
  if (starts_with(file, "BM")) return bmp_header(file);
  if (starts_with(file, "II*\0"sv) || starts_with(file, "MM\0*"sv)) return tiff_header(file);
  if (starts_with(file, "II+\0"sv) || starts_with(file, "MM\0+"sv)) throw only_in_python("a BigTIFF");
  if (starts_with(file, "%PDF")) throw only_in_python("a PDF");
  if (starts_with(file, "GIF8")) throw only_in_python("a GIF");
  throw std::runtime_error("it is not a JPEG, PNG, BMP, WebP or TIFF file");
}

}  // namespace ppsuite::infer
