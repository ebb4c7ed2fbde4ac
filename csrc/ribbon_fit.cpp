// An outline is unrolled along a guide, a line or a circle. There its two long sides are its upper and lower envelope,
// and its ends are its extremes, so no corner has to be found. Low-degree fits then smooth the wobble away.
#include <algorithm>
#include <limits>
#include <optional>

#include "ribbon.hpp"
#include "vertex_math.hpp"

namespace ppsuite {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kTighter = 0.87;  // a band replaces the rectangle below this share of its area
constexpr double kElongated = 1.5;
constexpr int kStations = 48;
constexpr int kDensePoints = 128;

using Numbers = std::vector<double>;

// Least squares by the normal equations: each row holds the terms and then the target. Empty if they are singular.
Numbers solve(const std::vector<Numbers>& rows) {
  const size_t count = rows[0].size() - 1;
  std::vector<Numbers> system(count, Numbers(count + 1));
  for (const Numbers& row : rows) {
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = 0; j <= count; ++j) system[i][j] += row[i] * row[j];
    }
  }
  for (size_t i = 0; i < count; ++i) {
    if (!(system[i][i] > 1e-9)) return {};
    for (size_t other = 0; other < count; ++other) {
      const double factor = other == i ? 0 : system[other][i] / system[i][i];
      for (size_t j = i; j <= count; ++j) system[other][j] -= factor * system[i][j];
    }
  }
  Numbers answer(count);
  for (size_t i = 0; i < count; ++i) answer[i] = system[i][count] / system[i][i];
  return answer;
}

Numbers fit_polynomial(const Outline& points, int degree) {
  std::vector<Numbers> rows;
  for (Vertex point : points) {
    Numbers& row = rows.emplace_back(degree + 2, 1.0);
    for (int power = 1; power <= degree; ++power) row[power] = row[power - 1] * point.x;
    row.back() = point.y;
  }
  return solve(rows);
}

double value_at(const Numbers& polynomial, double x) {
  double value = 0;
  for (size_t i = polynomial.size(); i--;) value = value * x + polynomial[i];
  return value;
}

// Unrolled coordinates are (along the guide, below it). A circle runs clockwise, so that below is inwards.
struct Guide {
  Vertex origin;       // a point of the line, or the circle's centre
  Vertex direction{};  // of the line
  double radius = 0;

  Vertex to_picture(Vertex p) const {
    if (radius == 0) return origin + direction * p.x + clockwise_of(direction) * p.y;
    return origin + Vertex{std::cos(p.x / radius), std::sin(p.x / radius)} * (radius - p.y);
  }

  // Empty for an outline that goes round the centre.
  Outline unroll(Outline outline) const {
    if (radius == 0) {
      for (Vertex& p : outline) p = {dot(p - origin, direction), wedge(direction, p - origin)};
      return outline;
    }
    Vertex last = outline.back() - origin;
    const double start = std::atan2(last.y, last.x);
    double angle = start;
    for (Vertex& p : outline) {
      const Vertex spoke = p - origin;
      angle += std::atan2(wedge(last, spoke), dot(last, spoke));
      last = spoke;
      p = {angle * radius, radius - norm(spoke)};
    }
    return std::abs(angle - start) < kPi ? outline : Outline{};
  }
};

std::optional<Guide> circle_through(const Outline& points) {
  if (points.size() < 3) return {};
  const Vertex origin = points[points.size() / 2];
  std::vector<Numbers> rows;
  for (Vertex point : points)
    rows.push_back({1, point.x - origin.x, point.y - origin.y, dot(point - origin, point - origin)});
  const Numbers terms = solve(rows);
  if (terms.empty()) return {};
  const Vertex centre{terms[1] / 2, terms[2] / 2};
  const double radius = std::sqrt(terms[0] + dot(centre, centre));
  if (!(radius > 0 && radius < 1e7)) return {};
  return Guide{origin + centre, {}, radius};
}

struct Band {
  Ribbon ribbon;
  Outline middles;  // of the outline's own cross sections, away from its ends
  double area = kInfinity;
};

struct Sections {
  double first = kInfinity, last = -kInfinity;  // along the guide
  Numbers top = Numbers(kStations, kInfinity), bottom = Numbers(kStations, -kInfinity);

  double step() const { return (last - first) / kStations; }
  double along(double x) const { return first + (x + 1) / 2 * (last - first); }  // x runs from -1 to 1
};

