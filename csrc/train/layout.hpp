// Kernels work on vectors that hold eight channels of one pixel, which makes them indifferent to the size of a map.
// These functions move a piece of an NCHW tensor into that form and back.
#pragma once

#include <algorithm>
#include <vector>

#include "train/kernels.hpp"
#include "train/simd.hpp"

namespace ppsuite::train {

// A rectangle of one image. It may reach outside the map.
struct Window {
    int image, top, left, height, width;

    int area() const { return height * width; }
};

// Copies channels [channel, channel + 8) of the window's pixels, in reading order, to vectors `step` floats apart.
// Pixels outside the map become `fill`. Lanes beyond the last channel repeat it: callers ignore their results.
void gather(const Tensor& from, int channel, const Window& window, float* to, Index step = lanes, float fill = 0);

// The reverse of `gather`; what lies outside the tensor is dropped.
void scatter(const float* from, const Tensor& to, int channel, const Window& window, Index step = lanes);

inline Window whole(const Tensor& tensor, int image = 0) { return {image, 0, 0, tensor.height, tensor.width}; }

// The input pixels that a sliding kernel reads to produce a window of its output.
inline Window receptive_field(const Window& out, int kernel_height, int kernel_width, const Slide& slide) {
    return {out.image, out.top * slide.stride_y - slide.pad_y, out.left * slide.stride_x - slide.pad_x,
            (out.height - 1) * slide.stride_y + kernel_height, (out.width - 1) * slide.stride_x + kernel_width};
}

// The batch as one image of many channels, for operations that treat every plane alike.
inline Tensor as_planes(const Tensor& t) { return {t.data, 1, t.images * t.channels, t.height, t.width}; }

// Covers cells [begin, end) of a batch of `rows` x `columns` grids, counted in reading order, with rectangles.
inline std::vector<Window> cover(Index begin, Index end, int rows, int columns) {
    std::vector<Window> windows;
    for (Index cell = begin; cell < end; cell += windows.back().area()) {
        const int image = cell / columns / rows, top = cell / columns % rows, left = cell % columns;
        const int remaining = end - cell;
        if (left > 0 || remaining < columns)
            windows.push_back({image, top, left, 1, std::min(columns - left, remaining)});
        else
            windows.push_back({image, top, 0, std::min(rows - top, remaining / columns), columns});
    }
    return windows;
}

}  // namespace ppsuite::train
