// Near words are chained into phrases, whose slope levels the page. The page is then split at gutters, again and
// again, and what is left is read by rows. All distances are measured in heights of the text.
#include "reading_order.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "vertex_math.hpp"

namespace ppsuite {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kParallel = 0.94;  // the cosine of 20 degrees
constexpr Closeness kPhrase{0.9, 2.5};
constexpr double kGutter = 0.6;
constexpr double kProse = 8;       // the least width of a line of running text
constexpr int kColumnLines = 3;    // the fewest of those on each side of a gutter
constexpr double kMarginGap = 2;   // that sets a header or footer apart
constexpr int kMostGutters = 256;  // places tried across a region
constexpr int kDeepest = 32;

using Lines = std::vector<std::vector<int>>;

// The mean of the vectors that lie near the best-supported direction.
Vertex main_direction(const std::vector<Vertex>& chords) {
  constexpr int kHeadings = 72;
  const auto sum_near = [&](Vertex heading) {
    Vertex sum{0, 0};
    for (Vertex chord : chords) sum = dot(chord, heading) > kParallel * norm(chord) ? sum + chord : sum;
    return sum;
  };
  Vertex best{0, 0};
  for (int i = 0; i < kHeadings; ++i) {
    const Vertex sum = sum_near({std::cos(2 * kPi * i / kHeadings), std::sin(2 * kPi * i / kHeadings)});
    if (norm(sum) > norm(best)) best = sum;
  }
  double total = 0;
  for (Vertex chord : chords) total += norm(chord);
  return norm(best) > 0.6 * total ? unit(best) : Vertex{1, 0};
}

struct End {
  Vertex point, forward;
  double height;
};

End end_of(const Ribbon& word, bool last, Vertex page) {
  const size_t from = last ? word.size() - 2 : 0;
  const Rung& rung = last ? word.back() : word[0];
  const Vertex forward = unit(word[from + 1].middle() - word[from].middle());
  // The slope of a short word is unsure.
  const bool is_level = dot(forward, page) > kParallel && ribbon_length(word) < 4 * ribbon_thickness(word);
  return {rung.middle(), is_level ? page : forward, norm(rung.bottom - rung.top)};
}

// A chain of words on the levelled page.
struct Phrase {
  std::vector<int> words;
  double left = kInfinity, right = -kInfinity, y = 0, height = 0;
  bool is_level = false;
};
using Phrases = std::vector<const Phrase*>;  // from top to bottom

Phrase measure(const std::vector<int>& chain, const std::vector<Ribbon>& words, Vertex page) {
  Phrase phrase{chain};
  double length = 0;
  for (int word : chain) {
    const double weight = ribbon_length(words[word]) + 1e-6;
    for (const Rung& rung : words[word]) {
      phrase.left = std::min({phrase.left, dot(page, rung.top), dot(page, rung.bottom)});
      phrase.right = std::max({phrase.right, dot(page, rung.top), dot(page, rung.bottom)});
      phrase.y += weight * wedge(page, rung.middle()) / words[word].size();
    }
    phrase.height += weight * ribbon_thickness(words[word]);
    length += weight;
  }
  phrase.y /= length;
  phrase.height /= length;
  phrase.is_level = dot(page, unit(words[chain.back()].back().middle() - words[chain[0]][0].middle())) > kParallel;
  return phrase;
}

bool share_row(const Phrase& a, const Phrase& b, double tolerance) {
  return a.is_level && b.is_level && std::abs(a.y - b.y) < tolerance * (a.height + b.height) / 2;
}

// The phrases from `first` up to `end` leave the vertical line at `x` free.
struct Gutter {
  double x = 0;
  size_t first = 0, end = 0;
  int score = 0;  // 0: it does not part two columns
};

int score_gutter(const Phrases& phrases, const Gutter& gutter) {
  int count[2] = {}, prose[2] = {}, aligned = 0;
  for (size_t i = gutter.first; i < gutter.end; ++i) {
    const Phrase& phrase = *phrases[i];
    const bool side = phrase.left > gutter.x;
    ++count[side];
    prose[side] += phrase.is_level && phrase.right - phrase.left > kProse * phrase.height;
    aligned += i > gutter.first && side != (phrases[i - 1]->left > gutter.x) && share_row(phrase, *phrases[i - 1], 0.2);
  }
  // A list beside prose is a side bar if it keeps to its own rows, and the labels of a form if it does not.
  const bool is_side_bar = count[0] >= kColumnLines && aligned < 0.6 * std::min(count[0], count[1]);
  const int lines = is_side_bar && prose[0] < kColumnLines ? prose[1] : std::min(prose[0], prose[1]);
  return lines < kColumnLines ? 0 : static_cast<int>(gutter.end - gutter.first);
}

Gutter find_gutter(const Phrases& phrases) {
  double left = kInfinity, right = -kInfinity, height = 0;
  for (const Phrase* phrase : phrases) {
    left = std::min(left, phrase->left);
    right = std::max(right, phrase->right);
    height += phrase->height / phrases.size();
  }
  const double quarters = 4 * (right - left) / (height + 1e-6);  // not a number, if a word's place is not
  const int places = quarters > 0 ? static_cast<int>(std::min<double>(quarters, kMostGutters)) : 0;
  const double half = kGutter * height / 2;
  Gutter best;
  for (int place = 1; place < places; ++place) {
    Gutter gutter{left + (right - left) * place / places};
    for (; gutter.first < phrases.size(); gutter.first = ++gutter.end) {
      while (gutter.end < phrases.size() &&
             (phrases[gutter.end]->right < gutter.x - half || phrases[gutter.end]->left > gutter.x + half))
        ++gutter.end;
      gutter.score = score_gutter(phrases, gutter);
      if (gutter.score > best.score) best = gutter;
    }
  }
  return best;
}

// A row that stands far above or below both columns belongs to neither.
void leave_out_margins(const Phrases& phrases, Gutter& gutter) {
  const auto is_far = [&](size_t i) {
    const Phrase &above = *phrases[i - 1], &below = *phrases[i];
    return below.y - above.y > (1 + kMarginGap) * std::min(above.height, below.height);
  };
  size_t top = gutter.first + 1, bottom = gutter.end - 1;
  while (top < bottom && share_row(*phrases[top - 1], *phrases[top], 0.5)) ++top;
  while (bottom > top && share_row(*phrases[bottom - 1], *phrases[bottom], 0.5)) --bottom;
  if (top < bottom && is_far(top)) gutter.first = top;
  if (top < bottom && is_far(bottom)) gutter.end = bottom;
}

void read_rows(const Phrases& phrases, Lines& lines) {
  for (size_t first = 0, end = 0; first < phrases.size(); first = end) {
    const auto fits = [&](const Phrase* other) {
      const Phrase& phrase = *phrases[end];
      const double overlap = std::min(phrase.right, other->right) - std::max(phrase.left, other->left);
      return share_row(phrase, *other, 0.6) && overlap < std::min(phrase.height, other->height);
    };
    for (end = first + 1; end < phrases.size() && std::all_of(&phrases[first], &phrases[end], fits);) ++end;
    Phrases row(phrases.begin() + first, phrases.begin() + end);
    std::stable_sort(row.begin(), row.end(), [](auto a, auto b) { return a->left < b->left; });
    std::vector<int>& line = lines.emplace_back();
    for (const Phrase* phrase : row) line.insert(line.end(), phrase->words.begin(), phrase->words.end());
  }
}

void read_region(const Phrases& phrases, bool right_to_left, int depth, Lines& lines) {
  Gutter gutter = depth < kDeepest && phrases.size() >= 2 * kColumnLines ? find_gutter(phrases) : Gutter{};
  if (gutter.score == 0) return read_rows(phrases, lines);
  leave_out_margins(phrases, gutter);
  Phrases parts[4];  // above, the first column, the second, below
  for (size_t i = 0; i < phrases.size(); ++i) {
    parts[i < gutter.first                                 ? 0
          : i >= gutter.end                                ? 3
          : (phrases[i]->left > gutter.x) == right_to_left ? 1
                                                           : 2]
        .push_back(phrases[i]);
  }
  for (const Phrases& part : parts) read_region(part, right_to_left, depth + 1, lines);
}

}  // namespace

