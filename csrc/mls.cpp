#include "mls.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <vector>

// The same source is compiled for AVX2 too, and chosen at load time. Neither form fuses a multiply with an add,
// so both give the same pixels.
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define PPSUITE_VECTOR_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define PPSUITE_VECTOR_CLONES
#endif

namespace ppsuite {
namespace {

constexpr int kRun = 104;             // pixels of a row that are mapped at once
constexpr int kLanes = 8;             // a run is rounded up to whole vectors
constexpr float kSoftening = 1e-12f;  // keeps the weight finite on a control point
constexpr float kLeastSpread = 1e-9f;  // under this the points coincide, and give no turn or scale

// A point of the result in pixel indices, and the step from it to its source.
struct Control {
  float x, y, step_x, step_y;
};

// For each pixel of a run: the picture's pixel above and left of its source, and the shares of the next ones.
struct Taps {
  int column[kRun], row[kRun];
  float right[kRun], down[kRun];
};

// With points as complex numbers, d = control - pixel, w = 1 / |d|^2 and * for a weighted mean, the source is
//   pixel + step* - d* sum(w conj(d - d*) step) / sum(w |d - d*|^2).
// That is the usual formula, arranged so that single precision is enough.
PPSUITE_VECTOR_CLONES
void map_run(const std::vector<Control>& controls, const MlsSizes& sizes, int left, int top, int length,
             float* __restrict weights, Taps& __restrict taps) {
  length = std::min((length + kLanes - 1) / kLanes, kRun / kLanes) * kLanes;
  float x[kRun], total[kRun] = {}, mean_x[kRun] = {}, mean_y[kRun] = {}, step_x[kRun] = {}, step_y[kRun] = {};
  float spread[kRun] = {}, real[kRun] = {}, imaginary[kRun] = {};
  const float y = static_cast<float>(top);
  for (int i = 0; i < length; ++i) x[i] = static_cast<float>(left + i);

  for (size_t k = 0; k < controls.size(); ++k) {
    const Control control = controls[k];
    const float dy = control.y - y;
    for (int i = 0; i < length; ++i) {
      const float dx = control.x - x[i], w = 1 / (dx * dx + (dy * dy + kSoftening));
      weights[k * kRun + i] = w;
      total[i] += w;
      mean_x[i] += w * dx, mean_y[i] += w * dy;
      step_x[i] += w * control.step_x, step_y[i] += w * control.step_y;
    }
  }
  for (int i = 0; i < length; ++i) {
    const float share = 1 / (total[i] + 1e-30f);
    mean_x[i] *= share, mean_y[i] *= share, step_x[i] *= share, step_y[i] *= share;
  }
  for (size_t k = 0; k < controls.size(); ++k) {
    const Control control = controls[k];
    for (int i = 0; i < length; ++i) {
      const float dx = control.x - x[i] - mean_x[i], dy = control.y - y - mean_y[i];
      const float wx = weights[k * kRun + i] * dx, wy = weights[k * kRun + i] * dy;
      const float ex = control.step_x - step_x[i], ey = control.step_y - step_y[i];
      spread[i] += wx * dx + wy * dy;
      real[i] += wx * ex + wy * ey, imaginary[i] += wx * ey - wy * ex;
    }
  }

  const float last_x = static_cast<float>(sizes.width - 1), last_y = static_cast<float>(sizes.height - 1);
  for (int i = 0; i < length; ++i) {
    const float share = static_cast<float>(spread[i] > kLeastSpread) / (spread[i] + 1e-30f);
    const float a = real[i] * share, b = imaginary[i] * share;
    const float source_x = x[i] + step_x[i] - (mean_x[i] * a - mean_y[i] * b);
    const float source_y = y + step_y[i] - (mean_x[i] * b + mean_y[i] * a);
    taps.right[i] = source_x > 0 ? source_x : 0, taps.down[i] = source_y > 0 ? source_y : 0;  // NaN becomes 0
  }
  for (int i = 0; i < length; ++i) {
    taps.right[i] = taps.right[i] < last_x ? taps.right[i] : last_x;
    taps.down[i] = taps.down[i] < last_y ? taps.down[i] : last_y;
  }
  const int most_column = std::max(sizes.width - 2, 0), most_row = std::max(sizes.height - 2, 0);
  for (int i = 0; i < length; ++i) {
    const int column = static_cast<int>(taps.right[i]), row = static_cast<int>(taps.down[i]);
    taps.column[i] = column < most_column ? column : most_column, taps.row[i] = row < most_row ? row : most_row;
    taps.right[i] -= static_cast<float>(taps.column[i]), taps.down[i] -= static_cast<float>(taps.row[i]);
  }
}

inline float blend(float top_left, float top_right, float bottom_left, float bottom_right, float right, float down) {
  const float top = top_left + right * (top_right - top_left);
  return top + down * (bottom_left + right * (bottom_right - bottom_left) - top);
}

template <typename Pixel>
void sample_run(const Pixel* picture, const MlsSizes& sizes, const Taps& taps, int length, Pixel* result) {
  const ptrdiff_t channels = sizes.channels, line = channels * sizes.width;
  const ptrdiff_t right = sizes.width > 1 ? channels : 0, down = sizes.height > 1 ? line : 0;
  for (int i = 0; i < length; ++i) {
    const Pixel* above = picture + taps.row[i] * line + taps.column[i] * channels;
    const Pixel* below = above + down;
    for (ptrdiff_t c = 0; c < channels; ++c) {
      const float value = blend(above[c], above[c + right], below[c], below[c + right], taps.right[i], taps.down[i]);
      *result++ = static_cast<Pixel>(std::is_integral_v<Pixel> ? value + 0.5f : value);
    }
  }
}

// The same for grey or colour bytes, in a picture of 2 x 2 or more on a little-endian processor. The four pixels of
// each tap are first copied to arrays, a pixel to a word, so that the arithmetic runs in vectors.
template <int kChannels>
PPSUITE_VECTOR_CLONES void sample_bytes(const uint8_t* picture, const MlsSizes& sizes, const Taps& taps, int length,
                                        uint8_t* result) {
  constexpr int kRead = kChannels == 1 ? 2 : 4;  // bytes at a time, which never pass the ends of two pixels
  constexpr int kSecond = 2 * kChannels - kRead, kSecondShift = 8 * (kRead - kChannels);
  const auto read = [](const uint8_t* place) {
    uint32_t word = 0;
    std::memcpy(&word, place, kRead);
    return word;
  };
  const ptrdiff_t line = static_cast<ptrdiff_t>(kChannels) * sizes.width;
  uint32_t corners[4][kRun], blended[kRun];
  for (int i = 0; i < length; ++i) {
    const uint8_t* above = picture + taps.row[i] * line + static_cast<ptrdiff_t>(taps.column[i]) * kChannels;
    corners[0][i] = read(above), corners[1][i] = read(above + kSecond);
    corners[2][i] = read(above + line), corners[3][i] = read(above + line + kSecond);
  }
  for (int i = 0; i < length; ++i) {
    blended[i] = 0;
    for (int shift = 0; shift < 8 * kChannels; shift += 8) {
      const auto level = [&](int corner) {
        return static_cast<float>(static_cast<int>(corners[corner][i] >> (shift + corner % 2 * kSecondShift) & 255));
      };
      const float value = blend(level(0), level(1), level(2), level(3), taps.right[i], taps.down[i]);
      blended[i] |= static_cast<uint32_t>(static_cast<int>(value + 0.5f)) << shift;
    }
  }
  for (int i = 0; i < length; ++i) std::memcpy(result + i * kChannels, blended + i, kChannels);
}

template <typename Pixel>
auto sampler_for(const MlsSizes& sizes) {
  if constexpr (std::is_same_v<Pixel, uint8_t>) {
    const uint16_t one = 1;
    const bool fits = sizes.width > 1 && sizes.height > 1 && *reinterpret_cast<const uint8_t*>(&one) == 1;
    if (fits && sizes.channels == 1) return &sample_bytes<1>;
    if (fits && sizes.channels == 3) return &sample_bytes<3>;
  }
  return &sample_run<Pixel>;
}

}  // namespace

template <typename Pixel>
void mls_warp(const Pixel* picture, const MlsSizes& sizes, const MlsControls& controls, Pixel* result) {
  if (sizes.result_width < 1 || sizes.result_height < 1 || sizes.channels < 1) return;
  if (sizes.width < 1 || sizes.height < 1) {
    std::fill_n(result, static_cast<size_t>(sizes.result_width) * sizes.result_height * sizes.channels, Pixel{});
    return;
  }
  std::vector<Control> points;
  points.reserve(std::max(controls.count, 0));
  for (int k = 0; k < controls.count; ++k) {
    const double *from = controls.source + 2 * k, *to = controls.target + 2 * k;
    points.push_back({static_cast<float>(to[0] - 0.5), static_cast<float>(to[1] - 0.5),
                      static_cast<float>(from[0] - to[0]), static_cast<float>(from[1] - to[1])});
  }
  const auto sample = sampler_for<Pixel>(sizes);
  std::vector<float> weights(points.size() * kRun);
  Taps taps;
  for (int top = 0; top < sizes.result_height; ++top) {
    for (int left = 0; left < sizes.result_width; left += kRun) {
      const int length = std::min(kRun, sizes.result_width - left);
      map_run(points, sizes, left, top, length, weights.data(), taps);
      sample(picture, sizes, taps, length, result);
      result += static_cast<ptrdiff_t>(length) * sizes.channels;
    }
  }
}

template void mls_warp(const uint8_t*, const MlsSizes&, const MlsControls&, uint8_t*);
template void mls_warp(const uint16_t*, const MlsSizes&, const MlsControls&, uint16_t*);
template void mls_warp(const float*, const MlsSizes&, const MlsControls&, float*);

}  // namespace ppsuite
