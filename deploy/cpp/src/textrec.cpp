// From a recogniser's probabilities to text.
#include "alphabet.hpp"
#include "bidi.hpp"
#include "ctc.hpp"
#include "tasks.hpp"

namespace ppsuite::infer {
namespace {

using Characters = std::vector<ReadCharacter>;

constexpr double kTall = 1.25;
constexpr double kUprightLead = 1;  // two sure characters, as one on its side is easily taken for two

const WordDecoding& decoding_of(const Network& network) { return std::get<WordDecoding>(network.spec.decoder); }

Characters characters_of(const Network& network, const Run& run, bool faint_spaces = false) {
  const WordDecoding& decoding = decoding_of(network);
  const Planes& output = run.outputs.at("probabilities");
  StepProbabilities table{output[0].ptr<float>(), output[0].rows, output[0].cols};
  network.expect(output.size() == 1 && size_t(table.classes) == network.spec.classes.size() + 1);
  if (decoding.ctc && !decoding.read_padding) {
    table.steps = cvCeil(1.0 * table.steps * run.frame.resized.width / run.frame.padded.width);
  }
  const std::vector<std::string>& classes = network.spec.classes;
  const auto space = std::find(classes.rbegin(), classes.rend(), " ");  // it is last in the long lists of PP-OCR
  return read_greedily(table, decoding.ctc, decoding.read_as.empty() ? nullptr : decoding.read_as.data(),
                       {static_cast<int32_t>(classes.rend() - space), faint_spaces});
}

double total_probability(const Characters& characters) {
  double total = 0;
  for (const ReadCharacter& character : characters) total += character.probability;
  return total;
}

// A tall crop is a narrow letter, or a word that runs up or down: the turn that reads the most wins.
Characters read_upright(const Network& network, const cv::Mat& image) {
  const auto evidence = [](const Characters& read) { return total_probability(read) - 0.5 * read.size(); };
  Characters best = characters_of(network, network.run(image));
  if (image.rows <= kTall * image.cols) return best;
  double most = evidence(best) + kUprightLead;
  for (const int turn : {cv::ROTATE_90_COUNTERCLOCKWISE, cv::ROTATE_90_CLOCKWISE}) {
    cv::Mat turned;
    cv::rotate(image, turned, turn);
    const Characters read = characters_of(network, network.run(turned));
    if (evidence(read) > most) most = evidence(best = read);
  }
  return best;
}

}  // namespace

Result read_word(const Network& network, const cv::Mat& image) {
  const Characters characters = read_upright(network, image);
  std::string text;
  for (const ReadCharacter& character : characters) text += network.spec.classes[character.index - 1];
  Result result;
  result.score = std::min(total_probability(characters) / std::max<size_t>(characters.size(), 1), 1.0);
  result.text = *result.score >= decoding_of(network).threshold ? to_utf8(to_logical(stripped(from_utf8(text)))) : "";
  return result;
}

std::vector<Reading> read_strips(const Network& network, const std::vector<cv::Mat>& strips) {
  std::vector<Reading> readings(strips.size());
  network.run_batches(strips, [&](size_t place, const Run& run) {
    const Characters characters = characters_of(network, run, true);
    double step = 1.0 * run.frame.padded.width / run.frame.resized.width / run.outputs.at("probabilities")[0].rows;
    // Attention takes one step a character, so they are spread evenly.
    if (!decoding_of(network).ctc) step = 1.0 / std::max<size_t>(characters.size(), 1);
    for (const ReadCharacter& character : characters) {
      const float centre = step * (character.first_step + character.last_step + 1) / 2;
      for (char32_t code : from_utf8(network.spec.classes[character.index - 1])) {
        readings[place].push_back({code, centre, character.probability});
      }
    }
  });
  return readings;
}

}  // namespace ppsuite::infer
