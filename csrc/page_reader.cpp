#include "page_reader.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "bidi.hpp"
#include "reading_order.hpp"
#include "vertex_math.hpp"

namespace ppsuite {
namespace {

constexpr size_t kMostStripBytes = 16 << 20;
constexpr double kUnlikelyPenalty = 0.1;  // by which another way round must beat the likeliest
constexpr double kNarrowLetter = 4.5;     // the most that a lone letter is taller than wide
constexpr double kSquarish = 1.5;
constexpr double kJoinedHeights = 1.6;  // the most that one part of a strip is taller than the next
constexpr double kLegible = 0.7, kSureOfTall = 0.85, kClearLead = 0.01;  // of merit
constexpr float kPlainSpace = 0.4f;
constexpr size_t kFewestVoters = 3, kFewestJoined = 20;

bool is_space(char32_t code) { return code == ' ' || code == 0xA0 || code == 0x3000; }

Vertex heading(const Ribbon& ribbon) { return unit(ribbon.back().middle() - ribbon[0].middle()); }

double aspect(const Ribbon& ribbon) { return ribbon_length(ribbon) / std::max(ribbon_thickness(ribbon), 1.0); }

bool is_steep(const Ribbon& ribbon) { return std::abs(heading(ribbon).x) < 0.5; }

bool curls_round(const Ribbon& ribbon) {
  return norm(ribbon.back().middle() - ribbon[0].middle()) < 0.5 * ribbon_length(ribbon);
}

// The mean probability, as if `doubts` more characters had been read at even odds.
// A reading with too few characters to fill its strip loses in proportion.
double confidence(const Reading& reading, double strip_aspect, double doubts = 0) {
  double sum = 0, count = 0;
  for (const Glyph& glyph : reading) {
    if (!is_space(glyph.code)) sum += glyph.probability, ++count;
  }
  return count ? (sum + doubts / 2) / (count + doubts) * std::min(1.0, (count + 0.5) * 1.8 / strip_aspect) : 0;
}

struct Piece {
  Word word;
  Ribbon ribbon;
};

// Where a glyph stands, as a share of the ribbon's length. Its strip was longer by `margin` heights at each end.
double place_on(const Ribbon& ribbon, const Glyph& glyph, double margin) {
  return glyph.centre + (2 * glyph.centre - 1) * margin / std::max(aspect(ribbon), 1.0);
}

// A space that the recogniser doubts counts only where the detector, too, has parted the words.
Reading without_doubtful_spaces(const Reading& reading, const Ribbon& ribbon, double margin,
                                const std::vector<Vertex>& seams) {
  const auto is_at_seam = [&](size_t i) {
    if (i == 0 || i + 1 == reading.size()) return false;
    const Ribbon gap = slice_ribbon(ribbon, std::clamp(place_on(ribbon, reading[i - 1], margin), 0.0, 0.999),
                                    std::clamp(place_on(ribbon, reading[i + 1], margin), 0.001, 1.0));
    const Vertex from = gap[0].middle(), to = gap.back().middle();
    return std::any_of(seams.begin(), seams.end(),
                       [&](Vertex seam) { return dot(seam - from, to - from) > 0 && dot(seam - to, from - to) > 0; });
  };
  Reading kept;
  for (size_t i = 0; i < reading.size(); ++i) {
    if (!is_space(reading[i].code) || reading[i].probability >= kPlainSpace || is_at_seam(i)) kept.push_back(reading[i]);
  }
  return kept;
}

// The words of one reading. Each reaches from its outer glyphs towards its neighbours, by at most a letter's width.
std::vector<Piece> split_words(const Reading& reading, const Ribbon& ribbon, double margin) {
  std::vector<std::pair<size_t, size_t>> spans;  // first and last glyph
  for (size_t i = 0; i < reading.size(); ++i) {
    if (is_space(reading[i].code)) continue;
    if (i == 0 || is_space(reading[i - 1].code)) spans.emplace_back(i, i);
    spans.back().second = i;
  }
  const double height = 1 / std::max(aspect(ribbon), 1.0);  // as a share of the length
  const auto place = [&](size_t i) { return place_on(ribbon, reading[i], margin); };
  const auto reach = [&](size_t last, size_t next) {
    return std::min(0.38 * (place(next) - place(last)), 0.5 * height);
  };
  std::vector<Piece> pieces;
  for (size_t i = 0; i < spans.size(); ++i) {
    const auto [first, last] = spans[i];
    const double from = i == 0 ? 0 : place(first) - reach(spans[i - 1].second, first);
    const double to = i + 1 == spans.size() ? 1 : place(last) + reach(last, spans[i + 1].first);
    Piece piece{{}, slice_ribbon(ribbon, std::clamp(from, 0.0, 0.999), std::clamp(to, 0.001, 1.0))};
    for (size_t glyph = first; glyph <= last; ++glyph) {
      piece.word.text += reading[glyph].code;
      piece.word.score += reading[glyph].probability;
    }
    piece.word.score = std::min(piece.word.score / piece.word.text.size(), 1.0f);
    piece.word.outline = ribbon_outline(piece.ribbon);
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

// The detector's own outline is finer than a slice of the ribbon, where the two are the same word.
void restore_outlines(const std::vector<Outline>& outlines, std::vector<Piece>& pieces) {
  for (const Outline& outline : outlines) {
    const Ribbon own = fit_ribbon(outline);
    for (Piece& piece : pieces) {
      const double apart = norm(space_rungs(own, 1)[0].middle() - space_rungs(piece.ribbon, 1)[0].middle());
      if (pieces.size() == 1 || apart < 0.4 * ribbon_thickness(own)) piece.word.outline = outline;
    }
  }
}

std::vector<Word> in_reading_order(const std::vector<Piece>& pieces) {
  std::vector<Ribbon> ribbons;
  std::u32string all;
  for (const Piece& piece : pieces) {
    ribbons.push_back(piece.ribbon);
    all += piece.word.text;
  }
  std::vector<Word> words;
  int number = 0;
  for (const std::vector<int>& line : order_lines(ribbons, is_right_to_left(all))) {
    std::vector<std::u32string> texts;
    for (int piece : line) texts.push_back(pieces[piece].word.text);
    for (int place : logical_order(texts)) {
      Word& word = words.emplace_back(pieces[line[place]].word);
      word.text = to_logical(word.text);
      word.line = number;
    }
    ++number;
  }
  return words;
}

}  // namespace

PageReader::PageReader(const PictureView& picture, const std::vector<Outline>& outlines, const ReaderSettings& settings)
    : picture_(picture), settings_(settings) {
  std::vector<Ribbon> ribbons;
  for (const Outline& outline : outlines) ribbons.push_back(fit_ribbon(outline));
  const double longest = 0.7 * settings.max_width / std::max(settings.height, 1);
  // Whole lines read better and sooner on a page. A sign's few words are better read apart.
  const double gap = outlines.size() >= kFewestJoined ? settings.join_gap : -1;
  for (const std::vector<int>& chain : chain_words(ribbons, {gap, kJoinedHeights})) {
    for (size_t i = 0; i < chain.size();) {
      Shape& shape = shapes_.emplace_back();
      do {
        shape.outlines.push_back(outlines[chain[i]]);
        if (!shape.ribbon.empty())
          shape.seams.push_back(between(shape.ribbon.back().middle(), ribbons[chain[i]][0].middle(), 0.5));
        shape.ribbon.insert(shape.ribbon.end(), ribbons[chain[i]].begin(), ribbons[chain[i]].end());
      } while (++i < chain.size() && aspect(shape.ribbon) + aspect(ribbons[chain[i]]) < longest);
      if (shape.outlines.size() > 1) shape.ribbon = fit_ribbon(ribbon_outline(shape.ribbon), Course::kGentle);
      shape.ribbon = open_ring(picture, shape.ribbon);
    }
  }
}

std::vector<Strip> PageReader::next_strips() {
  constexpr std::array kRounds{&PageReader::plan_first_readings, &PageReader::plan_upside_down,
                               &PageReader::plan_all_upside_down, &PageReader::plan_upright_letters,
                               &PageReader::plan_turned_page};
  while (read_ == attempts_.size() && round_ < kRounds.size()) (this->*kRounds[round_++])();
  std::vector<Strip> strips;
  for (size_t i = read_, bytes = 0; i < attempts_.size() && bytes < kMostStripBytes; ++i) {
    const Ribbon ribbon = ribbon_of(attempts_[i]);
    const double margin = settings_.margin * ribbon_thickness(ribbon);
    const double ends = curls_round(ribbon)
                            ? 0
                            : settings_.end_margin * ribbon_thickness(ribbon);  // a ring's ends would show each other
    const auto cut = attempts_[i].stacked ? cut_stacked_strip : cut_strip;
    strips.push_back(cut(picture_, grow_ribbon(ribbon, ends, margin), settings_.height, settings_.max_width));
    bytes += strips.back().pixels.size();
  }
  return strips;
}

void PageReader::take(std::vector<Reading> readings) {
  for (size_t i = 0; i < readings.size() && read_ < attempts_.size(); ++i)
    attempts_[read_++].reading = std::move(readings[i]);
}

void PageReader::plan(int shape, int turns, bool stacked) {
  for (int known : shapes_[shape].attempts) {
    if (attempts_[known].turns == turns && attempts_[known].stacked == stacked) return;
  }
  shapes_[shape].attempts.push_back(static_cast<int>(attempts_.size()));
  attempts_.push_back({shape, turns, stacked, {}});
}

void PageReader::plan_first_readings() {
  for (int i = 0; i < static_cast<int>(shapes_.size()); ++i) plan(i, 0);
}

// Level text is nearly always the right way up. Vertical text and rings may run either way.
void PageReader::plan_upside_down() {
  for (int i = 0; i < static_cast<int>(shapes_.size()); ++i) {
    Shape& shape = shapes_[i];
    const double ratio = aspect(shape.ribbon);
    const bool either_way = is_steep(shape.ribbon) || curls_round(shape.ribbon);
    if (either_way) shape.likeliest_turns = -1;
    if (either_way || (ratio > kSquarish && confidence(attempts_[i].reading, ratio) < settings_.sure)) plan(i, 2);
  }
}

// Some recognisers read upside-down text with confidence, and nearly right. If much of what was tried read better
// turned round, the page may be, so the rest is tried too.
void PageReader::plan_all_upside_down() {
  double tried = 0, turned = 0;
  for (const Shape& shape : shapes_) {
    if (shape.attempts.size() < 2 || shape.likeliest_turns != 0) continue;
    const Attempt* winner = clear_winner(shape);
    tried += winner ? ribbon_length(shape.ribbon) : 0;
    turned += winner && winner->turns == 2 ? ribbon_length(shape.ribbon) : 0;
  }
  if (turned <= tried / 2 || shapes_.size() < kFewestVoters) return;
  for (int i = 0; i < static_cast<int>(shapes_.size()); ++i) {
    if (aspect(shapes_[i].ribbon) > kSquarish) plan(i, 2);
  }
}

// A tall outline that reads badly both ways may hold stacked letters, or a single narrow one.
void PageReader::plan_upright_letters() {
  for (int i = 0; i < static_cast<int>(shapes_.size()); ++i) {
    Shape& shape = shapes_[i];
    const double ratio = aspect(shape.ribbon);
    if (!is_steep(shape.ribbon) || curls_round(shape.ribbon)) continue;
    if (confidence(best_of(shape).reading, ratio, 1) >= kSureOfTall) continue;
    const int downwards = heading(shape.ribbon).y > 0 ? 0 : 2;
    plan(i, downwards, true);
    if (ratio < kNarrowLetter) plan(i, shape.likeliest_turns = (downwards + 3) % 4);
  }
}

// Words such as "NO", "69" and "a" read well the wrong way round too, so on a turned page they follow the others.
void PageReader::plan_turned_page() {
  std::vector<Ribbon> voters;
  for (const Shape& shape : shapes_) {
    if (const Attempt* winner = clear_winner(shape)) voters.push_back(ribbon_of(*winner));
  }
  const Vertex page = page_direction(voters);
  if (shapes_.size() < kFewestVoters || page.x > 0.7) return;
  for (int i = 0; i < static_cast<int>(shapes_.size()); ++i) {
    for (int turns = 0; turns < 4; ++turns) {
      const Ribbon turned = turn_ribbon(shapes_[i].ribbon, turns);
      if (dot(heading(turned), page) > 0.71 && aspect(turned) > 1 / kNarrowLetter)
        plan(i, shapes_[i].likeliest_turns = turns);
    }
  }
}

Ribbon PageReader::ribbon_of(const Attempt& attempt) const {
  return turn_ribbon(shapes_[attempt.shape].ribbon, attempt.turns);
}

// A recogniser is often sure of one wrong letter, so short readings count for less.
double PageReader::merit(const Attempt& attempt) const {
  return confidence(attempt.reading, aspect(ribbon_of(attempt)), 1);
}

// The legible reading of several letters in a row that beats all others, if there is one.
const PageReader::Attempt* PageReader::clear_winner(const Shape& shape) const {
  for (int place : shape.attempts) {
    const Attempt& attempt = attempts_[place];
    const auto trails = [&](int other) {
      return other == place || merit(attempts_[other]) + kClearLead < merit(attempt);
    };
    const bool is_legible = !attempt.stacked && attempt.reading.size() >= 3 && merit(attempt) > kLegible;
    if (is_legible && std::all_of(shape.attempts.begin(), shape.attempts.end(), trails)) return &attempt;
  }
  return nullptr;
}

const PageReader::Attempt& PageReader::best_of(const Shape& shape) const {
  const auto worth = [&](int place) {
    const Attempt& attempt = attempts_[place];
    return merit(attempt) + (attempt.turns == shape.likeliest_turns && !attempt.stacked ? kUnlikelyPenalty : 0);
  };
  return attempts_[*std::max_element(shape.attempts.begin(), shape.attempts.end(),
                                     [&](int a, int b) { return worth(a) < worth(b); })];
}

std::vector<Word> PageReader::words() const {
  std::vector<Piece> kept;
  for (const Shape& shape : shapes_) {
    if (shape.attempts.empty()) continue;
    const Attempt& best = best_of(shape);
    const Ribbon ribbon = ribbon_of(best);
    const Reading reading = without_doubtful_spaces(best.reading, ribbon, settings_.end_margin, shape.seams);
    std::vector<Piece> pieces = split_words(reading, ribbon, settings_.end_margin);
    if (pieces.size() == shape.outlines.size()) restore_outlines(shape.outlines, pieces);
    for (Piece& piece : pieces) {
      for (Vertex& p : piece.word.outline)
        p = {std::clamp<double>(p.x, 0, picture_.width), std::clamp<double>(p.y, 0, picture_.height)};
      if (piece.word.score >= settings_.min_score) kept.push_back(std::move(piece));
    }
  }
  // Rings and blobs pass for letters. With no longer word in the picture, a lone one must be much surer: 0.97 for 0.8.
  if (std::all_of(kept.begin(), kept.end(), [](const Piece& piece) { return piece.word.text.size() == 1; })) {
    const auto is_doubtful = [&](const Piece& piece) { return piece.word.score < std::pow(settings_.min_score, 0.15f); };
    kept.erase(std::remove_if(kept.begin(), kept.end(), is_doubtful), kept.end());
  }
  return in_reading_order(kept);
}

}  // namespace ppsuite
