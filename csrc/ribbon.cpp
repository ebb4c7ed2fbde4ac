#include "ribbon.hpp"

#include <algorithm>

#include "vertex_math.hpp"

namespace ppsuite {
namespace {

// The distance of each rung from the first.
std::vector<double> distances(const Ribbon& ribbon) {
  std::vector<double> along(ribbon.size());
  for (size_t i = 1; i < ribbon.size(); ++i)
    along[i] = along[i - 1] + norm(ribbon[i].middle() - ribbon[i - 1].middle());
  return along;
}

Rung rung_at(const Ribbon& ribbon, const std::vector<double>& along, double distance) {
  const size_t next = std::upper_bound(along.begin() + 1, along.end() - 1, distance) - along.begin();
  const double step = along[next] - along[next - 1], share = step > 0 ? (distance - along[next - 1]) / step : 0;
  const Rung &a = ribbon[next - 1], &b = ribbon[next];
  return {between(a.top, b.top, share), between(a.bottom, b.bottom, share)};
}

// People click a few points on a smooth curve. Each step becomes a blend of the parabolas through its neighbours.
Ribbon rounded(const Ribbon& ribbon) {
  constexpr int kSteps = 6;
  const std::vector<double> at = distances(ribbon);
  const auto parabola = [&](size_t first, double t, Vertex Rung::* side) {
    const auto line = [&](size_t i) {
      return between(ribbon[i].*side, ribbon[i + 1].*side, (t - at[i]) / (at[i + 1] - at[i]));
    };
    return between(line(first), line(first + 1), (t - at[first]) / (at[first + 2] - at[first]));
  };
  Ribbon smooth;
  for (size_t i = 0; i + 1 < ribbon.size(); ++i) {
    const size_t before = i > 0 ? i - 1 : 0, after = std::min(i, ribbon.size() - 3);
    for (int step = 0; step < kSteps; ++step) {
      const double share = static_cast<double>(step) / kSteps, t = at[i] + share * (at[i + 1] - at[i]);
      const auto point = [&](Vertex Rung::* side) {
        return between(parabola(before, t, side), parabola(after, t, side), share);
      };
      smooth.push_back({point(&Rung::top), point(&Rung::bottom)});
    }
  }
  smooth.push_back(ribbon.back());
  return smooth;
}

}  // namespace

Ribbon paired_ribbon(const Outline& polygon) {
  const size_t count = polygon.size();
  if (count < 4 || count % 2) return {};
  Ribbon ribbon;
  for (size_t i = 0; i < count / 2; ++i) ribbon.push_back({polygon[i], polygon[count - 1 - i]});
  for (size_t i = 1; i < ribbon.size(); ++i) {
    const Vertex forward = unit(ribbon[i].middle() - ribbon[i - 1].middle(), {0, 0});
    for (const Rung& rung : {ribbon[i - 1], ribbon[i]}) {
      if (!(wedge(forward, unit(rung.bottom - rung.top, {0, 0})) > 0.35)) return {};  // mirrored, or far too slanted
    }
  }
  if (count == 4) return ribbon;
  // Points that begin elsewhere pair up too, but into a band that is much thicker than the text.
  return ribbon_thickness(ribbon) < 1.35 * ribbon_thickness(fit_ribbon(polygon)) ? rounded(ribbon) : Ribbon{};
}

double ribbon_length(const Ribbon& ribbon) { return distances(ribbon).back(); }

double ribbon_thickness(const Ribbon& ribbon) {
  double sum = 0;
  for (const Rung& rung : ribbon) sum += norm(rung.bottom - rung.top);
  return sum / ribbon.size();
}

Ribbon grow_ribbon(Ribbon ribbon, double along, double across) {
  const Vertex first = unit(ribbon[0].middle() - ribbon[1].middle(), {-1, 0}) * along;
  const Vertex last = unit(ribbon.back().middle() - ribbon[ribbon.size() - 2].middle()) * along;
  ribbon[0] = {ribbon[0].top + first, ribbon[0].bottom + first};
  ribbon.back() = {ribbon.back().top + last, ribbon.back().bottom + last};
  const Vertex down = clockwise_of(unit(ribbon.back().middle() - ribbon[0].middle()));
  for (Rung& rung : ribbon) {
    const Vertex step = unit(rung.bottom - rung.top, down) * across;
    rung = {rung.top - step, rung.bottom + step};
  }
  return ribbon;
}

Ribbon slice_ribbon(const Ribbon& ribbon, double from, double to) {
  const std::vector<double> along = distances(ribbon);
  from *= along.back();
  to *= along.back();
  Ribbon part{rung_at(ribbon, along, from)};
  for (size_t i = 1; i + 1 < ribbon.size(); ++i) {
    if (along[i] > from && along[i] < to) part.push_back(ribbon[i]);
  }
  part.push_back(rung_at(ribbon, along, to));
  return part;
}

Ribbon turn_ribbon(Ribbon ribbon, int quarters) {
  if (quarters & 1) ribbon = {{ribbon.back().top, ribbon[0].top}, {ribbon.back().bottom, ribbon[0].bottom}};
  if (quarters & 2) {
    std::reverse(ribbon.begin(), ribbon.end());
    for (Rung& rung : ribbon) std::swap(rung.top, rung.bottom);
  }
  return ribbon;
}

Ribbon space_rungs(const Ribbon& ribbon, int count) {
  const std::vector<double> along = distances(ribbon);
  Ribbon spaced(std::max(count, 0));
  for (int i = 0; i < count; ++i) spaced[i] = rung_at(ribbon, along, along.back() * (i + 0.5) / count);
  return spaced;
}

Outline ribbon_outline(const Ribbon& ribbon) {
  Outline outline(2 * ribbon.size());
  for (size_t i = 0; i < ribbon.size(); ++i) {
    outline[i] = ribbon[i].top;
    outline[outline.size() - 1 - i] = ribbon[i].bottom;
  }
  return outline;
}

}  // namespace ppsuite
