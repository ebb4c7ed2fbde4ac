// Text as code points, and a recogniser limited to some of them.
#pragma once

#include "spec.hpp"

namespace ppsuite::infer {

std::u32string from_utf8(const std::string& text);
std::string to_utf8(const std::u32string& text);

// Without the spaces at its ends.
std::u32string stripped(const std::u32string& text);

// Fills a recogniser's `read_as` from `options.chars`, else from its own. Spaces between words stay allowed.
void limit_characters(Spec& spec, const Options& options);

}  // namespace ppsuite::infer
