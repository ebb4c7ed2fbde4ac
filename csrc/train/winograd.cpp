// 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3): 36 products for a tile of 4 x 4 outputs, in place of 144.
//
//   y = A' [(G w G') * (B' x B)] A        dw = G' [sum over tiles of (A dy A') * (B' x B)] G
//
// Summed over channels, each of the 36 points is a matrix product. Tiles are numbered through the whole batch and
// taken a block at a time, so that their transforms stay in cache.
#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include "train/conv.hpp"
#include "train/gemm.hpp"
#include "train/layout.hpp"
#include "train/threads.hpp"

namespace ppsuite::train {

PPSUITE_AVX2_BEGIN
namespace {

constexpr int tile = 4, points = 36, taps = 9;

// The one-dimensional transforms, each a product with the matrix named.

struct InputTransform {  // B'
    static constexpr int inputs = 6, outputs = 6;
    static PPSUITE_INLINE void apply(const Vec* d, Vec* out) {
        const Vec a = fma(splat(-4), d[2], d[4]), b = fma(splat(-4), d[1], d[3]), c = d[4] - d[2], e = d[3] - d[1];
        out[0] = fma(splat(4), d[0] - d[2], c);
        out[1] = a + b;
        out[2] = a - b;
        out[3] = fma(splat(2), e, c);
        out[4] = fma(splat(-2), e, c);
        out[5] = fma(splat(-4), e, d[5] - d[3]);
    }
};

struct OutputTransform {  // A'
    static constexpr int inputs = 6, outputs = 4;
    static PPSUITE_INLINE void apply(const Vec* m, Vec* out) {
        const Vec a = m[1] + m[2], b = m[1] - m[2], c = m[3] + m[4], d = m[3] - m[4];
        out[0] = m[0] + a + c;
        out[1] = fma(splat(2), d, b);
        out[2] = fma(splat(4), c, a);
        out[3] = fma(splat(8), d, b) + m[5];
    }
};

struct OutputGradientTransform {  // A
    static constexpr int inputs = 4, outputs = 6;
    static PPSUITE_INLINE void apply(const Vec* y, Vec* out) {
        const Vec a = y[0] + y[2], b = y[1] + y[3], c = fma(splat(4), y[2], y[0]), d = fma(splat(4), y[3], y[1]);
        out[0] = y[0];
        out[1] = a + b;
        out[2] = a - b;
        out[3] = fma(splat(2), d, c);
        out[4] = fma(splat(-2), d, c);
        out[5] = y[3];
    }
};

struct WeightTransform {  // G
    static constexpr int inputs = 3, outputs = 6;
    static PPSUITE_INLINE void apply(const Vec* w, Vec* out) {
        const Vec a = splat(-1.f / 6) * (w[0] + w[2]), b = splat(1.f / 24) * fma(splat(4), w[2], w[0]);
        out[0] = splat(0.25f) * w[0];
        out[1] = fma(splat(-1.f / 6), w[1], a);
        out[2] = fma(splat(1.f / 6), w[1], a);
        out[3] = fma(splat(1.f / 12), w[1], b);
        out[4] = fma(splat(-1.f / 12), w[1], b);
        out[5] = w[2];
    }
};

struct WeightGradientTransform {  // G'
    static constexpr int inputs = 6, outputs = 3;
    static PPSUITE_INLINE void apply(const Vec* u, Vec* out) {
        const Vec a = splat(-1.f / 6) * (u[1] + u[2]), b = u[3] + u[4];
        out[0] = fma(splat(0.25f), u[0], fma(splat(1.f / 24), b, a));
        out[1] = fma(splat(1.f / 12), u[3] - u[4], splat(1.f / 6) * (u[2] - u[1]));
        out[2] = fma(splat(1.f / 6), b, a) + u[5];
    }
};

// Applies a transform down the columns of a square of vectors, then along its rows.
template <class T>
PPSUITE_INLINE void transform(const float* from, Index from_row, Index from_column, float* to, Index to_row,
                              Index to_column) {
    Vec half[T::outputs][T::inputs], in[T::inputs], out[T::outputs];
#pragma GCC unroll 6
    for (int x = 0; x < T::inputs; ++x, from += from_column) {
#pragma GCC unroll 6
        for (int y = 0; y < T::inputs; ++y) in[y] = load(from + y * from_row);
        T::apply(in, out);
#pragma GCC unroll 6
        for (int y = 0; y < T::outputs; ++y) half[y][x] = out[y];
    }
#pragma GCC unroll 6
    for (int y = 0; y < T::outputs; ++y, to += to_row) {
        T::apply(half[y], out);
#pragma GCC unroll 6
        for (int x = 0; x < T::outputs; ++x) store(to + x * to_column, out[x]);
    }
}

// 36 matrices, one for each point of a transformed tile.
struct Spectrum {
    float* data;
    Index step;

