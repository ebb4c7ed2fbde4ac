#include "alphabet.hpp"

#include <codecvt>
#include <locale>
#include <map>
#include <set>

namespace ppsuite::infer {
namespace {

using Converter = std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>;

constexpr char32_t kSpaces[] =
    U" \t\n\v\f\r\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
    U"\u200A\u2028\u2029\u202F\u205F\u3000";

std::string other_case(const std::string& name) {
  static const std::locale unicode("C.UTF-8");
  std::u32string letters = from_utf8(name);
  for (char32_t& letter : letters) {
    const wchar_t wide = letter;
    letter = std::isupper(wide, unicode) ? std::tolower(wide, unicode) : std::toupper(wide, unicode);
  }
  return to_utf8(letters);
}

}  // namespace

std::u32string from_utf8(const std::string& text) try {
  return Converter().from_bytes(text);
} catch (const std::range_error&) {
  throw Error("The allowed characters must be given in UTF-8.");  // JSON's strings were checked when it was read
}

std::string to_utf8(const std::u32string& text) { return Converter().to_bytes(text); }

std::u32string stripped(const std::u32string& text) {
  const size_t first = text.find_first_not_of(kSpaces);
  return first == text.npos ? U"" : text.substr(first, text.find_last_not_of(kSpaces) + 1 - first);
}

void limit_characters(Spec& spec, const Options& options) {
  auto* decoding = std::get_if<WordDecoding>(&spec.decoder);
  if (options.chars && !decoding) {
    throw Error("--chars limits what a recogniser reads, and " + spec.folder.string() + " is a " + spec.task +
                " model.");
  }
  if (options.chars) decoding->chars = *options.chars + " ";
  if (!decoding || !decoding->chars) return;

  std::set<std::string> wanted;
  for (char32_t letter : from_utf8(*decoding->chars)) wanted.insert(to_utf8({letter}));
  std::map<std::string, int32_t> allowed;
  for (size_t i = 0; i < spec.classes.size(); ++i) {
    if (wanted.count(spec.classes[i])) allowed[spec.classes[i]] = i + 1;
  }
  if (allowed.size() == allowed.count(" ")) {
    throw Error(spec.folder.string() + " can read none of the allowed characters: " + *decoding->chars);
  }
  std::string missing;
  for (const std::string& letter : wanted) missing += letter == " " || allowed.count(letter) ? "" : " " + letter;
  if (!missing.empty() && options.warn) options.warn("The model cannot read these characters:" + missing);

  decoding->read_as = {0};
  for (const std::string& name : spec.classes) {  // a letter allowed only in its other case is read as that
    const auto found = allowed.find(allowed.count(name) ? name : other_case(name));
    decoding->read_as.push_back(found == allowed.end() ? -1 : found->second);
  }
}

}  // namespace ppsuite::infer
