// Arithmetic on vertices, as vectors.
#pragma once

#include <cmath>
#include <cstddef>

#include "outline.hpp"

namespace ppsuite {

constexpr double kPi = 3.14159265358979323846;

inline Vertex operator+(Vertex a, Vertex b) { return {a.x + b.x, a.y + b.y}; }
inline Vertex operator-(Vertex a, Vertex b) { return {a.x - b.x, a.y - b.y}; }
inline Vertex operator*(Vertex a, double factor) { return {a.x * factor, a.y * factor}; }
inline double dot(Vertex a, Vertex b) { return a.x * b.x + a.y * b.y; }
inline double wedge(Vertex a, Vertex b) { return a.x * b.y - a.y * b.x; }  // positive if b lies clockwise on screen
inline double norm(Vertex a) { return std::sqrt(dot(a, a)); }
inline Vertex between(Vertex a, Vertex b, double share) { return a + (b - a) * share; }
inline Vertex clockwise_of(Vertex a) { return {-a.y, a.x}; }
inline Vertex unit(Vertex a, Vertex otherwise = {1, 0}) { return norm(a) > 1e-9 ? a * (1 / norm(a)) : otherwise; }

// Positive for an outline that runs clockwise on screen.
inline double signed_area(const Outline& outline) {
  double twice = 0;
  for (size_t i = 2; i < outline.size(); ++i) twice += wedge(outline[i - 1] - outline[0], outline[i] - outline[0]);
  return twice / 2;
}

}  // namespace ppsuite