    float* operator[](int point) const { return data + point * step; }
    Spectrum offset(Index floats) const { return {data + floats, step}; }
};

// The pixels of a rectangle of tiles, with a margin.
Window pixels_of(const Window& tiles, int margin) {
    return {tiles.image, tiles.top * tile - margin, tiles.left * tile - margin, tiles.height * tile + 2 * margin,
            tiles.width * tile + 2 * margin};
}

// Transforms eight channels of a block's tiles into vectors `tile_step` floats apart.
template <class T>
void transform_tiles(const Tensor& map, int channel, const std::vector<Window>& block, float* staging, Spectrum to,
                     int tile_step) {
    for (const Window& tiles : block) {
        const Window pixels = pixels_of(tiles, (T::inputs - tile) / 2);
        const Index row = pixels.width * lanes;
        gather(map, channel, pixels, staging);
        for (int y = 0; y < tiles.height; ++y)
            for (int x = 0; x < tiles.width; ++x, to.data += tile_step)
                transform<T>(staging + tile * (y * row + x * lanes), row, lanes, to.data, 6 * to.step, to.step);
    }
}

void restore_tiles(Spectrum from, int tile_step, const std::vector<Window>& block, float* staging, const Tensor& map,
                   int channel) {
    for (const Window& tiles : block) {
        const Window pixels = pixels_of(tiles, 0);
        const Index row = pixels.width * lanes;
        for (int y = 0; y < tiles.height; ++y)
            for (int x = 0; x < tiles.width; ++x, from.data += tile_step)
                transform<OutputTransform>(from.data, 6 * from.step, from.step, staging + tile * (y * row + x * lanes),
                                           row, lanes);
        scatter(staging, map, channel, pixels);
    }
}

// The kernels between one input channel and a run of outputs, as a row of nine pixels.
Window kernel_of(int input) { return {0, input, 0, 1, taps}; }
Tensor by_output(const Tensor& w) { return {w.data, 1, w.images, w.channels, taps}; }

// Large layers keep their weights in main memory, in an order that the processor does not foresee.
PPSUITE_INLINE void prefetch_kernels(const Tensor& w, bool backward, int input, int first_output) {
    const int inputs = backward ? w.images : w.channels, outputs = backward ? w.channels : w.images;
    if (input >= inputs || first_output + lanes > outputs) return;
    for (int output = first_output; output < first_output + lanes; ++output)
        __builtin_prefetch(backward ? w.plane(input, output) : w.plane(output, input));
}

// Fills matrices of [input channel][panel]. The gradient of the input swaps the channels and turns each kernel round.
void transform_weights(const Tensor& w, bool backward, Panel panel, Spectrum to) {
    alignas(32) float kernel[taps * lanes];
    for (int input = 0, inputs = backward ? w.images : w.channels; input < inputs; ++input)
        for (int lane = 0; lane < panel.width; lane += lanes, to.data += lanes) {
            prefetch_kernels(w, backward, input + 6, panel.first + lane);
            if (backward)
                gather(w, panel.first + lane, whole(w, input), kernel + (taps - 1) * lanes, -lanes);
            else
                gather(by_output(w), panel.first + lane, kernel_of(input), kernel);
            transform<WeightTransform>(kernel, 3 * lanes, lanes, to.data, 6 * to.step, to.step);
        }
}

void restore_weights(Spectrum from, Panel panel, const Tensor& dw) {
    alignas(32) float kernel[taps * lanes];
    for (int input = 0; input < dw.channels; ++input)
        for (int lane = 0; lane < panel.width; lane += lanes, from.data += lanes) {
            transform<WeightGradientTransform>(from.data, 6 * from.step, from.step, kernel, 3 * lanes, lanes);
            scatter(kernel, by_output(dw), panel.first + lane, kernel_of(input));
        }
}

int tile_count(const Tensor& map) { return map.images * ceil_div(map.height, tile) * ceil_div(map.width, tile); }

// Every block passes over all the transformed weights, so layers whose weights leave the cache take larger blocks.
int block_size(int tiles, int inputs, int outputs) {
    const int wanted = inputs * outputs > 160 * 160 ? 192 : 96;
    return std::min(tiles, round_up(ceil_div(tiles, ceil_div(tiles, wanted)), 12));
}

// One thread's memory, for its share of the tiles.
class Workspace {
public:
    const int block;
    const Offsets tile_offsets, channels, in_order;
    const Buffer staging;

