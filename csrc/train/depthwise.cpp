// Depthwise convolution of any kernel and stride, on eight channels of one image at a time.
#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include "train/conv.hpp"
#include "train/layout.hpp"
#include "train/threads.hpp"

namespace ppsuite::train {

PPSUITE_AVX2_BEGIN
namespace {

// Working copies of eight channels: a padded input map, an output map and their kernels.
struct Group {
    const Tensor weights;  // one plane a channel
    Window field;          // the padded input; it covers the whole map even where the stride leaves some unread
    const int height, width, taps;
    const Index down, across;  // from one output pixel's patch to the next
    const Buffer input, output, kernel;
    std::vector<Index> tap_offsets;

    Group(const Tensor& x, const Tensor& w, const Slide& slide, const Tensor& y)
        : weights(as_planes(w)),
          field{0, -slide.pad_y, -slide.pad_x, x.height + 2 * slide.pad_y, x.width + 2 * slide.pad_x},
          height(y.height),
          width(y.width),
          taps(w.area()),
          down(Index{slide.stride_y} * field.width * lanes),
          across(slide.stride_x * lanes),
          input(Index{field.area()} * lanes),
          output(y.area() * lanes),
          kernel(taps * lanes) {
        for (int tap = 0; tap < taps; ++tap)
            tap_offsets.push_back((tap / w.width * field.width + tap % w.width) * lanes);
    }

    // Calls `visit(input row, output row, tap)` for every output row and tap.
    template <class Visit>
    PPSUITE_INLINE void for_rows(Visit visit) const {
        for (int y = 0; y < height; ++y)
            for (int tap = 0; tap < taps; ++tap)
                visit(input + y * down + tap_offsets[tap], output + Index{y} * width * lanes, kernel + tap * lanes);
    }
};

void forward_groups(const Tensor& x, const Tensor& w, const Slide& slide, const Tensor& y, int begin, int end) {
    Group group(x, w, slide, y);
    const Index across = group.across, width = group.width;
    for (int channel = begin * lanes; channel < end * lanes; channel += lanes) {
        gather(group.weights, channel, whole(group.weights), group.kernel);
        for (int image = 0; image < x.images; ++image) {
            group.field.image = image;
            gather(x, channel, group.field, group.input);
            std::fill_n(+group.output, y.area() * lanes, 0.f);
            group.for_rows([=](const float* in, float* out, const float* tap) {
                const Vec weight = load(tap);
                for (Index i = 0; i < width; ++i, in += across, out += lanes)
                    store(out, fma(weight, load(in), load(out)));
            });
            scatter(group.output, y, channel, whole(y, image));
        }
    }
}

void input_gradient_groups(const Tensor& dy, const Tensor& w, const Slide& slide, const Tensor& dx, int begin,
                           int end) {
    Group group(dx, w, slide, dy);
    const Index across = group.across, width = group.width;
    for (int channel = begin * lanes; channel < end * lanes; channel += lanes) {
        gather(group.weights, channel, whole(group.weights), group.kernel);
        for (int image = 0; image < dx.images; ++image) {
            group.field.image = image;
            gather(dy, channel, whole(dy, image), group.output);
            std::fill_n(+group.input, Index{group.field.area()} * lanes, 0.f);
            group.for_rows([=](float* in, const float* out, const float* tap) {
                const Vec weight = load(tap);
                for (Index i = 0; i < width; ++i, in += across, out += lanes)
                    store(in, fma(weight, load(out), load(in)));
            });
            scatter(group.input, dx, channel, group.field);
        }
    }
}

void weight_gradient_groups(const Tensor& x, const Tensor& dy, const Slide& slide, const Tensor& dw, int begin,
                            int end) {
    Group group(x, dw, slide, dy);
    const Index across = group.across, width = group.width;
    for (int channel = begin * lanes; channel < end * lanes; channel += lanes) {
        std::fill_n(+group.kernel, group.taps * lanes, 0.f);
        for (int image = 0; image < x.images; ++image) {
            group.field.image = image;
            gather(x, channel, group.field, group.input);
            gather(dy, channel, whole(dy, image), group.output);
            group.for_rows([=](const float* in, const float* out, float* tap) {
                Vec sums[4] = {};  // independent, to hide the latency of an FMA
                Index i = 0;
                for (; i + 4 <= width; i += 4)
                    for (int j = 0; j < 4; ++j, in += across, out += lanes) sums[j] = fma(load(in), load(out), sums[j]);
                for (; i < width; ++i, in += across, out += lanes) sums[0] = fma(load(in), load(out), sums[0]);
                add_to(tap, (sums[0] + sums[1]) + (sums[2] + sums[3]));
            });
        }
        scatter(group.kernel, group.weights, channel, whole(group.weights));
    }
}

}  // namespace
PPSUITE_AVX2_END

const ConvMethod depthwise{
    [](Tensor x, Tensor w, Slide slide, Tensor y) {
        parallel_for(ceil_div(x.channels, lanes),
                     [&](int begin, int end) { forward_groups(x, w, slide, y, begin, end); });
    },
    [](Tensor dy, Tensor w, Slide slide, Tensor dx) {
        parallel_for(ceil_div(dx.channels, lanes),
                     [&](int begin, int end) { input_gradient_groups(dy, w, slide, dx, begin, end); });
    },
    [](Tensor x, Tensor dy, Slide slide, Tensor dw) {
        parallel_for(ceil_div(x.channels, lanes),
                     [&](int begin, int end) { weight_gradient_groups(x, dy, slide, dw, begin, end); });
    },
};

}  // namespace ppsuite::train
#endif
