// Moving least squares: the similarity deformation of Schaefer, McPhail and Warren (2006), evaluated at every pixel.
#pragma once

#include <cstdint>

namespace ppsuite {

// Pairs of points, each as x, y in continuous pixels: the centre of the first pixel is (0.5, 0.5).
struct MlsControls {
  const double* source = nullptr;  // in the picture
  const double* target = nullptr;  // where each lands in the result
  int count = 0;                   // none gives a copy, and one a shift
};

struct MlsSizes {
  int width = 0, height = 0, channels = 1;  // of the picture
  int result_width = 0, result_height = 0;
};

// Both pictures are dense rows of interleaved channels. Sampling is bilinear, and repeats the picture's edge.
// Pixel is uint8_t, uint16_t or float.
template <typename Pixel>
void mls_warp(const Pixel* picture, const MlsSizes& sizes, const MlsControls& controls, Pixel* result);

}  // namespace ppsuite
