#include "db_shapes.hpp"

#include <algorithm>
#include <cstddef>

#include "ribbon.hpp"
#include "vertex_math.hpp"

namespace ppsuite {
namespace {

constexpr double kLeastSide = 3, kLeastGrownSide = 5;  // in map pixels

// The mean of the pixels whose centres lie in a rectangle.
float mean_inside(const float* text, int width, int height, const Outline& corners) {
  const auto [top, bottom] = std::minmax({corners[0].y, corners[1].y, corners[2].y, corners[3].y});
  double sum = 0, count = 0;
  for (int y = std::max(static_cast<int>(top), 0); y < std::min<double>(bottom, height); ++y) {
    double left = width, right = 0;
    for (int i = 0; i < 4; ++i) {
      const Vertex a = corners[i], b = corners[(i + 1) % 4];
      if ((a.y <= y + 0.5) == (b.y <= y + 0.5)) continue;
      const double x = a.x + (b.x - a.x) * (y + 0.5 - a.y) / (b.y - a.y);
      left = std::min(left, x);
      right = std::max(right, x);
    }
    for (int x = std::max(static_cast<int>(left + 0.5), 0); x + 0.5 < std::min<double>(right, width); ++x, ++count) {
      sum += text[static_cast<size_t>(y) * width + x];
    }
  }
  return count ? static_cast<float>(sum / count) : 0;
}

}  // namespace

std::vector<TextShape> find_db_shapes(const float* text, int width, int height, const DbSettings& settings) {
  std::vector<int32_t> labels(static_cast<size_t>(width) * height);
  const AggregationMaps maps{text, text, nullptr, 0, width, height};
  std::vector<TextShape> shapes;
  for (const Region& region : aggregate(maps, {settings.text_threshold, settings.text_threshold}, labels.data())) {
    if (region.area < kLeastSide * kLeastSide) continue;
    const Outline edge = trace_text(maps, settings.text_threshold, region, labels.data());
    Ribbon ribbon = settings.rectangles ? Ribbon{} : fit_ribbon(edge);
    float score = region.foreground_score;
    if (ribbon.size() <= 2) {
      const Outline corners = smallest_rectangle(edge);
      ribbon = {{corners[0], corners[3]}, {corners[1], corners[2]}};
      score = mean_inside(text, width, height, corners);
    }
    // DB measures between the centres of the outermost pixels.
    const double length = ribbon_length(ribbon) - 1, thickness = ribbon_thickness(ribbon) - 1;
    const double side = std::min(length, thickness),
                 growth = settings.unclip_ratio * length * thickness / (2 * (length + thickness));
    if (!(side >= kLeastSide && side + 2 * growth >= kLeastGrownSide && score >= settings.min_score)) continue;
    Outline outline = ribbon_outline(grow_ribbon(ribbon, growth - 0.5, growth - 0.5));
    for (Vertex& p : outline) {
      p = {std::clamp(p.x / width, 0.0, 1.0) * settings.picture_width,
           std::clamp(p.y / height, 0.0, 1.0) * settings.picture_height};
    }
    shapes.push_back({std::move(outline), score});
  }
  return shapes;
}

}  // namespace ppsuite
