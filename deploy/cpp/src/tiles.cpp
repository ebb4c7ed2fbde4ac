#include "tiles.hpp"

namespace ppsuite::infer {
namespace {

constexpr int kMostOverlap = 256;

std::vector<cv::Range> spans(int length, int side, int overlap, int multiple) {
  if (length <= side) return {{0, length}};
  const double covered = length - overlap, count = std::ceil(covered / (side - overlap));
  const int step = cvCeil(covered / count / multiple) * multiple;
  std::vector<cv::Range> all;
  for (int start = 0; start < covered; start += step) all.emplace_back(start, std::min(start + step + overlap, length));
  return all;
}

// Along one axis: fades in from the strip that the last tile left, and leaves one for the next if there is `more`.
cv::Mat blended(cv::Mat1f plane, bool across, int shared, cv::Mat1f& strip, bool more) {
  for (int y = 0; y < strip.rows; ++y) {
    for (int x = 0; x < strip.cols; ++x) {
      // The quarter nearest to a tile's edge saw too little, and counts for nothing.
      const float ours = std::clamp(2 * ((across ? x : y) + 0.5f) / shared - 0.5f, 0.0f, 1.0f);
      plane(y, x) = strip(y, x) + ours * (plane(y, x) - strip(y, x));
    }
  }
  strip.release();
  if (!more) return plane;
  const int end = across ? plane.cols : plane.rows;
  const auto part = [&](int from, int to) { return across ? plane.colRange(from, to) : plane.rowRange(from, to); };
  strip = part(end - shared, end).clone();
  return part(0, end - shared);
}

}  // namespace

Grid::Grid(cv::Size size, int side, int multiple) {
  side = std::max(side / multiple, 2) * multiple;
  overlap = std::max(std::min(side / 4, kMostOverlap) / multiple, 1) * multiple;
  columns = spans(size.width, side, overlap, multiple);
  rows = spans(size.height, side, overlap, multiple);
}

void Stitcher::add(size_t column, size_t row, Outputs tile_maps) {
  const cv::Rect tile = grid_.tile(column, row);
  const bool more_right = column + 1 < grid_.columns.size(), more_below = row + 1 < grid_.rows.size();
  for (auto& [name, planes] : tile_maps) {
    const int stride = tile.width / planes[0].cols;
    CV_Assert(planes[0].size() * stride == tile.size());
    for (size_t i = 0; i < planes.size(); ++i) {
      planes[i] = blended(planes[i], true, grid_.overlap / stride, strips_[{name, i, -1}], more_right);
      planes[i] = blended(planes[i], false, grid_.overlap / stride, strips_[{name, i, column}], more_below);
    }
  }
  for (const auto& [name, planes] : condense_(tile_maps)) {
    const int stride = (tile.width - grid_.overlap * more_right) / planes[0].cols;
    maps[name].resize(planes.size());
    for (size_t i = 0; i < planes.size(); ++i) {
      cv::Mat& whole = maps[name][i];
      whole.create(grid_.rows.back().end / stride, grid_.columns.back().end / stride, planes[i].type());
      planes[i].copyTo(whole(cv::Rect(tile.tl() / stride, planes[i].size())));
    }
  }
}

}  // namespace ppsuite::infer