Sections cut_sections(const Outline& unrolled) {
  Sections cuts;
  for (Vertex p : unrolled) {
    cuts.first = std::min(cuts.first, p.x);
    cuts.last = std::max(cuts.last, p.x);
  }
  if (!(cuts.step() > 1e-6)) return cuts;
  for (size_t i = 0; i < unrolled.size(); ++i) {
    Vertex a = unrolled[i], b = unrolled[(i + 1) % unrolled.size()];
    if (a.x > b.x) std::swap(a, b);
    const double from = (a.x - cuts.first) / cuts.step() - 0.5, to = (b.x - cuts.first) / cuts.step() - 0.5;
    for (int station = static_cast<int>(std::ceil(from)); station < to; ++station) {
      const double below = a.y + (b.y - a.y) * (station - from) / (to - from);
      cuts.top[station] = std::min(cuts.top[station], below);
      cuts.bottom[station] = std::max(cuts.bottom[station], below);
    }
  }
  return cuts;
}

// Where an end leans against the guide, the band has run out to its farther corner. It is cut back to the outline.
Ribbon trimmed(const Ribbon& ribbon, const Outline& outline, double thickness) {
  const auto overshoot = [&](const Rung& end, const Rung& inner) {
    const Vertex outwards = unit(end.middle() - inner.middle());
    double least = thickness / 2;
    for (Vertex p : outline) {
      if (norm(end.middle() - p) < 1.5 * thickness) least = std::min(least, dot(end.middle() - p, outwards));
    }
    return std::clamp(least / ribbon_length(ribbon), 0.0, 0.25);
  };
  return slice_ribbon(ribbon, overshoot(ribbon[0], ribbon[1]), 1 - overshoot(ribbon.back(), ribbon[ribbon.size() - 2]));
}

Band fit_band(const Outline& outline, const Guide& guide, double highest_degree) {
  const Sections cuts = cut_sections(guide.unroll(outline));
  Numbers sizes(kStations);
  for (int i = 0; i < kStations; ++i) sizes[i] = cuts.bottom[i] - cuts.top[i];
  std::nth_element(sizes.begin(), sizes.begin() + kStations / 2, sizes.end());
  const double thickness = sizes[kStations / 2], aspect = (cuts.last - cuts.first) / thickness;
  if (!(thickness > 1e-6 && aspect > kElongated) || (guide.radius > 0 && guide.radius < 0.7 * thickness)) return {};

  // Rounded and slanted ends say nothing of the sides.
  const int skipped = static_cast<int>(std::min(0.35 / aspect, 0.2) * kStations + 0.5);
  Band band;
  Outline centres, halves;
  for (int i = skipped; i < kStations - skipped; ++i) {
    if (!(cuts.bottom[i] >= cuts.top[i])) continue;
    const double x = (2 * i + 1.0) / kStations - 1;
    centres.push_back({x, (cuts.top[i] + cuts.bottom[i]) / 2});
    halves.push_back({x, (cuts.bottom[i] - cuts.top[i]) / 2});
    band.middles.push_back(guide.to_picture({cuts.along(x), centres.back().y}));
  }
  if (centres.empty()) return {};
  const int degree = aspect < 3 ? 1 : static_cast<int>(std::min(1.5 + aspect / 2.5, highest_degree));
  const Numbers centre = fit_polynomial(centres, degree);
  const auto on_centre = [&](double x, double offset = 0) {
    return guide.to_picture({cuts.along(x), value_at(centre, x) + offset});
  };
  const auto down_at = [&](double x) { return clockwise_of(unit(on_centre(x + 1e-3) - on_centre(x - 1e-3))); };
  Numbers shifts;
  for (size_t i = 0; i < centres.size(); ++i) {
    const double x = centres[i].x, lean = std::abs(dot(down_at(x), on_centre(x, 1) - on_centre(x)));
    halves[i].y *= lean;  // sections are square to the guide, and rungs to the middle
    shifts.push_back(lean * (centres[i].y - value_at(centre, x)));
  }
  const Numbers half = fit_polynomial(halves, 1);
  if (centre.empty() || half.empty()) return {};
  double above = 0, below = 0;  // by which the outline stands out of the fit
  for (size_t i = 0; i < halves.size(); ++i) {
    const double excess = halves[i].y - value_at(half, halves[i].x);
    above = std::max(above, excess - shifts[i]);
    below = std::max(below, excess + shifts[i]);
  }

  const int steps = static_cast<int>(std::clamp(3 * aspect, 8.0, 64.0));
  for (int i = 0; i <= steps; ++i) {
    const double x = 2.0 * i / steps - 1, reach = std::max(value_at(half, x), thickness / 5);
    band.ribbon.push_back({on_centre(x) - down_at(x) * (reach + above), on_centre(x) + down_at(x) * (reach + below)});
  }
  band.ribbon = trimmed(band.ribbon, outline, thickness);
  band.area = ribbon_length(band.ribbon) * ribbon_thickness(band.ribbon);
  return band;
}

