#include "spec.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

namespace ppsuite::infer {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Names = std::vector<std::string>;

constexpr int kFormatVersion = 1;
constexpr int kLargestSide = 1 << 20, kLargestCount = 2'000'000'000;
constexpr double kTiny = 1e-30, kHuge = 1e30;

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

// One group of settings. A missing key leaves its value alone.
class Fields {
 public:
  Fields(const Json& root, const std::string& group) : fields_(root.at(group)), group_(group) {
    require(fields_.is_object(), group + " is not an object");
  }

  template <typename Value>
  void read(const std::string& key, Value& value) {
    if (const Json* field = find(key)) field->get_to(value);
  }

  template <typename Number>
  void number(const std::string& key, Number& value, double least, double most) {
    const Json* field = find(key);
    if (!field) return;
    require(field->is_number() && least <= field->get<double>() && field->get<double>() <= most,
            group_ + "." + key + " is not a number in its range");
    value = static_cast<Number>(field->get<double>());
  }

  void nullable(const std::string& key, std::optional<double>& value, double least, double most) {
    const Json* field = find(key);
    if (field && field->is_null()) return value.reset();
    if (field) number(key, value.emplace(), least, most);
  }

  void fraction(const std::string& key, double& value) { number(key, value, 0, 1); }

  // The place of the value among the choices.
  int choice(const std::string& key, const Names& choices, std::string value) {
    read(key, value);
    const auto found = std::find(choices.begin(), choices.end(), value);
    require(found != choices.end(), group_ + "." + key + " cannot be '" + value + "'");
    return found - choices.begin();
  }

  const Json* find(const std::string& key) {
    known_.insert(key);
    return fields_.contains(key) ? &fields_[key] : nullptr;
  }

  // A setting that is not understood would change the results unseen.
  void refuse_others() const {
    for (const auto& field : fields_.items())
      require(known_.count(field.key()), "unknown key " + group_ + "." + field.key());
  }

