#include "text_shapes.hpp"

#include <algorithm>
#include <cstddef>

namespace ppsuite {

std::vector<TextShape> find_text_shapes(const AggregationMaps& maps, const TextShapeSettings& settings) {
  constexpr double kTolerance = 0.25;  // map pixels
  std::vector<int32_t> labels(static_cast<size_t>(maps.width) * maps.height);
  std::vector<TextShape> shapes;
  for (const Region& region : aggregate(maps, settings.aggregation, labels.data())) {
    const float score = region.foreground_score + settings.kernel_share * (region.kernel_score - region.foreground_score);
    if (region.area < settings.min_area || !(score >= settings.min_score)) continue;
    Outline outline = trace_outline(labels.data(), maps.foreground, settings.aggregation.foreground_threshold,
                                    maps.width, maps.height, region.first);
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
