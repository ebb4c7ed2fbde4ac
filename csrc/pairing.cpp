#include "pairing.hpp"

namespace ppsuite {

ReaderSettings pair_models(bool ppocr_detector, bool ppocr_recogniser) {
  ReaderSettings reader;
  reader.min_score = 0.7f;
  if (ppocr_detector) return reader;  // it outlines whole lines, loosely; ours outline words
  reader.join_gap = 0.7;
  reader.min_score = 0.8f;
  reader.margin = ppocr_recogniser ? 0.2 : 0.05;
  reader.end_margin = ppocr_recogniser ? 0.13 : 0;
  if (!ppocr_recogniser) reader.sure = 0.9f;
  return reader;
}

}  // namespace ppsuite
