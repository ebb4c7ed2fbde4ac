// Dense convolution of any kernel and stride, as a matrix product that reads its patches in place.
// Rows are numbered through the whole batch and taken a band at a time, so that a band's input stays in cache.
#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include "train/conv.hpp"
#include "train/gemm.hpp"
#include "train/layout.hpp"
#include "train/threads.hpp"

namespace ppsuite::train {
namespace {

constexpr int cached_floats = 48 * 1024;  // well inside the second-level cache
constexpr int fewest_pixels = 192;        // enough to pay for a pass over the weights
constexpr int most_pixels = 2048;

// How many rows of `map` to take at once, when each of its pixels brings `floats` values of input with it.
int band_height(const Tensor& map, int floats, int fewest, int rows) {
    const int pixels = std::clamp(cached_floats / floats, fewest, most_pixels);
    return ceil_div(rows, ceil_div(rows, ceil_div(pixels, map.width)));
}

std::vector<Window> band_of(const Tensor& map, int begin, int end) {
    return cover(Index{begin} * map.width, Index{end} * map.width, map.height, map.width);
}

// The weights as one row for each output channel.
Tensor by_output(const Tensor& w) { return {w.data, 1, w.images, 1, w.channels * w.height * w.width}; }

void gather_panel(const Tensor& from, Panel panel, const std::vector<Window>& windows, float* to) {
    for (const Window& window : windows) {
        for (int lane = 0; lane < panel.width; lane += lanes)
            gather(from, panel.first + lane, window, to + lane, panel.width);
        to += window.area() * panel.width;
    }
}

void scatter_panel(const float* from, const Tensor& to, Panel panel, const std::vector<Window>& windows) {
    for (const Window& window : windows) {
        for (int lane = 0; lane < panel.width; lane += lanes)
            scatter(from + lane, to, panel.first + lane, window, panel.width);
        from += window.area() * panel.width;
    }
}

// The most images that a band of `rows` rows can touch.
int images_in_band(const Tensor& map, int rows) { return ceil_div(rows - 1, map.height) + 1; }

// The input of a band of output rows, as [channel / 8][pixel][8], and the tables that make it a matrix of patches.
class Patches {
public:
    const int band;
    Offsets pixels;  // the corner of each output pixel's patch
    Offsets taps;    // from that corner to each (channel, y, x), in the order of the weights

    Patches(const Tensor& x, const Tensor& w, const Slide& slide, const Tensor& y, int rows)
        : band(band_height(y, round_up(x.channels, lanes) * slide.stride_y * slide.stride_x, fewest_pixels, rows)),
          x_(x),
          w_(w),
          slide_(slide),
          pitch_(((y.width - 1) * slide.stride_x + w.width) * lanes),
          group_step_(staggered(pitch_ * (band * slide.stride_y + images_in_band(y, band) * (w.height - 1)))),
          data_(Index{group_step_} * ceil_div(x.channels, lanes)) {
        for (const int channel : channel_offsets(x.channels, group_step_))
            for (int row = 0; row < w.height; ++row)
                for (int column = 0; column < w.width; ++column)
                    taps.push_back(channel + row * pitch_ + column * lanes);
    }

