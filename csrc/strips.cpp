#include "strips.hpp"

#include <algorithm>
#include <cstddef>

#include "vertex_math.hpp"

namespace ppsuite {
namespace {

constexpr int kMostSamples = 6;     // along each side of a strip's pixel
constexpr int kProfileHeight = 24;  // of the small strip in which gaps are sought
constexpr int kProfileWidth = 4096;

// Within [low, high], and `low` for NaN.
template <typename Number>
Number bounded(Number value, Number low, Number high) {
  return value > low ? (value < high ? value : high) : low;
}

int samples_for(double pixels, int steps) {
  return static_cast<int>(bounded<double>(std::ceil(pixels / steps / 1.5), 1, kMostSamples));
}

// Adds 65536 times the bilinear value at (x, y), where pixel centres are whole numbers.
template <int kChannels>
inline void add_sample(const PictureView& picture, float x, float y, uint32_t* sums) {
  const auto column = static_cast<int64_t>(bounded<float>(x, 0, picture.width - 1) * 256 + 0.5f);
  const auto row = static_cast<int64_t>(bounded<float>(y, 0, picture.height - 1) * 256 + 0.5f);
  const int64_t left = std::min<int64_t>(column >> 8, picture.width - 1),
                top = std::min<int64_t>(row >> 8, picture.height - 1);
  const uint32_t across = column & 255, down = row & 255;
  const uint8_t* upper = picture.pixels + (top * picture.width + left) * kChannels;
  const uint8_t* lower = top + 1 < picture.height ? upper + static_cast<size_t>(picture.width) * kChannels : upper;
  const int next = left + 1 < picture.width ? kChannels : 0;
  for (int c = 0; c < kChannels; ++c) {
    sums[c] += (upper[c] * (256 - across) + upper[c + next] * across) * (256 - down) +
               (lower[c] * (256 - across) + lower[c + next] * across) * down;
  }
}

template <int kChannels>
void sample(const PictureView& picture, const Ribbon& ribbon, Strip& strip) {
  struct Column {
    float x, y, dx, dy;
  };
  const int across = samples_for(ribbon_length(ribbon), strip.width),
            down = samples_for(ribbon_thickness(ribbon), strip.height);
  std::vector<Column> columns;
  for (const Rung& rung : space_rungs(ribbon, strip.width * across)) {
    const Vertex step = (rung.bottom - rung.top) * (1.0 / (strip.height * down)), start = rung.top + step * 0.5;
    const auto narrow = [](double value) { return static_cast<float>(bounded(value, -1e9, 1e9)); };
    columns.push_back({narrow(start.x - 0.5), narrow(start.y - 0.5), narrow(step.x), narrow(step.y)});
  }
  const float gain = 1 / (65536.0f * across * down);
  std::vector<uint32_t> sums(static_cast<size_t>(strip.width) * kChannels);
  for (int y = 0; y < strip.height; ++y) {
    std::fill(sums.begin(), sums.end(), 0);
    for (int row = y * down; row < (y + 1) * down; ++row) {
      for (int part = 0; part < across; ++part) {
        for (int x = 0; x < strip.width; ++x) {
          const Column& column = columns[x * across + part];
          add_sample<kChannels>(picture, column.x + row * column.dx, column.y + row * column.dy, &sums[x * kChannels]);
        }
      }
    }
    uint8_t* out = strip.pixels.data() + y * sums.size();
    for (size_t i = 0; i < sums.size(); ++i) out[i] = static_cast<uint8_t>(static_cast<int32_t>(sums[i]) * gain + 0.5f);
  }
}

// How much ink each column of a small strip holds: the spread of its values, with the strip's rims left out.
std::vector<double> ink_profile(const PictureView& picture, const Ribbon& ribbon) {
  const Strip strip = cut_strip(picture, ribbon, kProfileHeight, kProfileWidth);
  const int row_size = strip.width * picture.channels;
  std::vector<double> ink(strip.width);
  for (int i = 0; i < row_size; ++i) {
    uint8_t low = 255, high = 0;
    for (int y = 2; y < kProfileHeight - 2; ++y) {
      low = std::min(low, strip.pixels[y * row_size + i]);
      high = std::max(high, strip.pixels[y * row_size + i]);
    }
    ink[i / picture.channels] += high - low;
  }
  return ink;
}

// The middles of the gaps between stacked letters, as shares of the length, with 0 and 1 at the ends.
std::vector<double> letter_gaps(const std::vector<double>& ink) {
  constexpr int kLeastPitch = kProfileHeight * 2 / 5;
  const int width = static_cast<int>(ink.size());
  std::vector<double> sorted = ink;
  std::sort(sorted.begin(), sorted.end());
  const double blank = sorted[width / 30], inked = sorted[width * 2 / 3], limit = blank + 0.4 * (inked - blank);
  std::vector<double> gaps{0};
  for (int x = 0, last = 0; x < width; ++x) {
    const int start = x;
    while (x < width && ink[x] <= limit) ++x;
    const int middle = (start + x) / 2;
    if (x == start || start == 0 || x == width || middle - last < kLeastPitch || width - middle < kLeastPitch) continue;
    gaps.push_back((start + x) / 2.0 / width);
    last = middle;
  }
  gaps.push_back(1);
  return gaps;
}

}  // namespace

Strip cut_strip(const PictureView& picture, const Ribbon& ribbon, int height, int max_width) {
  Strip strip;
  strip.height = std::max(height, 1);
  const double width = strip.height * ribbon_length(ribbon) / std::max(ribbon_thickness(ribbon), 1.0);
  strip.width = static_cast<int>(bounded<double>(width + 0.5, 1, std::max(max_width, 1)));
  strip.pixels.resize(static_cast<size_t>(strip.width) * strip.height * picture.channels);
  picture.channels == 1 ? sample<1>(picture, ribbon, strip) : sample<3>(picture, ribbon, strip);
  return strip;
}

Strip cut_stacked_strip(const PictureView& picture, const Ribbon& ribbon, int height, int max_width) {
  const std::vector<double> gaps = letter_gaps(ink_profile(picture, ribbon));
  const int count = static_cast<int>(gaps.size()) - 1;
  std::vector<Strip> letters;
  Strip strip{0, std::max(height, 1), {}};
  for (int i = 0; i < count; ++i) {
    const Ribbon cell = turn_ribbon(slice_ribbon(ribbon, gaps[i], gaps[i + 1]), 3);
    strip.width += letters.emplace_back(cut_strip(picture, cell, height, max_width / count)).width;
  }
  for (int y = 0; y < strip.height; ++y) {
    for (const Strip& letter : letters) {
      const auto row = letter.pixels.begin() + static_cast<ptrdiff_t>(y) * letter.width * picture.channels;
      strip.pixels.insert(strip.pixels.end(), row, row + letter.width * picture.channels);
    }
  }
  return strip;
}

Ribbon open_ring(const PictureView& picture, const Ribbon& ribbon) {
  const double thickness = ribbon_thickness(ribbon);
  const double gap = norm(ribbon[0].middle() - ribbon.back().middle());
  if (ribbon.size() < 8 || !(gap < 0.6 * thickness && ribbon_length(ribbon) > 4 * thickness)) return ribbon;
  Ribbon closed = ribbon;
  closed.back() = closed[0];
  const std::vector<double> ink = ink_profile(picture, closed);
  const int width = static_cast<int>(ink.size());
  // Nearer columns weigh more, so that the seam falls in the middle of the gap.
  double least = 0;
  int seam = 0;
  for (int x = 0; x < width; ++x) {
    double near = 0;
    for (int offset = 1 - kProfileHeight; offset < kProfileHeight; ++offset) {
      const int closeness = kProfileHeight - std::abs(offset);
      near += ink[((x + offset) % width + width) % width] * closeness * closeness;
    }
    if (x > 0 && near >= least) continue;
    least = near;
    seam = x;
  }
  const double share = (seam + 0.5) / width;
  Ribbon opened = slice_ribbon(closed, share, 1);
  const Ribbon rest = slice_ribbon(closed, 0, share);
  opened.insert(opened.end(), rest.begin() + 1, rest.end());
  return opened;
}

}  // namespace ppsuite
