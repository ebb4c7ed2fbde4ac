#include "bidi.hpp"

#include <algorithm>
#include <numeric>

namespace ppsuite {
namespace {

enum class Kind { kNeutral, kNumber, kLeftToRight, kRightToLeft };

Kind kind_of(char32_t c) {
  const auto within = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
  if (within('0', '9') || within(0x660, 0x669) || within(0x6F0, 0x6F9)) return Kind::kNumber;
  if (within(0x66A, 0x66C)) return Kind::kNeutral;  // Arabic's percent sign and number separators
  if (within(0x590, 0x8FF) || within(0xFB1D, 0xFDFF) || within(0xFE70, 0xFEFC)) return Kind::kRightToLeft;
  const bool is_letter = within('A', 'Z') || within('a', 'z') || within(0xC0, 0x1FFF) || c >= 0x3040;
  return is_letter ? Kind::kLeftToRight : Kind::kNeutral;
}

std::vector<Kind> kinds_of(const std::u32string& text) {
  std::vector<Kind> kinds(text.size());
  std::transform(text.begin(), text.end(), kinds.begin(), kind_of);
  return kinds;
}

// Reverses each longest run from one `kind` to another that holds no `barrier`.
void reverse_runs(const std::vector<Kind>& kinds, Kind kind, Kind barrier, std::vector<int>& order) {
  for (size_t first = 0; first < order.size(); ++first) {
    if (kinds[order[first]] != kind) continue;
    size_t last = first;
    for (size_t i = first; i < order.size() && kinds[order[i]] != barrier; ++i) {
      if (kinds[order[i]] == kind) last = i;
    }
    std::reverse(order.begin() + first, order.begin() + last + 1);
    first = last;
  }
}

std::vector<int> reordered(std::vector<Kind> kinds, bool right_to_left) {
  // A number after a Latin word belongs to it.
  Kind last = Kind::kNeutral;
  for (Kind& kind : kinds) {
    if (kind == Kind::kNumber && last == Kind::kLeftToRight) kind = last;
    if (kind == Kind::kLeftToRight || kind == Kind::kRightToLeft) last = kind;
  }
  std::vector<int> order(kinds.size());
  std::iota(order.begin(), order.end(), 0);
  if (right_to_left) {
    std::reverse(order.begin(), order.end());
    reverse_runs(kinds, Kind::kLeftToRight, Kind::kRightToLeft, order);
  } else {
    reverse_runs(kinds, Kind::kRightToLeft, Kind::kLeftToRight, order);
  }
  return order;
}

}  // namespace

bool is_right_to_left(const std::u32string& text) {
  const std::vector<Kind> kinds = kinds_of(text);
  return std::count(kinds.begin(), kinds.end(), Kind::kRightToLeft) >
         std::count(kinds.begin(), kinds.end(), Kind::kLeftToRight);
}

std::vector<int> logical_order(const std::vector<std::u32string>& words) {
  std::vector<Kind> kinds;
  std::u32string line;
  for (const std::u32string& word : words) {
    Kind strongest = Kind::kNeutral;
    for (Kind kind : kinds_of(word)) strongest = std::max(strongest, kind);
    kinds.push_back(strongest);
    line += word;
  }
  return reordered(kinds, is_right_to_left(line));
}

std::u32string to_logical(const std::u32string& visual) {
  std::vector<Kind> kinds = kinds_of(visual);
  if (std::find(kinds.begin(), kinds.end(), Kind::kRightToLeft) == kinds.end()) return visual;
  std::replace(kinds.begin(), kinds.end(), Kind::kNumber, Kind::kLeftToRight);
  std::u32string logical;
  for (int place : reordered(kinds, true)) logical += visual[place];
  return logical;
}

}  // namespace ppsuite
