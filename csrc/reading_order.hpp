// Words into lines, and lines into the order in which a person reads a page.
#pragma once

#include <vector>

#include "ribbon.hpp"

namespace ppsuite {

// The unit direction in which most of the text runs, by length; to the right where there is no such majority.
Vertex page_direction(const std::vector<Ribbon>& words);

// When one word follows another: the most for the gap between them, in heights, and for the ratio of their heights.
struct Closeness {
  double gap, height_ratio;
};

// Chains of words that follow one another closely, along a line or a curve. The best links are made first.
std::vector<std::vector<int>> chain_words(const std::vector<Ribbon>& words, Closeness closeness);

// Lines in reading order, each with the places of its words from left to right, as seen with the page upright.
// Columns of prose are read one after another, from the right if told; tables and receipts are read row by row.
std::vector<std::vector<int>> order_lines(const std::vector<Ribbon>& words, bool right_to_left = false);

}  // namespace ppsuite
