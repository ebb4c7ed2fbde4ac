#include "text_shapes.hpp"

#include <algorithm>
#include <cstddef>

#include "vertex_math.hpp"

namespace ppsuite {

Outline trace_text(const AggregationMaps& maps, float threshold, const Region& region, int32_t* labels) {
  const auto trace = [&] { return trace_outline(labels, maps.foreground, threshold, maps.width, maps.height, region.first); };
  const Outline edge = trace();
  const int32_t label = labels[region.first];
  const int x = (region.left + region.right) / 2, centre = (region.top + region.bottom) / 2;
  const bool is_hollow = signed_area(edge) > 1.2 * region.area + edge.size() / 2.0;
  if (!is_hollow || labels[centre * maps.width + x] == label) return edge;
  for (int y = centre; y < region.bottom; ++y) {
    if (labels[y * maps.width + x] == label) labels[y * maps.width + x] = 0;
  }
  return trace();
}

std::vector<TextShape> find_text_shapes(const AggregationMaps& maps, const TextShapeSettings& settings) {
  constexpr double kTolerance = 0.25;  // map pixels
  std::vector<int32_t> labels(static_cast<size_t>(maps.width) * maps.height);
  std::vector<TextShape> shapes;
  for (const Region& region : aggregate(maps, settings.aggregation, labels.data())) {
    const float score = region.foreground_score + settings.kernel_share * (region.kernel_score - region.foreground_score);
    if (region.area < settings.min_area || !(score >= settings.min_score)) continue;
    Outline outline = trace_text(maps, settings.aggregation.foreground_threshold, region, labels.data());
    if (!settings.rectangles) outline = simplify_outline(outline, kTolerance);
    for (Vertex& vertex : outline) vertex = {vertex.x * settings.scale_x, vertex.y * settings.scale_y};
    if (settings.rectangles) outline = smallest_rectangle(outline);
    for (Vertex& vertex : outline) {
      vertex = {std::clamp(vertex.x, 0.0, settings.picture_width), std::clamp(vertex.y, 0.0, settings.picture_height)};
    }
    shapes.push_back({std::move(outline), score});
  }
  return shapes;
}

}  // namespace ppsuite
