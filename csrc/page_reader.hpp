// All of OCR between the two networks: which strips to read, which reading to believe, and the words in order.
#pragma once

#include <string>
#include <vector>

#include "strips.hpp"

namespace ppsuite {

struct Glyph {
  char32_t code;
  float centre;  // as a share of its strip's width
  float probability;
};
using Reading = std::vector<Glyph>;  // from left to right

struct ReaderSettings {
  int height = 32, max_width = 3200;  // of a strip
  double margin = 0, end_margin = 0;  // at each side of an outline and at each end, as shares of its thickness
  double join_gap = -1;               // among many outlines, those nearer than this many heights are read as one strip
  float min_score = 0;                // of a word that is kept
  float sure = 0.95f;                 // level text that is read with this confidence is not tried upside down
};

struct Word {
  std::u32string text;
  float score;  // the mean probability of its characters
  Outline outline;
  int line;
};

// PageReader reader(picture, outlines, settings);
// for (std::vector<Strip> strips; !(strips = reader.next_strips()).empty();) reader.take(recognise(strips));
// std::vector<Word> words = reader.words();
class PageReader {
 public:
  // The picture must outlive the reader.
  PageReader(const PictureView& picture, const std::vector<Outline>& outlines, const ReaderSettings& settings);

  // What to recognise next, a bounded number at a time; nothing once all is read.
  std::vector<Strip> next_strips();
  // One reading for each of the last strips.
  void take(std::vector<Reading> readings);
  // In reading order. An outline whose text has spaces is divided at them.
  std::vector<Word> words() const;

 private:
  // One way to read an outline: after so many quarter turns, or as stacked upright letters.
  struct Attempt {
    int shape, turns;
    bool stacked;
    Reading reading;
  };
  struct Shape {
    std::vector<Outline> outlines;  // of its parts
    std::vector<Vertex> seams;      // between them
    Ribbon ribbon;
    int likeliest_turns = 0;
    std::vector<int> attempts;
  };

  void plan_first_readings();
  void plan_upside_down();
  void plan_all_upside_down();
  void plan_upright_letters();
  void plan_turned_page();
  void plan(int shape, int turns, bool stacked = false);
  double merit(const Attempt& attempt) const;
  const Attempt* clear_winner(const Shape& shape) const;
  const Attempt& best_of(const Shape& shape) const;
  Ribbon ribbon_of(const Attempt& attempt) const;

  PictureView picture_;
  ReaderSettings settings_;
  std::vector<Shape> shapes_;
  std::vector<Attempt> attempts_;
  size_t read_ = 0;  // attempts that have their reading
  size_t round_ = 0;
};

}  // namespace ppsuite