 private:
  const Json& fields_;
  std::string group_;
  std::set<std::string> known_;
};

SizePolicy read_size(Fields fields) {
  SizePolicy policy;
  policy.size = 640;
  policy.multiple = 32;
  policy.side = static_cast<SizePolicy::Side>(fields.choice("side", {"short", "long", "height", "none"}, "none"));
  fields.number("size", policy.size, 1, kLargestSide);
  fields.read("shrink", policy.shrink);
  fields.read("enlarge", policy.enlarge);
  fields.number("max_side", policy.max_side, 0, kLargestCount);
  fields.number("multiple", policy.multiple, 1, kLargestSide);
  fields.read("pad", policy.pad);
  fields.number("min_width", policy.min_width, 0, kLargestSide);
  fields.refuse_others();
  return policy;
}

Scaling read_scaling(Fields fields) {
  using Colour = Scaling::Colour;
  Scaling scaling;
  scaling.colour = static_cast<Colour>(fields.choice("colour", {"rgb", "bgr", "grey", "bands"}, "rgb"));
  scaling.mode = static_cast<Scaling::Mode>(fields.choice("mode", {"fixed", "standard", "percentile"}, "fixed"));
  fields.number("channels", scaling.channels, 1, CV_CN_MAX);
  fields.number("white", scaling.white, kTiny, kHuge);
  fields.read("percentiles", scaling.percentiles);
  fields.read("mean", scaling.mean);
  fields.read("std", scaling.deviation);
  fields.refuse_others();
  require(scaling.colour == Colour::kBands || scaling.channels == (scaling.colour == Colour::kGrey ? 1 : 3),
          "scaling.channels does not fit scaling.colour");
  for (std::vector<double>* values : {&scaling.mean, &scaling.deviation}) {
    if (values->size() == 1) values->resize(scaling.channels, double{values->front()});
    require(values->size() == size_t(scaling.channels),
            "scaling.mean and scaling.std need one value, or one a channel");
  }
  for (double value : scaling.deviation) require(value > 0, "scaling.std must be above 0");
  for (double value : scaling.percentiles) require(0 <= value && value <= 100, "scaling.percentiles run from 0 to 100");
  return scaling;
}

template <typename Decoding>
Decoding read_shapes(Fields& fields) {
  Decoding decoding;
  fields.fraction("threshold", decoding.threshold);
  fields.fraction("text_threshold", decoding.text_threshold);
  decoding.rectangles = fields.choice("shape", {"polygon", "rectangle"}, "polygon");
  fields.find("metric");
  return decoding;
}

PanDecoding read_pan(Fields& fields) {
  auto decoding = read_shapes<PanDecoding>(fields);
  fields.fraction("kernel_threshold", decoding.kernel_threshold);
  fields.fraction("kernel_share", decoding.kernel_share);
  fields.read("choose_scale", decoding.choose_scale);
  fields.nullable("max_distance", decoding.max_distance, kTiny, kHuge);
  fields.number("min_area", decoding.min_area, 1, kLargestCount);
  return decoding;
}

DbDecoding read_db(Fields& fields) {
  auto decoding = read_shapes<DbDecoding>(fields);
  fields.choice("kind", {"db"}, "db");
  fields.number("unclip_ratio", decoding.unclip_ratio, 0, kHuge);
  return decoding;
}

WordDecoding read_words(Fields& fields) {
  WordDecoding decoding;
  fields.fraction("threshold", decoding.threshold);
  decoding.ctc = fields.choice("kind", {"attention", "ctc"}, "ctc");
  fields.read("read_padding", decoding.read_padding);
  if (const Json* chars = fields.find("chars"); chars && !chars->is_null()) decoding.chars = chars->get<std::string>();
  return decoding;
}

MaskDecoding read_masks(Fields& fields, const Json& network) {
  MaskDecoding decoding;
  fields.nullable("threshold", decoding.threshold, 0, 1);
  fields.fraction("mask_threshold", decoding.mask_threshold);
  fields.fraction("kernel_threshold", decoding.kernel_threshold);
  fields.number("min_area", decoding.min_area, 0, kLargestCount);
  fields.number("fill_holes", decoding.fill_holes, 0, kLargestCount);
  fields.find("views");
  const Json backbone = network.value("backbone", Json());
  decoding.light_network =
      network.value("name", "unet") == "unet" && !backbone.is_null() && backbone != "vgg11" && backbone != "resnet50";
  return decoding;
}

BoxDecoding read_boxes(Fields& fields) {
  BoxDecoding decoding;
  fields.fraction("threshold", decoding.threshold);
  fields.fraction("iou", decoding.iou);
  fields.read("across_classes", decoding.across_classes);
  fields.number("max_boxes", decoding.max_boxes, 1, kLargestCount);
  return decoding;
}

void read_task(const Json& root, Spec& spec) {
  Fields fields(root, "decoder");
  std::set<Names> outputs;
  if (spec.task == "textdet") {
    spec.decoder = fields.find("kind") ? decltype(spec.decoder)(read_db(fields)) : read_pan(fields);
    outputs = {{"maps"}, Names{"maps", "similarity"}};
  } else if (spec.task == "textrec") {
    spec.decoder = read_words(fields);
    outputs = {{"probabilities"}};
  } else if (spec.task == "segment") {
    spec.decoder = read_masks(fields, root.at("network"));
    outputs = {{"semantic"}, {"overlapping"}, {"instances"}};
  } else {
    require(spec.task == "detect", "unknown task '" + spec.task + "'");
    spec.decoder = read_boxes(fields);
    outputs = {Names{"boxes", "scores"}, {"boxes", "scores", "semantic"}, {"semantic"}};
  }
  fields.refuse_others();
  require(outputs.count(spec.outputs), "these are not the outputs of a " + spec.task + " model");
  if (spec.task == "segment" || spec.outputs.back() == "semantic") {
    const size_t least = spec.outputs.back() == "instances" ? 2 : 1;
    require(least <= spec.semantic_classes.size() && spec.semantic_classes.size() <= 255,
            "semantic_classes has too few names, or more than 255");
  }
}

Spec parse(const fs::path& file) try {
  std::ifstream stream(file);
  if (!stream) throw Error("Cannot read " + file.string() + ": " + std::generic_category().message(errno) + ".");
  const Json root = Json::parse(stream);
  if (root.value("format_version", 0.0) > kFormatVersion) {
    throw Error(file.string() + " is from a newer ppsuite. Build this program again from that version.");
  }
  Spec spec;
  spec.folder = file.parent_path();
  spec.task = root.at("task");
  spec.ppocr = root.at("network").value("name", Json()) == "ppocr";
  spec.onednn = root.value("onednn", true);
  spec.size = read_size({root, "size"});
  spec.scaling = read_scaling({root, "scaling"});
  spec.outputs = root.at("outputs").get<Names>();
  spec.classes = root.value("classes", Names());
  spec.semantic_classes = root.value("semantic_classes", Names());
  read_task(root, spec);
  return spec;
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  std::string reason = error.what();
  if (reason.rfind("[json.", 0) == 0) reason.erase(0, reason.find(' ') + 1);
  throw Error(file.string() + " is damaged (" + reason.substr(0, 200) + "). Copy or export the model again.");
}

}  // namespace

Spec read_spec(const fs::path& path) {
  std::error_code unseen;
  for (const fs::path& file : {path / "model.json", path / "model" / "model.json"}) {
    if (fs::is_regular_file(file, unseen)) return parse(file);
  }
  const std::string problem = fs::exists(path, unseen) ? " has no model.json" : " does not exist";
  throw Error(path.string() + problem + ". Make a model folder from a run, a bundled name or a PP-OCR folder with: " +
              "ppsuite export MODEL --out DIR");
}

}  // namespace ppsuite::infer
