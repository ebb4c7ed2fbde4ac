// From a segmenter's maps to masks at the picture's own resolution.
#include <opencv2/imgproc.hpp>

#include "aggregation.hpp"
#include "classes.hpp"
#include "pixels.hpp"
#include "tasks.hpp"

namespace ppsuite::infer {
namespace {

constexpr int kBandValues = 1 << 20;  // enlarged at once
constexpr double kLeastKernel = 2;    // the network's input pixels

struct Components {
  Components(const cv::Mat& bits, int connectivity) {
    cv::Mat centres;
    cv::connectedComponentsWithStats(bits, numbers, stats, centres, connectivity);
  }

  cv::Rect box(int number) const { return {stats(number, 0), stats(number, 1), stats(number, 2), stats(number, 3)}; }

  // The pixels of those whose box and area are wanted.
  cv::Mat1b chosen(const std::function<bool(cv::Rect, int)>& is_wanted) const {
    std::vector<uchar> wanted(stats.rows, 0);
    for (int i = 1; i < stats.rows; ++i) wanted[i] = is_wanted(box(i), stats(i, cv::CC_STAT_AREA)) ? 255 : 0;
    cv::Mat1b bits(numbers.size());
    std::transform(numbers[0], numbers[0] + numbers.total(), bits[0], [&](int number) { return wanted[number]; });
    return bits;
  }