    const float* load(const std::vector<Window>& outputs) {
        pixels.clear();
        int start = 0;
        for (const Window& out : outputs) {
            const Window in = receptive_field(out, w_.height, w_.width, slide_);
            for (int channel = 0; channel < x_.channels; channel += lanes)
                gather(x_, channel, in, data_ + Index{group_step_} * (channel / lanes) + start);
            pixels.resize(pixels.size() + out.area());
            int* pixel = &pixels[pixels.size() - out.area()];
            const int down = slide_.stride_y * pitch_, across = slide_.stride_x * lanes, width = out.width;
            for (int y = 0; y < out.height; ++y)
                for (int x = 0; x < width; ++x) *pixel++ = start + y * down + x * across;
            start += in.area() * lanes;
        }
        return data_;
    }

private:
    const Tensor x_, w_;
    const Slide slide_;
    const int pitch_, group_step_;
    const Buffer data_;
};

void forward_rows(const Tensor& x, const Tensor& w, const Slide& slide, const Tensor& y, int begin, int end) {
    Patches patches(x, w, slide, y, end - begin);
    const Index depth = patches.taps.size();
    const Buffer weights(depth * round_up(y.channels, lanes)), output(Index{patches.band} * y.width * widest_panel);
    const Offsets in_order = multiples(patches.band * y.width, 1);
    const std::vector<Panel> outputs = panels(y.channels);
    for (int first = begin; first < end; first += patches.band) {
        const std::vector<Window> band = band_of(y, first, std::min(first + patches.band, end));
        const float* input = patches.load(band);
        for (const Panel panel : outputs) {
            float* panel_weights = weights + depth * panel.first;
            if (first == begin) gather_panel(by_output(w), panel, {whole(by_output(w))}, panel_weights);
            gemm(patches.pixels.size(), depth, panel.width, {input, patches.pixels.data(), patches.taps.data()},
                 panel_weights, output, in_order.data(), false);
            scatter_panel(output, y, panel, band);
        }
    }
}

void weight_gradient_rows(const Tensor& x, const Tensor& dy, const Slide& slide, const Tensor& dw, int begin, int end) {
    constexpr int pixels_at_once = 128;  // their gradients and patches fit the first-level cache together
    Patches patches(x, dw, slide, dy, end - begin);
    const Index taps = patches.taps.size();
    const Buffer sums(taps * round_up(dy.channels, lanes)), gradient(Index{patches.band} * dy.width * widest_panel);
    const Offsets in_order = multiples(taps, 1);
    const std::vector<Panel> outputs = panels(dy.channels);
    for (int first = begin; first < end; first += patches.band) {
        const std::vector<Window> band = band_of(dy, first, std::min(first + patches.band, end));
        const float* input = patches.load(band);
        const int pixels = patches.pixels.size(), step = ceil_div(pixels, ceil_div(pixels, pixels_at_once));
        for (const Panel panel : outputs) {
            float* panel_sums = sums + taps * panel.first;
            gather_panel(dy, panel, band, gradient);
            for (int pixel = 0; pixel < pixels; pixel += step)
                gemm(taps, std::min(step, pixels - pixel), panel.width,
                     {input, patches.taps.data(), &patches.pixels[pixel]}, gradient + pixel * panel.width, panel_sums,
                     in_order.data(), first != begin || pixel != 0);
            if (first + patches.band >= end) scatter_panel(panel_sums, by_output(dw), panel, {whole(by_output(dw))});
        }
    }
}

// Input pixels with the same position modulo the stride are reached by the same taps of the kernel.
struct Phase {
    Offsets sources;  // the output pixel that reaches each of them through the first such tap
    Offsets targets;  // their numbers in the band
};

// The output pixels whose patches may hold a window of the input.
Window dependants(const Window& in, const Tensor& w, const Slide& slide) {
    const int top = (in.top + slide.pad_y) / slide.stride_y - (w.height - 1) / slide.stride_y;
    const int left = (in.left + slide.pad_x) / slide.stride_x - (w.width - 1) / slide.stride_x;
    return {in.image, top, left, (in.top + in.height - 1 + slide.pad_y) / slide.stride_y - top + 1,
            (in.left + in.width - 1 + slide.pad_x) / slide.stride_x - left + 1};
}

// Sorts the pixels of a band of input rows into phases, for their dependants stored one window after another.
void find_phases(const std::vector<Window>& band, const Tensor& w, const Slide& slide, std::vector<Phase>& phases) {
    for (Phase& phase : phases) {
        phase.sources.clear();
        phase.targets.clear();
    }
    int source = 0, target = 0;
    for (const Window& in : band) {
        const Window out = dependants(in, w, slide);
        for (int y = in.top + slide.pad_y, end = y + in.height; y < end; ++y, target += in.width)
            for (int first = 0; first < std::min(slide.stride_x, in.width); ++first) {
                const int x = first + slide.pad_x, count = ceil_div(in.width - first, slide.stride_x);
                const int start = source + (y / slide.stride_y - out.top) * out.width + x / slide.stride_x - out.left;
                Phase& phase = phases[y % slide.stride_y * slide.stride_x + x % slide.stride_x];
                const int known = phase.sources.size(), across = slide.stride_x;
                phase.sources.resize(known + count);
                phase.targets.resize(known + count);
                for (int i = 0; i < count; ++i) {
                    phase.sources[known + i] = (start + i) * lanes;
                    phase.targets[known + i] = target + first + i * across;
                }
            }
        source += out.area();
    }
}

void input_gradient_rows(const Tensor& dy, const Tensor& w, const Slide& slide, const Tensor& dx, int begin, int end) {
    std::vector<Phase> phases(slide.stride_y * slide.stride_x);
    const int floats = ceil_div(dy.channels, phases.size()) + widest_panel;
    const int rows = band_height(dx, floats, fewest_pixels * std::min<int>(phases.size(), 4), end - begin);
    const int pitch = dependants(whole(dx), w, slide).width * lanes;
    const int group_step = staggered(pitch * (rows / slide.stride_y + images_in_band(dx, rows) * (w.height + 1)));
    const Index depth = w.area() * dy.channels;
    const Buffer gradient(Index{group_step} * ceil_div(dy.channels, lanes));
    const Buffer weights(depth * round_up(dx.channels, lanes)), result(Index{rows} * dx.width * widest_panel);
    const Offsets channels = channel_offsets(dy.channels, group_step);
    const std::vector<Panel> inputs = panels(dx.channels);

    // Each panel of weights is [tap][output channel][panel].
    for (const Panel panel : inputs)
        for (int output = 0; output < dy.channels; ++output)
            for (int lane = 0; lane < panel.width; lane += lanes)
                gather(w, panel.first + lane, whole(w, output),
                       weights + depth * panel.first + output * panel.width + lane, dy.channels * panel.width);

    for (int first = begin; first < end; first += rows) {
        const std::vector<Window> band = band_of(dx, first, std::min(first + rows, end));
        find_phases(band, w, slide, phases);
        float* to = gradient;
        for (const Window& in : band) {
            const Window out = dependants(in, w, slide);
            for (int channel = 0; channel < dy.channels; channel += lanes)
                gather(dy, channel, out, to + Index{group_step} * (channel / lanes));
            to += out.area() * lanes;
        }
        for (const Panel panel : inputs) {
            if (w.height < slide.stride_y || w.width < slide.stride_x)  // no tap reaches some pixels
                std::fill_n(+result, Index{rows} * dx.width * panel.width, 0.f);
            for (int tap = 0; tap < w.area(); ++tap) {
                const int y = tap / w.width, x = tap % w.width;
                const Phase& phase = phases[y % slide.stride_y * slide.stride_x + x % slide.stride_x];
                const int back = y / slide.stride_y * pitch + x / slide.stride_x * lanes;
                gemm(phase.sources.size(), dy.channels, panel.width,
                     {gradient - back, phase.sources.data(), channels.data()},
                     weights + depth * panel.first + Index{tap} * dy.channels * panel.width, result,
                     phase.targets.data(), y >= slide.stride_y || x >= slide.stride_x);
            }
            scatter_panel(result, dx, panel, band);
        }
    }
}

}  // namespace

const ConvMethod direct{
    [](Tensor x, Tensor w, Slide slide, Tensor y) {
        parallel_for(y.images * y.height, [&](int begin, int end) { forward_rows(x, w, slide, y, begin, end); });
    },
    [](Tensor dy, Tensor w, Slide slide, Tensor dx) {
        parallel_for(dx.images * dx.height,
                     [&](int begin, int end) { input_gradient_rows(dy, w, slide, dx, begin, end); });
    },
    [](Tensor x, Tensor dy, Slide slide, Tensor dw) {
        parallel_sum(dy.images * dy.height, dw,
                     [&](int begin, int end, Tensor part) { weight_gradient_rows(x, dy, slide, part, begin, end); });
    },
};

}  // namespace ppsuite::train
#endif
