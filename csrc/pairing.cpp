#include "pairing.hpp"

namespace ppsuite {

Pairing pair_models(bool ppocr_detector, bool ppocr_recogniser) {
  ReaderSettings reader;
  reader.min_score = 0.7f;
  // PP-OCR's detectors outline whole lines, loosely. Ours outline words, on maps with a quarter of the resolution.
  if (ppocr_detector) return {reader, 8};
  reader.margin = 0.05;
  reader.end_margin = 0.13;
  reader.join_gap = 0.7;
  if (ppocr_recogniser) {
    reader.margin = 0.2;
    reader.min_score = 0.8f;
  }
  return {reader, 11};
}

}  // namespace ppsuite