Vertex page_direction(const std::vector<Ribbon>& words) {
  std::vector<Vertex> chords;
  for (const Ribbon& word : words) chords.push_back(word.back().middle() - word[0].middle());
  return main_direction(chords);
}

Lines chain_words(const std::vector<Ribbon>& words, Closeness closeness) {
  const Vertex page = page_direction(words);
  const int count = static_cast<int>(words.size());
  std::vector<End> starts;
  std::vector<std::pair<double, int>> by_depth;
  for (int i = 0; i < count; ++i) {
    starts.push_back(end_of(words[i], false, page));
    by_depth.emplace_back(wedge(page, starts[i].point), i);
  }
  std::sort(by_depth.begin(), by_depth.end());
  std::vector<std::tuple<double, int, int>> links;
  for (int i = 0; i < count; ++i) {
    const End end = end_of(words[i], true, page);
    const double depth = wedge(page, end.point), reach = 2.5 * end.height;
    for (auto near = std::lower_bound(by_depth.begin(), by_depth.end(), std::pair{depth - reach, 0});
         near != by_depth.end() && near->first < depth + reach; ++near) {
      const End& start = starts[near->second];
      const double height = std::max(end.height, start.height);
      if (near->second == i || dot(end.forward, start.forward) < 0.6 ||
          height > closeness.height_ratio * std::min(end.height, start.height))
        continue;
      const Vertex forward = unit(end.forward + start.forward), step = start.point - end.point;
      const double gap = dot(step, forward) / height, shift = std::abs(wedge(forward, step)) / height;
      const bool advances = dot(start.point - starts[i].point, end.forward) > 0 || words[i].size() > 2;
      if (advances && gap > -0.8 && gap < closeness.gap && shift < 0.45)
        links.emplace_back(gap + 2 * shift, i, near->second);
    }
  }
  std::sort(links.begin(), links.end());
  std::vector<int> next(count, -1), other_end(count);
  std::vector<bool> follows(count);
  for (int i = 0; i < count; ++i) other_end[i] = i;
  for (const auto& [cost, from, to] : links) {
    if (next[from] >= 0 || follows[to] || other_end[from] == to) continue;  // the last would close a ring
    next[from] = to;
    follows[to] = true;
    const int head = other_end[from], tail = other_end[to];
    other_end[head] = tail;
    other_end[tail] = head;
  }
  Lines chains;
  for (int i = 0; i < count; ++i) {
    if (follows[i]) continue;
    chains.emplace_back();
    for (int word = i; word >= 0; word = next[word]) chains.back().push_back(word);
  }
  return chains;
}

Lines order_lines(const std::vector<Ribbon>& words, bool right_to_left) {
  Vertex page = page_direction(words);
  const Lines chains = chain_words(words, kPhrase);
  // A phrase shows the skew far better than a word does, and the longer the better.
  Vertex sum{0, 0};
  for (const std::vector<int>& chain : chains) {
    const Ribbon &first = words[chain[0]], &last = words[chain.back()];
    const Vertex chord = chain.size() == 1 ? last.back().middle() - first[0].middle()
                                           : space_rungs(last, 1)[0].middle() - space_rungs(first, 1)[0].middle();
    if (dot(unit(chord), page) > kParallel) sum = sum + chord * norm(chord);
  }
  page = unit(sum, page);

  std::vector<Phrase> phrases;
  for (const std::vector<int>& chain : chains) phrases.push_back(measure(chain, words, page));
  Phrases sorted;
  for (const Phrase& phrase : phrases) sorted.push_back(&phrase);
  std::stable_sort(sorted.begin(), sorted.end(), [](auto a, auto b) { return a->y < b->y; });
  Lines lines;
  read_region(sorted, right_to_left, 0, lines);
  return lines;
}

}  // namespace ppsuite
