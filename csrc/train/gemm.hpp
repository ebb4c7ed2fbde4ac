// The matrix product under every dense convolution.
#pragma once

#include <vector>

#include "train/simd.hpp"

namespace ppsuite::train {

using Offsets = std::vector<int>;

// Element (i, j) is data[rows[i] + columns[j]]. Tables let one product read patches, or a transpose, in place.
struct Indexed {
    const float* data;
    const int *rows, *columns;
};

// A run of channels that one product computes: 8, 16 or 24 of them, or 32 with AVX-512.
struct Panel {
    int first, width;
};

constexpr int widest_panel = 4 * lanes;

// C = A B, or C += A B, for A of `rows` x `depth`. B is dense, `depth` x `width`; row i of C starts at c[c_rows[i] *
// width].
void gemm(int rows, int depth, int width, Indexed a, const float* b, float* c, const int* c_rows, bool accumulate);

// Splits channels, rounded up to whole vectors, into the panels that `gemm` is fastest on.
std::vector<Panel> panels(int channels);

// 0, step, 2 step, ...
inline Offsets multiples(int count, int step) {
    Offsets offsets(count);
    for (int i = 0; i < count; ++i) offsets[i] = i * step;
    return offsets;
}

// Where each channel starts, when groups of eight lie `group_step` floats apart.
inline Offsets channel_offsets(int channels, int group_step) {
    Offsets offsets(channels);
    for (int c = 0; c < channels; ++c) offsets[c] = c / lanes * group_step + c % lanes;
    return offsets;
}

}  // namespace ppsuite::train