    Workspace(const Tensor& x, int outputs, int tiles)
        : block(block_size(tiles, x.channels, outputs)),
          tile_offsets(multiples(block, lanes)),
          channels(channel_offsets(x.channels, block * lanes)),
          in_order(multiples(std::max(block, x.channels), 1)),
          staging(points * block * lanes),
          x_(x),
          single_block_(block == tiles),
          input_step_(staggered(block * round_up(x.channels, lanes))),
          input_(Index{points} * input_step_),
          output_(Index{points} * staggered(block * widest_panel)),
          weights_(weight_floats(single_block_ ? widest_panel : round_up(outputs, lanes))) {}

    // Transforms tiles [begin, end) of the input, and returns where they lie.
    std::vector<Window> load(int begin, int end) const {
        std::vector<Window> tiles = cover(begin, end, ceil_div(x_.height, tile), ceil_div(x_.width, tile));
        for (int channel = 0; channel < x_.channels; channel += lanes)
            transform_tiles<InputTransform>(x_, channel, tiles, staging, input().offset(channel * block), lanes);
        return tiles;
    }

    // [channel / 8][tile][8]
    Spectrum input() const { return {input_, input_step_}; }

    // [tile][panel]
    Spectrum output(Panel panel) const { return {output_, staggered(block * panel.width)}; }

    // [input channel][panel]. With a single block each panel is used once, so all share one place in the cache.
    Spectrum weights(Panel panel) const {
        return {weights_ + (single_block_ ? 0 : weight_floats(panel.first)), staggered(x_.channels * panel.width)};
    }

private:
    Index weight_floats(int outputs) const { return Index{points} * (x_.channels + 4) * outputs; }  // 4: to stagger

    const Tensor x_;
    const bool single_block_;
    const int input_step_;
    const Buffer input_, output_, weights_;
};

void convolve(const Tensor& x, const Tensor& w, bool backward, const Tensor& y, int begin, int end) {
    const Workspace space(x, y.channels, end - begin);
    const std::vector<Panel> outputs = panels(y.channels);
    for (int first = begin; first < end; first += space.block) {
        const int count = std::min(space.block, end - first);
        const std::vector<Window> block = space.load(first, first + count);
        for (const Panel panel : outputs) {
            const Spectrum weights = space.weights(panel), output = space.output(panel);
            if (first == begin) transform_weights(w, backward, panel, weights);
            for (int point = 0; point < points; ++point)
                gemm(count, x.channels, panel.width,
                     {space.input()[point], space.tile_offsets.data(), space.channels.data()}, weights[point],
                     output[point], space.in_order.data(), false);
            for (int lane = 0; lane < panel.width; lane += lanes)
                restore_tiles(output.offset(lane), panel.width, block, space.staging, y, panel.first + lane);
        }
    }
}

void correlate(const Tensor& x, const Tensor& dy, const Tensor& dw, int begin, int end) {
    const Workspace space(x, dy.channels, end - begin);
    const std::vector<Panel> outputs = panels(dy.channels);
    for (int first = begin; first < end; first += space.block) {
        const int count = std::min(space.block, end - first);
        const std::vector<Window> block = space.load(first, first + count);
        for (const Panel panel : outputs) {
            const Spectrum sums = space.weights(panel), output = space.output(panel);
            for (int lane = 0; lane < panel.width; lane += lanes)
                transform_tiles<OutputGradientTransform>(dy, panel.first + lane, block, space.staging,
                                                         output.offset(lane), panel.width);
            for (int point = 0; point < points; ++point)
                gemm(x.channels, count, panel.width,
                     {space.input()[point], space.channels.data(), space.tile_offsets.data()}, output[point],
                     sums[point], space.in_order.data(), first != begin);
            if (first + count == end) restore_weights(sums, panel, dw);
        }
    }
}

}  // namespace
PPSUITE_AVX2_END

const ConvMethod winograd{
    [](Tensor x, Tensor w, Slide, Tensor y) {
        parallel_for(tile_count(x), [&](int begin, int end) { convolve(x, w, false, y, begin, end); });
    },
    [](Tensor dy, Tensor w, Slide, Tensor dx) {
        parallel_for(tile_count(dy), [&](int begin, int end) { convolve(dy, w, true, dx, begin, end); });
    },
    [](Tensor x, Tensor dy, Slide, Tensor dw) {
        parallel_sum(tile_count(x), dw, [&](int begin, int end, Tensor part) { correlate(x, dy, part, begin, end); });
    },
};

}  // namespace ppsuite::train
#endif
