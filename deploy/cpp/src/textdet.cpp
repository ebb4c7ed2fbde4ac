// From PANet's maps, or DB's one, to scored shapes.
#include "db_shapes.hpp"
#include "pairing.hpp"
#include "pixels.hpp"
#include "print_size.hpp"
#include "tasks.hpp"

namespace ppsuite::infer {
namespace {

constexpr int kStride = 4;

// The top left of each plane, one below another with no gaps.
cv::Mat1f packed(const Network& network, const Planes& planes, cv::Size size) {
  network.expect(planes[0].cols >= size.width && planes[0].rows >= size.height);
  Planes parts;
  for (const cv::Mat& plane : planes) parts.push_back(plane(cv::Rect({}, size)));
  cv::Mat1f all;
  cv::vconcat(parts, all);
  return all;
}

std::vector<TextShape> decode(const Network& network, const Run& run, const PanDecoding& decoding) {
  const cv::Size cells((run.frame.resized.width + kStride - 1) / kStride,
                       (run.frame.resized.height + kStride - 1) / kStride);
  network.expect(run.outputs.at("maps").size() == 2);
  const cv::Mat1f planes = packed(network, run.outputs.at("maps"), cells);
  AggregationMaps maps{planes[0], planes[cells.height], nullptr, 0, cells.width, cells.height};
  cv::Mat1f similarity;
  if (run.outputs.count("similarity")) {
    similarity = packed(network, run.outputs.at("similarity"), cells);
    maps.embedding = similarity[0];
    maps.dimensions = similarity.rows / cells.height;
  }
  TextShapeSettings settings;
  settings.aggregation.foreground_threshold = decoding.text_threshold;
  settings.aggregation.kernel_threshold = decoding.kernel_threshold;
  settings.aggregation.max_distance = decoding.max_distance.value_or(INFINITY);
  settings.min_area = (decoding.min_area + kStride * kStride - 1) / (kStride * kStride);
  settings.min_score = decoding.threshold;
  settings.kernel_share = decoding.kernel_share;
  settings.rectangles = decoding.rectangles;
  settings.picture_width = run.frame.original.width;
  settings.picture_height = run.frame.original.height;
  settings.scale_x = settings.picture_width / cells.width;
  settings.scale_y = settings.picture_height / cells.height;
  return find_text_shapes(maps, settings);
}

std::vector<TextShape> decode(const Network& network, const Run& run, const DbDecoding& decoding) {
  const cv::Mat1f text = packed(network, {run.outputs.at("maps")[0]}, run.frame.resized);
  DbSettings settings;
  settings.text_threshold = decoding.text_threshold;
  settings.min_score = decoding.threshold;
  settings.unclip_ratio = decoding.unclip_ratio;
  settings.rectangles = decoding.rectangles;
  settings.picture_width = run.frame.original.width;
  settings.picture_height = run.frame.original.height;
  return find_db_shapes(text[0], text.cols, text.rows, settings);
}

std::vector<TextShape> find_shapes(const Network& network, const cv::Mat& image, const SizePolicy& policy) {
  const Run run = network.run(image, policy, {});
  if (const auto* db = std::get_if<DbDecoding>(&network.spec.decoder)) return decode(network, run, *db);
  return decode(network, run, std::get<PanDecoding>(network.spec.decoder));
}

int long_side(cv::Size size) { return std::max(size.width, size.height); }

std::vector<TextShape> find_at(const Network& network, const cv::Mat& image, double scale) {
  SizePolicy policy = network.spec.size;
  policy.side = SizePolicy::Side::kLong;
  policy.size = std::max(cvRound(scale * long_side(image.size())), 1);
  policy.shrink = policy.enlarge = true;
  policy.max_side = 0;
  return find_shapes(network, image, policy);
}

std::vector<Outline> outlines_of(const std::vector<TextShape>& shapes) {
  std::vector<Outline> outlines;
  for (const TextShape& shape : shapes) outlines.push_back(shape.outline);
  return outlines;
}

bool chooses_scale(const Network& network) {
  const auto* pan = std::get_if<PanDecoding>(&network.spec.decoder);
  return pan && pan->choose_scale;
}

}  // namespace

cv::Mat as_bytes(const cv::Mat& image) { return image.type() == CV_8UC1 ? image : to_rgb8(image); }

PictureView view_of(const cv::Mat& image) { return {image.data, image.cols, image.rows, image.channels()}; }

std::vector<TextShape> find_at_chosen_scale(const Network& network, const cv::Mat& image) {
  const double own_scale = 1.0 * long_side(Frame(image.size(), network.spec.size).resized) / long_side(image.size());
  const std::vector<double> scales =
      working_scales(view_of(image), own_scale, letter_height(network.spec.ppocr), chooses_scale(network));
  const std::vector<TextShape> fine = find_at(network, image, scales[0]);
  if (scales.size() == 1) return fine;
  const std::vector<TextShape> coarse = find_at(network, image, scales[1]);
  const ScaleChoice choice = choose_between_scales(outlines_of(fine), outlines_of(coarse), scales[0]);
  std::vector<TextShape> shapes;
  for (int place : choice.fine) shapes.push_back(fine[place]);
  for (int place : choice.coarse) shapes.push_back(coarse[place]);
  return shapes;
}

Instance text_instance(const Outline& outline, double score) {
  Instance instance{"text", score};
  cv::Point2d low(INFINITY, INFINITY), high = -low;
  for (const Vertex& point : outline) {
    instance.polygon.emplace_back(point.x, point.y);
    low = {std::min(low.x, point.x), std::min(low.y, point.y)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y)};
  }
  instance.box = {low, high};
  return instance;
}

Result find_text(const Network& network, const cv::Mat& image) {
  Result result;
  result.instances.emplace();
  const std::vector<TextShape> shapes = chooses_scale(network) ? find_at_chosen_scale(network, as_bytes(image))
                                                               : find_shapes(network, image, network.spec.size);
  for (const TextShape& shape : shapes) result.instances->push_back(text_instance(shape.outline, shape.score));
  return result;
}

}  // namespace ppsuite::infer
