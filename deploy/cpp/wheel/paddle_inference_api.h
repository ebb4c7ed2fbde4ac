// The part of Paddle Inference's API that the library calls, declared for the libpaddle.so of the 3.2 wheels, which
// exports it but ships no header. A build against the official SDK takes that SDK's header instead.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#define PPSUITE_PADDLE_ABI "3.2."

namespace paddle {

struct AnalysisConfig {
  enum class Precision { kFloat32 = 0 };

  AnalysisConfig(const std::string& program, const std::string& parameters);
  AnalysisConfig(const AnalysisConfig&) = delete;
  ~AnalysisConfig();

  void DisableGlogInfo();
  void DisableGpu();
  void EnableUseGpu(uint64_t pool_megabytes, int device, Precision precision = Precision::kFloat32);
  bool use_gpu() const;
  void EnableONEDNN();
  void DisableONEDNN();
  void SetOnednnCacheCapacity(int shapes);
  void SetCpuMathLibraryNumThreads(int threads);

 private:
  alignas(16) char members_[16384];  // several times what the real ones take
};

}  // namespace paddle

namespace paddle_infer {

using Config = paddle::AnalysisConfig;

class Tensor {
 public:
  // The real destructor is not exported. The name is the only member that owns memory.
  ~Tensor() { name().~basic_string(); }
  static void operator delete(void* memory) { ::operator delete(memory); }  // the real size is not known here

  void Reshape(const std::vector<int>& shape);
  std::vector<int> shape() const;
  const std::string& name() const;
  template <typename T>
  void CopyFromCpu(const T* values);
  template <typename T>
  void CopyToCpu(T* values) const;
};

class Predictor {
 public:
  std::vector<std::string> GetInputNames();
  std::vector<std::string> GetOutputNames();
  std::unique_ptr<Tensor> GetInputHandle(const std::string& name);
  std::unique_ptr<Tensor> GetOutputHandle(const std::string& name);
  bool Run();
};

std::shared_ptr<Predictor> CreatePredictor(const Config& config);
std::string GetVersion();

}  // namespace paddle_infer
