#include "arguments.hpp"

#include <charconv>

namespace ppsuite::infer {

const char kUsage[] = R"(Usage: ppsuite_infer MODEL_FOLDER IMAGE... [OPTION...]

Runs a model of any task on pictures, and prints one line of JSON for each.
Make the folder with: ppsuite export MODEL --out MODEL_FOLDER

  --rec FOLDER    a text recogniser. With a text detector as the model, this is full OCR.
  --out DIR       a folder for overlays and masks
  --threshold X   the least score to keep, in place of the model's own
  --chars TEXT    all the characters that may be read, such as 0123456789
  --threads N     by default, one for each core
  --device NAME   cpu, gpu or gpu:N
  --help          show this
)";

namespace {

constexpr int kMostThreads = 1024;

template <typename Number>
Number number_in(const std::string& text, Number least, Number most, const std::string& rule) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || *end || !(least <= value && value <= most)) throw Error(rule + ", not '" + text + "'.");
  return value;
}

std::optional<int> gpu_of(const std::string& device) {
  if (device == "cpu") return std::nullopt;
  if (device == "gpu") return 0;
  if (device.rfind("gpu:", 0) != 0) throw Error("Unknown device '" + device + "'. Use cpu, gpu or gpu:N.");
  return number_in(device.substr(4), 0, INT_MAX, "A GPU's number is a whole number from 0");
}

}  // namespace

Arguments parse_arguments(const std::vector<std::string>& words) {
  Arguments given;
  std::vector<std::string> places;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const size_t equals = word->find('=');
    const std::string name = word->substr(0, equals);
    const auto value = [&] {
      if (equals != std::string::npos) return word->substr(equals + 1);
      if (++word == words.end()) throw Error(name + " needs a value.");
      return *word;
    };
    if (*word == "--") {
      places.insert(places.end(), word + 1, words.end());
      break;
    } else if (word->rfind('-', 0) != 0) {
      places.push_back(*word);
    } else if (name == "--help" || name == "-h") {
      return {true};
    } else if (name == "--rec") {
      given.recogniser = value();
    } else if (name == "--out") {
      given.out = value();
    } else if (name == "--chars") {
      given.options.chars = value();
    } else if (name == "--threshold") {
      given.options.threshold = number_in(value(), 0.0, 1.0, "--threshold must be from 0 to 1");
    } else if (name == "--threads") {
      given.options.threads = number_in(value(), 1, kMostThreads, "--threads must be from 1 to 1024");
    } else if (name == "--device") {
      given.options.gpu = gpu_of(value());
    } else if (name == "--tta" || name == "--tile" || name == "--to" || name == "--engine") {
      throw Error("Only the ppsuite command has " + name + ".");
    } else if (name != "--json") {  // which the output always is
      throw Error("Unknown option " + name + ". See ppsuite_infer --help.");
    }
  }
  if (places.size() < 2) throw Error("Give a model folder and at least one image. See ppsuite_infer --help.");
  given.model = places[0];
  given.images.assign(places.begin() + 1, places.end());
  return given;
}

}  // namespace ppsuite::infer
