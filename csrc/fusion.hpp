// Merging the boxes that several models found in one picture.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "nms.hpp"

namespace ppsuite {

enum class FusionMethod { wbf, nmw, nms, soft_nms, soft_nms_linear };

// How weighted boxes fusion scores a cluster.
enum class FusedScore { avg, max, box_and_model_avg, absent_model_aware_avg };

struct FusionSettings {
  FusionMethod method = FusionMethod::wbf;
  FusedScore score = FusedScore::avg;
  double iou = 0.55;            // boxes of one class are of one object above this
  double skip = 0;              // boxes whose own score is lower take no part
  bool overflow = false;        // `avg` counts every box of a cluster, and may pass 1
  double sigma = 0.5;           // of Gaussian soft-NMS
  double least_decayed = 1e-3;  // soft-NMS keeps scores above this
  std::vector<double> weights;  // one for each model, or none. A model of weight 0 takes no part.
};

struct FusedBox {
  Box box;
  double score;
  int64_t source;  // the place in the input of its best member, whose class it has
};

// The boxes lie model after model, `counts[m]` of model m. Reversed corners are put in order; a box with no area, or
// with a value that is not finite, takes no part. The result is best first. Of equal scores, the earlier leads.
std::vector<FusedBox> fuse(const Box* boxes, const double* scores, const int64_t* classes,
                           const std::vector<size_t>& counts, const FusionSettings& settings);

}  // namespace ppsuite
