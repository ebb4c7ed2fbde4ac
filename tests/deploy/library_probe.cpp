// Calls the library as a user's program would, for test_library.py.
#include <fstream>
#include <future>
#include <iostream>
#include <opencv2/imgcodecs.hpp>

#include "ppsuite/infer.hpp"

using namespace ppsuite::infer;

// Each file's pixels go into FILE.raw, and its shape and bytes a value are printed; or else its error is.
void dump_pixels(const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    try {
      const cv::Mat image = read_image(file).clone();
      std::ofstream(file + ".raw", std::ios::binary).write(image.ptr<char>(), image.total() * image.elemSize());
      std::cout << image.rows << ' ' << image.cols << ' ' << image.channels() << ' ' << image.depth() << '\n';
    } catch (const ImageError& error) {
      std::cout << error.what() << '\n';
    }
  }
}

// The files are one picture's bands. Four threads each label another window of it; then an empty one is tried.
void label_windows(const Model& model, const std::vector<std::string>& files) {
  std::vector<cv::Mat> bands;
  for (const std::string& file : files) bands.push_back(cv::imread(file, cv::IMREAD_UNCHANGED));
  cv::Mat image;
  cv::merge(bands, image);
  std::vector<std::future<Result>> results;
  for (int inset : {5, 10, 15, 20}) {
    const cv::Rect window(inset, inset, image.cols - 2 * inset, image.rows - 2 * inset);
    results.push_back(std::async(std::launch::async, model, image(window)));
  }
  for (auto& result : results) std::cout << to_json("", result.get()) << '\n';
  try {
    model(cv::Mat());
  } catch (const ImageError& error) {
    std::cerr << error.what() << '\n';
  }
}

int main(int count, char** words) {
  const std::string first = words[1];
  const std::vector<std::string> files(words + 2, words + count);
  first == "pixels" ? dump_pixels(files) : label_windows(Model::load(first), files);
}
