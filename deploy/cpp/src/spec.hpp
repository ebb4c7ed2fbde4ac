// model.json, as ppsuite/runtime/spec.py and each task's `Decoding` describe it, with the same defaults.
#pragma once

#include <variant>

#include "ppsuite/infer.hpp"
#include "scaling.hpp"
#include "size_policy.hpp"

namespace ppsuite::infer {

struct PanDecoding {
  double threshold = 0.88, text_threshold = 0.5, kernel_threshold = 0.5, kernel_share = 0;
  std::optional<double> max_distance = 6;
  int min_area = 16;
  bool rectangles = false, choose_scale = false;
};

struct DbDecoding {
  double threshold = 0.6, text_threshold = 0.3, unclip_ratio = 1.5;
  bool rectangles = false;
};

struct WordDecoding {
  double threshold = 0;
  bool ctc = true, read_padding = false;
  std::optional<std::string> chars;
  std::vector<int32_t> read_as;  // made from `chars`: the class that each counts for
};

struct MaskDecoding {
  std::optional<double> threshold;
  double mask_threshold = 0.5, kernel_threshold = 0.5;
  int min_area = 0, fill_holes = 0;
  bool light_network = false;
};

struct BoxDecoding {
  double threshold = 0.25, iou = 0.6;
  bool across_classes = false;
  int max_boxes = 1000;
};

struct Spec {
  std::filesystem::path folder;
  std::string task;
  bool ppocr = false, onednn = true;
  SizePolicy size;
  Scaling scaling;
  std::vector<std::string> outputs, classes, semantic_classes;
  std::variant<PanDecoding, DbDecoding, WordDecoding, MaskDecoding, BoxDecoding> decoder;
};

// Of a model folder or a run folder.
Spec read_spec(const std::filesystem::path& path);

}  // namespace ppsuite::infer
