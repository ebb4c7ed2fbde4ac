// How small a picture's print is, so that a detector can be run at a scale that suits it.
#pragma once

#include <vector>

#include "strips.hpp"

namespace ppsuite {

struct PrintSize {
  int letters = 0;    // marks of one size that stand in rows
  double height = 0;  // of the smaller ones, in pixels
};

// Looks at ink alone, dark or light, in rows that run across or down. Linear in pixels.
PrintSize measure_print(const PictureView& picture);

// The scales at which to detect, given the one that the detector's size policy chose,
// and the height in its input at which it best finds small letters. With `fine`, a photograph that is much larger than
// that input is shrunk less, for the sake of distant signs.
// A second, if any, is coarser and serves only for text too large for the first.
std::vector<double> working_scales(const PictureView& picture, double own_scale, double letter_height, bool fine);

// The places of the `coarse` outlines to add to those found at the finer `scale`, and of the `fine` ones to keep.
struct ScaleChoice {
  std::vector<int> fine, coarse;
};
ScaleChoice choose_between_scales(const std::vector<Outline>& fine, const std::vector<Outline>& coarse, double scale);

}  // namespace ppsuite
