// ppsuite_infer. Exit status 0: done. 1: some pictures failed. 2: all did, or the model or an option is at fault.
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <iostream>
#include <map>
#include <thread>

#include "arguments.hpp"
#include "crash_guard.hpp"

namespace ppsuite::infer {
namespace {

namespace fs = std::filesystem;

constexpr int kMostWorkers = 4;  // pictures in hand at once

// The standard output, for results alone. What Paddle prints there from now on goes to the standard error.
std::FILE* claim_output() {
  std::FILE* output = fdopen(dup(STDOUT_FILENO), "w");
  if (!output) throw Error("The standard output is closed.");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return output;
}

// FOLDER/NAME for each picture's files, and no two alike.
std::vector<fs::path> stems_in(const fs::path& folder, const std::vector<std::string>& images) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("Cannot make the folder " + folder.string() + " for --out: " + error.message() + ".");
  std::map<std::string, int> taken;  // in lower case, for the file systems that ignore it
  std::vector<fs::path> stems;
  for (const std::string& image : images) {
    std::string stem = fs::path(image).stem(), suffix;
    std::string folded = stem.erase(0, stem.find_first_not_of(". ")).empty() ? stem = "image" : stem;
    for (char& letter : folded) letter = std::tolower(static_cast<uchar>(letter));
    while (taken[folded + suffix]) suffix = "_" + std::to_string(++taken[folded]);
    ++taken[folded + suffix];
    stems.push_back(folder / (stem + suffix));
  }
  return stems;
}

// Several pictures are read and decoded while one is in the network. Their lines come in the order of the arguments.
class Batch {
 public:
  Batch(const Model& model, const Arguments& arguments, std::FILE* output)
      : model_(model), images_(arguments.images), output_(output) {
    if (arguments.out) stems_ = stems_in(*arguments.out, images_);
  }

  int run(size_t workers) {
    std::vector<std::thread> others;
    while (others.size() + 1 < std::min(workers, images_.size())) others.emplace_back(&Batch::work, this);
    work();
    for (std::thread& other : others) other.join();
    if (fatal_) std::rethrow_exception(fatal_);
    if (failed_ && images_.size() > 1) std::cerr << failed_ << " of " << images_.size() << " pictures failed.\n";
    return failed_ == 0 ? 0 : failed_ < images_.size() ? 1 : 2;
  }

 private:
  std::string line_for(size_t place) const {
    const cv::Mat image = read_image(images_[place]);
    try {
      const Result result = model_(image);
      return to_json(images_[place], result,
                     stems_.empty() ? MaskFiles() : write_pictures(stems_[place], image, result));
    } catch (const ImageError& error) {
      throw ImageError(images_[place] + ": " + error.what());
    }
  }

  void work() {
    for (size_t place; (place = started_++) < images_.size();) {
      std::packaged_task<std::string()> task([&] { return line_for(place); });
      task();
      std::unique_lock lock(mutex_);
      turn_.wait(lock, [&] { return reported_ == place; });
      if (!fatal_) report(task.get_future());
      ++reported_;
      turn_.notify_all();
    }
  }

  void report(std::future<std::string> line) try {
    const bool failed = std::fputs((line.get() + '\n').c_str(), output_) == EOF || std::fflush(output_) == EOF;
    if (failed) throw Error("Cannot write to the standard output.");
  } catch (const ImageError& error) {
    std::cerr << "Error: " << error.what() << '\n';
    ++failed_;
  } catch (...) {
    fatal_ = std::current_exception();
    started_ = images_.size();
  }

  const Model& model_;
  const std::vector<std::string>& images_;
  std::FILE* output_;
  std::vector<fs::path> stems_;
  std::atomic<size_t> started_ = 0;
  std::mutex mutex_;
  std::condition_variable turn_;
  size_t reported_ = 0, failed_ = 0;
  std::exception_ptr fatal_;
};

Model load(const Arguments& given) {
  const CrashGuard guard("Paddle crashed on the graph in " + given.model +
                         (given.recogniser ? " or " + *given.recogniser : "") +
                         ", which is probably damaged. Make it again with: ppsuite export MODEL --out DIR");
  return given.recogniser ? Model::load_ocr(given.model, *given.recogniser, given.options)
                          : Model::load(given.model, given.options);
}

int run(Arguments arguments) {
  if (arguments.help) {
    std::cout << kUsage;
    return 0;
  }
  Options& options = arguments.options;
  options.warn = [](const std::string& message) { std::cerr << "Warning: " << message << '\n'; };
  if (!options.threads) options.threads = cv::getNumberOfCPUs();
  cv::setNumThreads(std::min(options.threads, cv::getNumberOfCPUs()));
  std::FILE* output = claim_output();
  const Model model = load(arguments);
  return Batch(model, arguments, output).run(std::min(options.threads, kMostWorkers));
}

}  // namespace
}  // namespace ppsuite::infer

int main(int count, char** words) try {
  return ppsuite::infer::run(ppsuite::infer::parse_arguments({words + 1, words + count}));
} catch (const ppsuite::infer::Error& error) {
  std::cerr << "Error: " << error.what() << '\n';
  return 2;
} catch (const std::exception& error) {  // such as a lack of memory
  std::cerr << "Error: " << error.what() << '\n';
  return 1;
}
