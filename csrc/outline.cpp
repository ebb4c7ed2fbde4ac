#include "outline.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

namespace ppsuite {
namespace {

// Checking for crossings is quadratic, so longer outlines are left as traced.
constexpr size_t kMostCheckedVertices = 512;

double cross(Vertex origin, Vertex a, Vertex b) {
  return (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
}

double squared_distance(Vertex point, Vertex a, Vertex b) {
  const double dx = b.x - a.x, dy = b.y - a.y, length = dx * dx + dy * dy;
  const double t = length > 0 ? std::clamp(((point.x - a.x) * dx + (point.y - a.y) * dy) / length, 0.0, 1.0) : 0;
  const double x = a.x + t * dx - point.x, y = a.y + t * dy - point.y;
  return x * x + y * y;
}

// No two edges cross, and no vertex comes within `clearance` of an edge that is not its own: rounding is then safe.
bool is_simple(const Outline& outline, double clearance) {
  const size_t count = outline.size();
  for (size_t i = 0; i < count; ++i) {
    const Vertex a = outline[i], b = outline[(i + 1) % count];
    for (size_t step = 2; step < count; ++step) {
      const Vertex c = outline[(i + step) % count], d = outline[(i + step + 1) % count];
      if (squared_distance(c, a, b) < clearance * clearance) return false;
      if (cross(a, b, c) * cross(a, b, d) < 0 && cross(c, d, a) * cross(c, d, b) < 0) return false;
    }
  }
  return true;
}

Outline convex_hull(Outline points) {
  std::sort(points.begin(), points.end(), [](Vertex a, Vertex b) { return a.x < b.x || (a.x == b.x && a.y < b.y); });
  Outline hull;
  for (int half = 0; half < 2; ++half) {
    const size_t base = hull.size();
    for (Vertex point : points) {
      while (hull.size() >= base + 2 && cross(hull[hull.size() - 2], hull.back(), point) <= 0) hull.pop_back();
      hull.push_back(point);
    }
    hull.pop_back();
    std::reverse(points.begin(), points.end());
  }
  return hull;
}

}  // namespace

Outline trace_outline(const int32_t* labels, const float* values, float threshold, int width, int height, int first) {
  constexpr int kDx[] = {0, 1, 0, -1}, kDy[] = {-1, 0, 1, 0};  // up, right, down, left
  const auto in_map = [&](int x, int y) { return x >= 0 && y >= 0 && x < width && y < height; };
  const auto inside = [&](int x, int y) { return in_map(x, y) && labels[y * width + x] == labels[first]; };

  // Walk the pixel sides that face outwards, with one vertex on each.
  Outline outline;
  int x = first % width, y = first / width, side = 0;
  do {
    const int out_x = x + kDx[side], out_y = y + kDy[side];
    double reach = 0.5;
    if (in_map(out_x, out_y) && values[out_y * width + out_x] <= threshold) {
      const double own = values[y * width + x], crossing = (own - threshold) / (own - values[out_y * width + out_x]);
      if (std::isfinite(crossing)) reach = std::clamp(crossing, 0.15, 0.85);
    }
    outline.push_back({x + 0.5 + reach * kDx[side], y + 0.5 + reach * kDy[side]});

    const int along = (side + 1) % 4;
    if (!inside(x + kDx[along], y + kDy[along])) {
      side = along;
    } else if (!inside(out_x + kDx[along], out_y + kDy[along])) {
      x += kDx[along];
      y += kDy[along];
    } else {
      x = out_x + kDx[along];
      y = out_y + kDy[along];
      side = (side + 3) % 4;
    }
  } while (y * width + x != first || side != 0);
  return outline;
}

Outline simplify_outline(const Outline& outline, double tolerance) {
  const size_t count = outline.size();
  if (count <= 4) return outline;
  // Douglas-Peucker around the ring: index `count` is vertex 0 again.
  std::vector<bool> kept(count);
  kept[0] = true;
  size_t kept_count = 1;
  std::vector<std::pair<size_t, size_t>> spans{{0, count}};
  while (!spans.empty()) {
    const auto [from, to] = spans.back();
    spans.pop_back();
    size_t farthest = from;
    double worst = tolerance * tolerance;
    for (size_t i = from + 1; i < to; ++i) {
      const double distance = squared_distance(outline[i], outline[from], outline[to % count]);
      if (distance <= worst) continue;
      worst = distance;
      farthest = i;
    }
    if (farthest == from) continue;
    if (++kept_count > kMostCheckedVertices) return outline;
    kept[farthest] = true;
    spans.emplace_back(from, farthest);
    spans.emplace_back(farthest, to);
  }
  Outline simple;
  for (size_t i = 0; i < count; ++i) {
    if (kept[i]) simple.push_back(outline[i]);
  }
  return simple.size() >= 4 && is_simple(simple, tolerance / 2) ? simple : outline;
}

Outline smallest_rectangle(const Outline& points) {
  if (points.empty()) return {};
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Outline hull = convex_hull(points);
  Outline best(4, points[0]);
  double best_area = kInfinity;
  for (size_t i = 0; i < hull.size(); ++i) {
    const Vertex a = hull[i], b = hull[(i + 1) % hull.size()];
    const double length = std::hypot(b.x - a.x, b.y - a.y);
    if (!(length > 0)) continue;
    // Of the edge's four quarter turns, take the one that points most to the right.
    double ux = (b.x - a.x) / length, uy = (b.y - a.y) / length;
    while (ux < std::abs(uy)) ux = -std::exchange(uy, ux);
    double left = kInfinity, right = -kInfinity, top = kInfinity, bottom = -kInfinity;
    for (Vertex point : hull) {
      const double along = point.x * ux + point.y * uy, across = point.y * ux - point.x * uy;
      left = std::min(left, along);
      right = std::max(right, along);
      top = std::min(top, across);
      bottom = std::max(bottom, across);
    }
    const double area = (right - left) * (bottom - top);
    if (!(area < best_area * (1 - 1e-4))) continue;  // a near tie must not hang on an engine's rounding
    best_area = area;
    const auto corner = [&](double along, double across) {
      return Vertex{along * ux - across * uy, along * uy + across * ux};
    };
    best = {corner(left, top), corner(right, top), corner(right, bottom), corner(left, bottom)};
  }
  return best;
}

}  // namespace ppsuite