  cv::Mat1i numbers, stats;
};

// The enclosed gaps of at most this many pixels.
cv::Mat1b holes_of(const cv::Mat& bits, int most) {
  return Components(bits == 0, 4).chosen([&](cv::Rect box, int area) {
    return area <= most && box.x > 0 && box.y > 0 && box.br().x < bits.cols && box.br().y < bits.rows;
  });
}

cv::Mat1b specks_of(const cv::Mat& bits, int least) {
  return Components(bits, 8).chosen([&](cv::Rect, int area) { return area < least; });
}

cv::Mat to_bytes(const cv::Mat1f& probabilities) {
  cv::Mat1b bytes(probabilities.size());
  for (int y = 0; y < bytes.rows; ++y) {
    std::transform(probabilities[y], probabilities[y] + bytes.cols, bytes[y],
                   [](float value) { return value > 0 ? uchar(std::min(value, 1.0f) * 255 + 0.5f) : uchar(0); });
  }
  return bytes;
}

// The outer edge of the largest piece, along pixel borders.
std::vector<cv::Point2d> outline_of(const cv::Mat1b& bits, cv::Point corner) {
  cv::Mat1b doubled;
  cv::resize(bits, doubled, bits.size() * 2, 0, 0, cv::INTER_NEAREST);
  std::vector<std::vector<cv::Point>> contours;
  cv::findContours(doubled, contours, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
  const auto& largest = *std::max_element(contours.begin(), contours.end(), [](const auto& a, const auto& b) {
    return cv::contourArea(a) < cv::contourArea(b);
  });
  const auto placed = [&](cv::Point point) { return cv::Point((point.x + 1) / 2, (point.y + 1) / 2) + corner; };
  std::vector<cv::Point2d> outline;
  for (size_t i = 0; i < largest.size(); ++i) {
    if (placed(largest[i]) != placed(i ? largest[i - 1] : largest.back())) outline.push_back(placed(largest[i]));
  }
  return outline;
}

// The graph gives a plane for each class, then one for kernels if there are instances. Two exclusive classes share one.
class Segmenter {
 public:
  explicit Segmenter(const Network& network)
      : network_(network),
        settings_(std::get<MaskDecoding>(network.spec.decoder)),
        output_(network.spec.outputs[0]),
        classes_(network.spec.semantic_classes),
        has_kernel_(output_ == "instances"),
        is_binary_(output_ != "overlapping" && classes_.size() == 2),
        is_softmax_(output_ != "overlapping" && !is_binary_),
        has_background_(is_binary_ || is_background(classes_[0])),
        class_planes_(is_binary_ ? 1 : classes_.size()) {}

  Result label(const cv::Mat& image) const {
    const int largest_side = settings_.light_network && class_planes_ <= 32 ? 1600 : 768;
    Run run = network_.run(image, network_.spec.size, {largest_side, [this](auto& maps) { return condense(maps); }});
    const Outputs planes = at_full_size(std::move(run.outputs), run.frame);
    Result result = has_kernel_ ? objects(planes, cvRound(kLeastKernel * run.frame.scale().area())) : regions(planes);
    result.semantic_classes = classes_;
    return result;
  }

 private:
  // In 8 bits: a "sure" plane for each sigmoid, or one beside the likeliest "class". Instances add a "kernel".
  Outputs condense(const Outputs& maps) const {
    if (maps.count("sure")) return maps;
    const Planes& planes = maps.at(output_);
    network_.expect(planes.size() == class_planes_ + has_kernel_);
    Outputs kept;
    if (is_softmax_) {
      // Without a threshold the background competes; with one, and for objects, the other classes must pass it.
      const size_t first = class_planes_ > 1 && (has_kernel_ || (settings_.threshold && has_background_));
      Likeliest best(planes[first], first);
      for (size_t index = first + 1; index < class_planes_; ++index) best.offer(planes[index], index);
      cv::Mat total = planes[0].clone();
      for (size_t index = 1; index < class_planes_; ++index) total += planes[index];
      total += 1e-12;
      kept["class"] = {best.classes};
      kept["sure"] = {to_bytes(has_kernel_ ? cv::Mat(1 - planes[0] / total) : cv::Mat(best.probability / total))};
    } else {
      for (size_t index = 0; index < class_planes_; ++index) kept["sure"].push_back(to_bytes(planes[index]));
    }
    if (has_kernel_) kept["kernel"] = {to_bytes(planes.back())};
    return kept;
  }

  // Condensed planes. Probabilities are enlarged first, a band at a time, so that edges are smooth.
  Outputs at_full_size(Outputs maps, const Frame& frame) const {
    for (auto& [name, planes] : maps) {
      network_.expect(planes[0].size() == frame.padded);
      for (cv::Mat& plane : planes) plane = plane(cv::Rect({}, frame.resized));
    }
    if (frame.resized == frame.original) return condense(maps);
    Outputs whole;
    const int rows = std::max<int>(kBandValues / frame.original.width / class_planes_, 1);
    for (int top = 0; top < frame.original.height; top += rows) {
      const cv::Rect window(0, top, frame.original.width, std::min(rows, frame.original.height - top));
      Outputs band = maps;
      for (auto& [name, planes] : band) {
        for (cv::Mat& plane : planes) plane = enlarged(plane, frame.scale(), window, name != "class");
      }
      for (const auto& [name, planes] : condense(band)) {
        while (whole[name].size() < planes.size()) whole[name].emplace_back(frame.original, CV_8U);
        for (size_t i = 0; i < planes.size(); ++i) planes[i].copyTo(whole[name][i](window));
      }
    }
    return whole;
  }

  Result regions(const Outputs& planes) const {
    const double least = 255 * settings_.threshold.value_or(0.5);
    Result result;
    if (is_softmax_) {
      const uchar empty = has_background_ ? 0 : kNoClass;
      result.semantic = planes.at("class")[0].clone();
      if (settings_.threshold) result.semantic.setTo(empty, planes.at("sure")[0] <= least);
      for (size_t index = has_background_; index < classes_.size(); ++index) tidy(result.semantic, index, empty);
      return result;
    }
    for (const cv::Mat& sure : planes.at("sure")) {
      cv::Mat1b passed = sure > least;
      tidy(passed, 255, 0);
      if (is_binary_) result.semantic = passed & 1;
      if (!is_binary_) result.layers.push_back(passed);
    }
    return result;
  }

  // Fills one class's holes and removes its specks.
  void tidy(cv::Mat1b& indices, int index, int empty) const {
    if (settings_.fill_holes) indices.setTo(index, holes_of(indices == index, settings_.fill_holes));
    if (settings_.min_area) indices.setTo(empty, specks_of(indices == index, settings_.min_area));
  }

  // One clump is grown at a time, so a huge picture costs little.
  Result objects(const Outputs& planes, int least_kernel) const {
    cv::Mat1b foreground = planes.at("sure")[0] > 255 * settings_.mask_threshold;
    if (settings_.fill_holes) foreground |= holes_of(foreground, settings_.fill_holes);
    AggregationSettings growth;
    growth.kernel_threshold = settings_.kernel_threshold;
    growth.min_kernel_area = std::max(least_kernel, 1);
    Result result;
    result.instances.emplace();
    result.semantic = cv::Mat1b::zeros(foreground.size());
    const Components clumps(foreground, 4);
    for (int number = 1; number < clumps.stats.rows; ++number) {
      const cv::Rect window = clumps.box(number);
      const cv::Mat1b clump = clumps.numbers(window) == number;
      cv::Mat1f outer, inner;
      clump.convertTo(outer, CV_32F, 1.0 / 255);
      planes.at("kernel")[0](window).convertTo(inner, CV_32F, 1.0 / 255);
      cv::Mat1i labels(window.size());
      const auto grown = aggregate({outer[0], inner[0], nullptr, 0, window.width, window.height}, growth, labels[0]);
      if (grown.empty()) {  // too small or thin to have a kernel
        double peak;
        cv::minMaxLoc(inner, nullptr, &peak, nullptr, nullptr, clump);
        add_object(planes, window, clump, peak, result);
      }
      for (size_t i = 0; i < grown.size(); ++i) {
        const cv::Rect box(cv::Point(grown[i].left, grown[i].top), cv::Point(grown[i].right, grown[i].bottom));
        add_object(planes, box + window.tl(), labels(box) == int(i + 1), grown[i].kernel_score, result);
      }
    }
    return result;
  }

  void add_object(const Outputs& planes, cv::Rect box, const cv::Mat1b& bits, double kernel_score, Result& into) const {
    const double score = (cv::mean(planes.at("sure")[0](box), bits)[0] / 255 + kernel_score) / 2;
    if (score < settings_.threshold.value_or(0) || cv::countNonZero(bits) < settings_.min_area) return;
    int index = 1;
    if (is_softmax_) {
      const cv::Mat1b classes = planes.at("class")[0](box);
      std::vector<int> votes(classes_.size());
      for (int y = 0; y < box.height; ++y) {
        for (int x = 0; x < box.width; ++x) votes[classes(y, x)] += bits(y, x) != 0;
      }
      index = std::max_element(votes.begin(), votes.end()) - votes.begin();
    }
    into.semantic(box).setTo(index, bits);
    into.instances->push_back({classes_[index], score, box, outline_of(bits, box.tl()), bits});
  }

  const Network& network_;
  const MaskDecoding& settings_;
  const std::string& output_;
  const std::vector<std::string>& classes_;
  const bool has_kernel_, is_binary_, is_softmax_, has_background_;
  const size_t class_planes_;
};

}  // namespace

Result segment(const Network& network, const cv::Mat& image) { return Segmenter(network).label(image); }

}  // namespace ppsuite::infer
