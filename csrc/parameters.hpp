// The layout of inference.pdiparams. Paddle runs on a file that is cut short, with whatever was in memory as weights.
#pragma once

#include <filesystem>

namespace ppsuite {

// Whether the file is a row of whole tensors.
bool holds_whole_tensors(const std::filesystem::path& file);

}  // namespace ppsuite
