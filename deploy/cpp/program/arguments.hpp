// The command line of ppsuite_infer.
#pragma once

#include "ppsuite/infer.hpp"

namespace ppsuite::infer {

extern const char kUsage[];

struct Arguments {
  bool help = false;
  std::string model;
  std::optional<std::string> recogniser, out;
  std::vector<std::string> images;
  Options options;
};

// Throws an Error that names what is wrong.
Arguments parse_arguments(const std::vector<std::string>& words);

}  // namespace ppsuite::infer
