#include "print_size.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "vertex_math.hpp"

namespace ppsuite {
namespace {

constexpr double kMostMeasuredPixels = 3e6;
constexpr int kBlock = 32;     // the side of the squares that each get one threshold
constexpr int kContrast = 60;  // the least between ink and paper
constexpr int kLeastLetter = 4, kLargestLetter = 96;
constexpr int kRowLetters = 4;

constexpr int kFewestLetters = 30, kPageLetters = 300;
constexpr double kMostEnlargement = 2.5, kMostRefinement = 1.5;
constexpr double kMostInputPixels = 12e6;
constexpr double kHugeText = 96;  // in input pixels: a detector may find only fragments of it

struct Plane {
  int width, height;
  std::vector<uint8_t> values;
};

// The middle channel, averaged over squares of side `step`.
Plane shrunk_grey(const PictureView& picture, int step) {
  Plane grey{picture.width / step, picture.height / step, {}};
  grey.values.resize(static_cast<size_t>(grey.width) * grey.height);
  std::vector<int> sums(grey.width);
  for (int y = 0; y < grey.height; ++y) {
    std::fill(sums.begin(), sums.end(), 0);
    for (int part = 0; part < step * step; ++part) {
      const size_t first = (static_cast<size_t>(y) * step + part / step) * picture.width + part % step;
      const uint8_t* row = picture.pixels + first * picture.channels + picture.channels / 2;
      for (int x = 0; x < grey.width; ++x) sums[x] += row[static_cast<size_t>(x) * step * picture.channels];
    }
    const float gain = 1.0f / (step * step);
    for (int x = 0; x < grey.width; ++x)
      grey.values[static_cast<size_t>(y) * grey.width + x] = static_cast<uint8_t>(sums[x] * gain);
  }
  return grey;
}

// Turns values into 1 for ink and 0 for paper. In each block, paper is the extreme that lies nearer the mean.
void mark_ink(Plane& plane) {
  for (int top = 0; top < plane.height; top += kBlock) {
    for (int left = 0; left < plane.width; left += kBlock) {
      const int rows = std::min(kBlock, plane.height - top), columns = std::min(kBlock, plane.width - left);
      const auto row = [&](int y) { return &plane.values[static_cast<size_t>(top + y) * plane.width + left]; };
      uint8_t low = 255, high = 0;
      int sum = 0;
      for (int y = 0; y < rows; ++y) {
        const uint8_t* values = row(y);
        for (int x = 0; x < columns; ++x)
          low = std::min(low, values[x]), high = std::max(high, values[x]), sum += values[x];
      }
      const bool is_blank = high - low<kContrast, is_dark_ink = 2 * sum>(low + high) * rows * columns;
      const int limit = low + (high - low) * (is_dark_ink ? 6 : 4) / 10;
      for (int y = 0; y < rows; ++y) {
        uint8_t* values = row(y);
        for (int x = 0; x < columns; ++x) values[x] = !is_blank && (values[x] < limit) == is_dark_ink;
      }
    }
  }
}

struct Mark {
  int left, top, right, bottom;  // right and bottom are exclusive
};

// The boxes of 8-connected ink, found by joining each row's runs to those above.
std::vector<Mark> find_marks(const Plane& ink) {
  struct Run {
    int left, right, mark;
  };
  std::vector<Mark> marks;
  std::vector<int> parent;
  const auto root = [&](int i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  std::vector<Run> above, runs;
  for (int y = 0; y < ink.height; ++y, above.swap(runs), runs.clear()) {
    const uint8_t *row = &ink.values[static_cast<size_t>(y) * ink.width], *end = row + ink.width;
    size_t first = 0;
    for (const uint8_t *start = row, *stop = row; (start = std::find(stop, end, 1)) != end;) {
      stop = std::find(start, end, 0);
      const Run run{static_cast<int>(start - row), static_cast<int>(stop - row), static_cast<int>(marks.size())};
      Mark mark{run.left, y, run.right, y + 1};
      parent.push_back(run.mark);
      while (first < above.size() && above[first].right < run.left) ++first;
      for (size_t i = first; i < above.size() && above[i].left <= run.right; ++i) {
        const int other = root(above[i].mark);
        if (other == run.mark) continue;
        mark = {std::min(mark.left, marks[other].left), std::min(mark.top, marks[other].top),
                std::max(mark.right, marks[other].right), y + 1};
        parent[other] = run.mark;
      }
      marks.push_back(mark);
      runs.push_back(run);
    }
  }
  std::vector<Mark> whole;
  for (size_t i = 0; i < marks.size(); ++i) {
    if (parent[i] == static_cast<int>(i)) whole.push_back(marks[i]);
  }
  return whole;
}

// The heights of the marks that stand close together, in level rows of several.
std::vector<int> letter_heights(std::vector<Mark> marks) {
  const auto is_no_letter = [](const Mark& mark) {
    const int height = mark.bottom - mark.top;
    return height < kLeastLetter || height > kLargestLetter || mark.right - mark.left > 5 * height;
  };
  marks.erase(std::remove_if(marks.begin(), marks.end(), is_no_letter), marks.end());
  std::stable_sort(marks.begin(), marks.end(), [](const Mark& a, const Mark& b) { return a.left < b.left; });
  int rows = 0;
  for (const Mark& mark : marks) rows = std::max(rows, mark.bottom + 1);
  std::vector<int> latest(rows + kLargestLetter, -1);  // for each row of pixels, the last mark whose foot is on it
  std::vector<int> run(marks.size(), 1), heights;
  for (size_t i = 0; i < marks.size(); ++i) {
    const Mark& mark = marks[i];
    const int height = mark.bottom - mark.top, slack = height * 2 / 5;
    for (int foot = mark.bottom - slack; foot <= mark.bottom + slack; ++foot) {
      if (latest[foot] < 0) continue;
      const Mark& before = marks[latest[foot]];
      const int other = before.bottom - before.top, gap = mark.left - before.right;
      const bool is_level =
          std::min(std::abs(before.bottom - mark.bottom), std::abs(before.top - mark.top)) <= 1 + height / 8;
      if (is_level && gap >= -1 && 2 * gap <= height && 3 * std::max(height, other) <= 5 * std::min(height, other)) {
        run[i] = std::max(run[i], run[latest[foot]] + 1);
      }
    }
    latest[mark.bottom] = static_cast<int>(i);
    if (run[i] >= kRowLetters) heights.insert(heights.end(), run[i] == kRowLetters ? kRowLetters : 1, height);
  }
  return heights;
}

Vertex centre_of(const Outline& outline) {
  return std::accumulate(outline.begin(), outline.end(), Vertex{0, 0}) * (1.0 / std::max<size_t>(outline.size(), 1));
}

bool contains(const Outline& outline, Vertex p) {
  bool inside = false;
  for (size_t i = 0; i < outline.size(); ++i) {
    const Vertex a = outline[i], b = outline[(i + 1) % outline.size()];
    inside ^= (a.y <= p.y) != (b.y <= p.y) && p.x < a.x + (b.x - a.x) * (p.y - a.y) / (b.y - a.y);
  }
  return inside;
}

}  // namespace

PrintSize measure_print(const PictureView& picture) {
  const int step = static_cast<int>(std::ceil(std::sqrt(1.0 * picture.width * picture.height / kMostMeasuredPixels)));
  if (std::min(picture.width, picture.height) < std::max(step, 1) * kLeastLetter) return {};
  Plane plane = shrunk_grey(picture, step);
  mark_ink(plane);
  std::vector<Mark> marks = find_marks(plane);
  std::vector<int> heights = letter_heights(marks);
  for (Mark& mark : marks) mark = {mark.top, mark.left, mark.bottom, mark.right};
  if (std::vector<int> turned = letter_heights(marks); turned.size() > heights.size()) heights.swap(turned);
  if (heights.empty()) return {};
  const auto small = heights.begin() + heights.size() / 4;
  std::nth_element(heights.begin(), small, heights.end());
  return {static_cast<int>(heights.size()), static_cast<double>(*small) * step};
}

std::vector<double> working_scales(const PictureView& picture, double own_scale, double letter_height, bool fine) {
  own_scale = std::min(own_scale, kMostEnlargement);
  // For a short side of 512, pictures of up to 640 keep it, 720 gets 640, and 800 or more get 768.
  double scale = fine ? own_scale * std::clamp(1.6 / own_scale - 1, 1.0, kMostRefinement) : own_scale;
  if (const PrintSize print = measure_print(picture); print.letters >= kFewestLetters) {
    const double affordable = std::sqrt(kMostInputPixels / picture.width / picture.height);
    const double needed = std::min({letter_height / print.height, kMostEnlargement, affordable});
    scale = print.letters >= kPageLetters ? needed : std::max(needed, scale);
  }
  if (scale > 1.4 * own_scale) return {scale, own_scale};
  return {scale};
}

ScaleChoice choose_between_scales(const std::vector<Outline>& fine, const std::vector<Outline>& coarse, double scale) {
  ScaleChoice choice;
  std::vector<bool> replaced(fine.size());
  for (size_t i = 0; i < coarse.size(); ++i) {
    const double thickness = ribbon_thickness(fit_ribbon(coarse[i]));
    if (thickness * scale < kHugeText) continue;
    std::vector<size_t> within;
    double covered = 0, largest = 0;
    for (size_t j = 0; j < fine.size(); ++j) {
      if (!contains(coarse[i], centre_of(fine[j]))) continue;
      within.push_back(j);
      covered += std::abs(signed_area(fine[j]));
      largest = std::max(largest, std::abs(signed_area(fine[j])));
    }
    // It is a blurred paragraph if many words fill it, and found already if one does.
    const double area = std::abs(signed_area(coarse[i]));
    if ((within.size() > 8 && covered > 0.3 * area) || largest > 0.8 * area) continue;
    for (size_t j : within) replaced[j] = true;
    choice.coarse.push_back(static_cast<int>(i));
  }
  for (size_t j = 0; j < fine.size(); ++j) {
    if (!replaced[j]) choice.fine.push_back(static_cast<int>(j));
  }
  return choice;
}

}  // namespace ppsuite
