#include "aggregation.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace ppsuite {
namespace {

// Labels of pixels that no region has yet.
constexpr int32_t kFreeForeground = -1;
constexpr int32_t kFreeKernel = -2;

template <typename Visit>
void for_neighbours(int pixel, int width, int height, Visit visit) {
  const int y = pixel / width, x = pixel - y * width;
  if (y > 0) visit(pixel - width);
  if (y + 1 < height) visit(pixel + width);
  if (x > 0) visit(pixel - 1);
  if (x + 1 < width) visit(pixel + 1);
}

struct Kernels {
  std::vector<Region> regions;
  std::vector<float> centres;  // mean embeddings, `dimensions` a region
};

Kernels label_kernels(const AggregationMaps& maps, int min_area, int dimensions, int32_t* labels) {
  const int size = maps.width * maps.height;
  Kernels kernels;
  std::vector<int> members;
  for (int start = 0; start < size; ++start) {
    if (labels[start] != kFreeKernel) continue;
    const auto label = static_cast<int32_t>(kernels.regions.size() + 1);
    labels[start] = label;
    members.assign(1, start);
    for (size_t next = 0; next < members.size(); ++next) {
      for_neighbours(members[next], maps.width, maps.height, [&](int pixel) {
        if (labels[pixel] != kFreeKernel) return;
        labels[pixel] = label;
        members.push_back(pixel);
      });
    }
    if (static_cast<int>(members.size()) < min_area) {
      for (int pixel : members) labels[pixel] = kFreeForeground;
      continue;
    }
    const auto mean = [&](const float* plane) {
      double sum = 0;
      for (int pixel : members) sum += plane[pixel];
      return static_cast<float>(sum / members.size());
    };
    kernels.regions.emplace_back().kernel_score = mean(maps.kernel);
    for (int d = 0; d < dimensions; ++d) kernels.centres.push_back(mean(maps.embedding + static_cast<size_t>(d) * size));
  }
  return kernels;
}

void grow(const AggregationMaps& maps, const Kernels& kernels, int dimensions, float max_distance, int32_t* labels) {
  const int size = maps.width * maps.height;
  std::vector<int> queue;
  for (int pixel = 0; pixel < size; ++pixel) {
    if (labels[pixel] > 0) queue.push_back(pixel);
  }
  for (size_t next = 0; next < queue.size(); ++next) {
    const int32_t label = labels[queue[next]];
    for_neighbours(queue[next], maps.width, maps.height, [&](int pixel) {
      if (labels[pixel] != kFreeForeground) return;
      float squared = 0;
      for (int d = 0; d < dimensions; ++d) {
        const float gap = maps.embedding[static_cast<size_t>(d) * size + pixel] -
                          kernels.centres[static_cast<size_t>(label - 1) * dimensions + d];
        squared += gap * gap;
      }
      if (squared > max_distance * max_distance) return;
      labels[pixel] = label;
      queue.push_back(pixel);
    });
  }
}

void measure(const AggregationMaps& maps, std::vector<Region>& regions, int32_t* labels) {
  std::vector<double> sums(regions.size());
  for (int y = 0, pixel = 0; y < maps.height; ++y) {
    for (int x = 0; x < maps.width; ++x, ++pixel) {
      if (labels[pixel] <= 0) {
        labels[pixel] = 0;
        continue;
      }
      Region& region = regions[labels[pixel] - 1];
      if (region.area++ == 0) {
        region.first = pixel;
        region.left = x;
        region.top = y;
      }
      region.left = std::min(region.left, x);
      region.right = std::max(region.right, x + 1);
      region.bottom = y + 1;
      sums[labels[pixel] - 1] += maps.foreground[pixel];
    }
  }
  for (size_t i = 0; i < regions.size(); ++i) regions[i].foreground_score = static_cast<float>(sums[i] / regions[i].area);
}

}  // namespace

std::vector<Region> aggregate(const AggregationMaps& maps, const AggregationSettings& settings, int32_t* labels) {
  const int size = maps.width * maps.height;
  for (int pixel = 0; pixel < size; ++pixel) {
    const int32_t free = maps.kernel[pixel] > settings.kernel_threshold ? kFreeKernel : kFreeForeground;
    labels[pixel] = maps.foreground[pixel] > settings.foreground_threshold ? free : 0;
  }
  const int dimensions = maps.embedding && std::isfinite(settings.max_distance) ? maps.dimensions : 0;
  Kernels kernels = label_kernels(maps, settings.min_kernel_area, dimensions, labels);
  grow(maps, kernels, dimensions, settings.max_distance, labels);
  measure(maps, kernels.regions, labels);
  return std::move(kernels.regions);
}

}  // namespace ppsuite
