// The band that a word or line of text fills, found from its outline.
#pragma once

#include <vector>

#include "outline.hpp"

namespace ppsuite {

// A cut across the text, from the top of its letters to their foot.
struct Rung {
  Vertex top, bottom;

  Vertex middle() const { return {(top.x + bottom.x) / 2, (top.y + bottom.y) / 2}; }
};
// Two or more rungs in reading order; the band runs straight between them. A quadrilateral has exactly two.
using Ribbon = std::vector<Rung>;

// A line of print bends only gently. A freer fit would follow its tall and low words up and down.
enum class Course { kAny, kGentle };

// The ribbon of any outline, whatever the order of its points: a rectangle, unless a bent or tapered band is clearly
// tighter. It reads from left to right, downwards if vertical, and clockwise round most of a circle.
// An outline with no finite point gives a ribbon of no size.
Ribbon fit_ribbon(const Outline& outline, Course course = Course::kAny);

// The ribbon of a labelled polygon that runs along the top of the text and back along its foot, with as many points
// on each side. Empty if the points cannot be in that order.
Ribbon paired_ribbon(const Outline& polygon);

double ribbon_length(const Ribbon& ribbon);     // along its middle
double ribbon_thickness(const Ribbon& ribbon);  // the mean

// Longer by `along` pixels at each end and thicker by `across` pixels on each side.
Ribbon grow_ribbon(Ribbon ribbon, double along, double across);

// The part between two shares of its length.
Ribbon slice_ribbon(const Ribbon& ribbon, double from, double to);

// The same band read after so many clockwise quarter turns. An odd number keeps only the four corners.
Ribbon turn_ribbon(Ribbon ribbon, int quarters);

// `count` rungs, in the middles of as many equal steps along it.
Ribbon space_rungs(const Ribbon& ribbon, int count);

// Along the top and back along the foot.
Outline ribbon_outline(const Ribbon& ribbon);

}  // namespace ppsuite
