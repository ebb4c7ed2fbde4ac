// The settings of OCR that depend on which detector and which recogniser work together. Each is PP-OCR's or ours.
#pragma once

#include "page_reader.hpp"

namespace ppsuite {

// All but the size of a strip, which is the recogniser's own.
ReaderSettings pair_models(bool ppocr_detector, bool ppocr_recogniser);

// In the detector's input: the height at which it best finds small letters. Our maps have a quarter of the resolution.
inline double letter_height(bool ppocr_detector) { return ppocr_detector ? 8 : 11; }

}  // namespace ppsuite
