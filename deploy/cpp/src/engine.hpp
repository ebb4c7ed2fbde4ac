// An exported graph on Paddle Inference.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "spec.hpp"

namespace paddle_infer {
class Predictor;
}

namespace ppsuite::infer {

using Planes = std::vector<cv::Mat>;
// The graph's outputs for one picture, by name. A table, such as steps x classes, is one plane.
using Outputs = std::map<std::string, Planes>;

class Engine {
 public:
  Engine(const Spec& spec, const Options& options);

  // `batch` is N x C x H x W floats. Any thread may call it.
  std::vector<Outputs> operator()(const cv::Mat& batch) const;

 private:
  std::vector<Outputs> run(const cv::Mat& batch) const;

  std::filesystem::path folder_;
  std::vector<std::string> names_;
  std::shared_ptr<paddle_infer::Predictor> predictor_;
  mutable std::mutex turn_;  // a predictor is not safe to share
};

}  // namespace ppsuite::infer
