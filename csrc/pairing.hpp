// The settings of OCR that depend on which detector and which recogniser work together.
#pragma once

#include "page_reader.hpp"

namespace ppsuite {

struct Pairing {
  ReaderSettings reader;  // but for the size of a strip, which is the recogniser's own
  double letter_height;   // in the detector's input, at which it best finds small letters
};

// Each part is either PP-OCR's or ours.
Pairing pair_models(bool ppocr_detector, bool ppocr_recogniser);

}  // namespace ppsuite
