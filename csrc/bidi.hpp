// From the order in which characters stand, left to right, to the order in which they are read.
#pragma once

#include <string>
#include <vector>

namespace ppsuite {

// Whether more of its letters are Arabic or Hebrew than not.
bool is_right_to_left(const std::u32string& text);

// The places of a line's words, given from left to right, in the order in which they are read.
std::vector<int> logical_order(const std::vector<std::u32string>& words);

// Text with any Arabic or Hebrew letter reversed, except within its numbers and left-to-right words.
// Doing this twice gives the text back.
std::u32string to_logical(const std::u32string& visual);

}  // namespace ppsuite