// Straight edges bend when they are unrolled, so they need points along them.
Outline densified(const Outline& outline) {
  double perimeter = 0;
  for (size_t i = 0; i < outline.size(); ++i) perimeter += norm(outline[(i + 1) % outline.size()] - outline[i]);
  Outline dense;
  for (size_t i = 0; i < outline.size(); ++i) {
    const Vertex a = outline[i], b = outline[(i + 1) % outline.size()];
    const int parts = static_cast<int>(std::ceil(norm(b - a) / perimeter * kDensePoints));
    for (int part = 0; part < parts; ++part) dense.push_back(between(a, b, static_cast<double>(part) / parts));
  }
  return dense;
}

Ribbon rectangle_around(const Outline& outline) {
  const Outline corners = smallest_rectangle(outline);
  const double width = norm(corners[1] - corners[0]), height = norm(corners[3] - corners[0]);
  Ribbon ribbon{{corners[0], corners[3]}, {corners[1], corners[2]}};
  Vertex low = outline[0], high = outline[0];
  for (Vertex p : outline) {
    low = {std::min(low.x, p.x), std::min(low.y, p.y)};
    high = {std::max(high.x, p.x), std::max(high.y, p.y)};
  }
  // The smallest rectangle round a short, rounded blob may lie at any angle.
  const bool is_blob = outline.size() > 4 && std::max(width, height) < 2.5 * std::min(width, height);
  if (is_blob && (high.x - low.x) * (high.y - low.y) < 1.12 * width * height) {
    ribbon = {{low, {low.x, high.y}}, {{high.x, low.y}, high}};
  }
  return ribbon_thickness(ribbon) > kElongated * ribbon_length(ribbon) ? turn_ribbon(ribbon, 1) : ribbon;
}

Ribbon in_usual_direction(const Ribbon& ribbon) {
  const Vertex chord = ribbon.back().middle() - ribbon[0].middle();
  bool backwards = std::abs(chord.x) > 0.15 * std::abs(chord.y) ? chord.x < 0 : chord.y < 0;
  if (norm(chord) < 0.3 * ribbon_length(ribbon)) {
    Outline tops;
    for (const Rung& rung : ribbon) tops.push_back(rung.top);
    backwards = signed_area(tops) < 0;
  }
  return turn_ribbon(ribbon, backwards ? 2 : 0);
}

}  // namespace

Ribbon fit_ribbon(const Outline& points, Course course) {
  Outline outline;
  for (Vertex p : points) {
    if (std::abs(p.x) < 1e9 && std::abs(p.y) < 1e9) outline.push_back(p);
  }
  if (outline.empty()) return Ribbon(2, Rung{});
  const Ribbon rectangle = rectangle_around(outline);
  const double area = std::abs(signed_area(outline));
  Band best{rectangle, {}, kTighter * ribbon_length(rectangle) * ribbon_thickness(rectangle)};
  if (!(area > 0 && area < best.area)) return in_usual_direction(rectangle);

  outline = densified(outline);
  const auto attempt = [&](const std::optional<Guide>& guide) {
    const Band band = guide ? fit_band(outline, *guide, course == Course::kAny ? 8 : 2) : Band{};
    if (band.area < best.area && band.area > 0.9 * area) best = band;
    return band.middles;
  };
  const Outline middles = attempt(Guide{rectangle[0].top, unit(rectangle[1].top - rectangle[0].top)});
  if (course == Course::kGentle) return in_usual_direction(best.ribbon);
  // A shallow arc shows its circle in its middles, and a long one in its whole outline.
  for (const Outline& seed : {middles, outline}) attempt(circle_through(attempt(circle_through(seed))));
  return in_usual_direction(best.ribbon);
}

}  // namespace ppsuite
