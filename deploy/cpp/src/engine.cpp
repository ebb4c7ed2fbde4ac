#include "engine.hpp"

#include <paddle_inference_api.h>

#include <cstdlib>

#include "parameters.hpp"

namespace ppsuite::infer {
namespace {

namespace fs = std::filesystem;

constexpr int kCachedShapes = 8;  // oneDNN keeps compiled kernels for each input shape, without end unless capped
constexpr int kGpuPoolMegabytes = 256;

void prepare_paddle() {
#ifdef PPSUITE_PADDLE_ABI
  if (paddle_infer::GetVersion().find("version: " PPSUITE_PADDLE_ABI) == std::string::npos) {
    throw Error("This build works only with Paddle " PPSUITE_PADDLE_ABI "x. Run ./compile.sh and deploy/cpp/build.sh.");
  }
#endif
#ifdef __x86_64__
  // Paddle's bundled MKL takes a path 2.5 times slower on AMD processors unless it is told to use AVX2.
  if (__builtin_cpu_is("amd") && __builtin_cpu_supports("avx2")) setenv("MKL_DEBUG_CPU_TYPE", "5", 0);
#endif
}

// The last lines of Paddle's errors hold the cause. A C++ traceback may come before them.
Error graph_error(const fs::path& folder, const std::string& verb, std::string cause) {
  if (const size_t rule = cause.rfind("------\n"); rule != std::string::npos) cause.erase(0, rule + 7);
  cause = cause.substr(0, std::min<size_t>(cause.find('\n'), 200));
  return Error("The Paddle graph in " + folder.string() + " does not " + verb + " (" + cause +
               "). Make it again with: ppsuite export " + folder.string() + " --out DIR");
}

std::shared_ptr<paddle_infer::Predictor> start(const Spec& spec, const Options& options) {
  std::error_code unseen;
  fs::path program = spec.folder / "inference.json", parameters = spec.folder / "inference.pdiparams";
  if (!fs::is_regular_file(program, unseen)) program.replace_extension(".pdmodel");  // from before Paddle 3
  if (!fs::is_regular_file(program, unseen) || !fs::is_regular_file(parameters, unseen)) {
    const std::string source = spec.ppocr ? "PP_OCR_FOLDER --out DIR, from the model's Paddle form (not the _onnx one)"
                                          : spec.folder.string() + " --out DIR";
    throw Error(spec.folder.string() + " has no inference.json with inference.pdiparams. " +
                "Make a folder that has with: ppsuite export " + source);
  }
  if (!holds_whole_tensors(parameters)) throw std::runtime_error("inference.pdiparams is cut short or damaged");
  paddle_infer::Config config(program.string(), parameters.string());
  config.DisableGlogInfo();
  if (options.gpu) {
    config.EnableUseGpu(kGpuPoolMegabytes, *options.gpu);
    if (!config.use_gpu()) throw Error("This is Paddle's CPU build. Use the CPU, or build against Paddle for GPUs.");
  } else {
    config.DisableGpu();
    if (spec.onednn) {
      config.EnableONEDNN();
      config.SetOnednnCacheCapacity(kCachedShapes);
    } else {
      config.DisableONEDNN();
    }
    config.SetCpuMathLibraryNumThreads(options.threads ? options.threads : cv::getNumberOfCPUs());
  }
  return paddle_infer::CreatePredictor(config);
}

}  // namespace

Engine::Engine(const Spec& spec, const Options& options) try : folder_(spec.folder), names_(spec.outputs) {
  static std::once_flag once;
  std::call_once(once, prepare_paddle);
  predictor_ = start(spec, options);
  if (predictor_->GetInputNames().size() != 1 || predictor_->GetOutputNames().size() != names_.size()) {
    throw std::runtime_error("its inputs and outputs are not those of model.json");
  }
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  throw graph_error(spec.folder, "load", error.what());
}

std::vector<Outputs> Engine::operator()(const cv::Mat& batch) const try {
  const std::lock_guard lock(turn_);
  return run(batch);
} catch (const std::exception& error) {
  throw graph_error(folder_, "run", error.what());
}

std::vector<Outputs> Engine::run(const cv::Mat& batch) const {
  const auto input = predictor_->GetInputHandle(predictor_->GetInputNames()[0]);
  input->Reshape({batch.size[0], batch.size[1], batch.size[2], batch.size[3]});
  input->CopyFromCpu(batch.ptr<float>());
  if (!predictor_->Run()) throw std::runtime_error("Paddle gives no reason");

  std::vector<Outputs> outputs(batch.size[0]);
  const std::vector<std::string> handles = predictor_->GetOutputNames();
  for (size_t i = 0; i < handles.size(); ++i) {
    const auto tensor = predictor_->GetOutputHandle(handles[i]);
    std::vector<int> shape = tensor->shape();
    if (shape.size() == 3) shape.insert(shape.begin() + 1, 1);
    if (shape.size() != 4 || shape[0] != batch.size[0] || *std::min_element(shape.begin(), shape.end()) < 1) {
      throw std::runtime_error("its output '" + names_[i] + "' has the wrong shape");
    }
    cv::Mat1f rows(shape[0] * shape[1] * shape[2], shape[3]);
    tensor->CopyToCpu(rows[0]);
    for (int plane = 0; plane < shape[0] * shape[1]; ++plane) {
      outputs[plane / shape[1]][names_[i]].push_back(rows.rowRange(plane * shape[2], (plane + 1) * shape[2]));
    }
  }
  return outputs;
}

}  // namespace ppsuite::infer
