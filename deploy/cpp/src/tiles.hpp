// Overlapping tiles, and blending their maps into one with no seams: ppsuite/runtime/tiles.py.
#pragma once

#include "engine.hpp"

namespace ppsuite::infer {

// Tiles over a network's input. Only neighbours overlap, all equally.
struct Grid {
  // Tiles of at most `side`. They start on a `multiple`, so that strides fall as they do on the whole picture.
  Grid(cv::Size size, int side, int multiple);

  cv::Rect tile(size_t column, size_t row) const {
    return {columns[column].start, rows[row].start, columns[column].size(), rows[row].size()};
  }

  std::vector<cv::Range> columns, rows;
  int overlap;
};

// Takes the tiles' maps in reading order. It keeps only the strips that wait for a neighbour, and what `condense` makes
// of the finished parts.
class Stitcher {
 public:
  Stitcher(Grid grid, std::function<Outputs(const Outputs&)> condense)
      : grid_(std::move(grid)), condense_(std::move(condense)) {}

  void add(size_t column, size_t row, Outputs tile_maps);

  Outputs maps;

 private:
  Grid grid_;
  std::function<Outputs(const Outputs&)> condense_;
  std::map<std::tuple<std::string, size_t, int>, cv::Mat1f> strips_;  // by output, plane, and column or -1 for the row
};

}  // namespace ppsuite::infer
