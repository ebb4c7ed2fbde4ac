// Chooses a convolution method, and handles the bias.
#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include "train/conv.hpp"
#include "train/simd.hpp"
#include "train/threads.hpp"

namespace ppsuite::train {

PPSUITE_AVX2_BEGIN
namespace {

const ConvMethod& choose(const Tensor& x, const Tensor& w, const Slide& slide) {
    if (w.channels != x.channels) return depthwise;
    const bool fits = w.height == 3 && w.width == 3 && slide.stride_y == 1 && slide.stride_x == 1 && slide.pad_y == 1 &&
                      slide.pad_x == 1;
    // The transforms do not pay for a picture's few channels, or for 4 x 4 tiles that are mostly padding.
    const bool pays = x.channels > 4 && x.area() > 5 * ceil_div(x.height, 4) * ceil_div(x.width, 4);
    return fits && pays ? winograd : direct;
}

void add_bias(const Tensor& y, int channel, float bias) {
    const Index area = y.area();
    for (int image = 0; image < y.images; ++image) {
        float* plane = y.plane(image, channel);
        for (Index i = 0; i < area; ++i) plane[i] += bias;
    }
}

float channel_sum(const Tensor& dy, int channel) {
    const Index area = dy.area();
    double total = 0;
    for (int image = 0; image < dy.images; ++image) {
        const float* plane = dy.plane(image, channel);
        Vec sums = splat(0);
        Index i = 0;
        for (; i + lanes <= area; i += lanes) sums += load(plane + i);
        for (; i < area; ++i) total += plane[i];
        total += sum(sums);
    }
    return static_cast<float>(total);
}

}  // namespace
PPSUITE_AVX2_END

void conv_forward(Tensor x, Tensor w, const float* bias, Slide slide, Tensor y) {
    choose(x, w, slide).forward(x, w, slide, y);
    if (bias)
        parallel_for(y.channels, [&](int begin, int end) {
            for (int channel = begin; channel < end; ++channel) add_bias(y, channel, bias[channel]);
        });
}

void conv_backward(Tensor x, Tensor w, Slide slide, Tensor dy, Tensor dx, Tensor dw, float* dbias) {
    const ConvMethod& method = choose(x, w, slide);
    if (dbias)
        parallel_for(dy.channels, [&](int begin, int end) {
            for (int channel = begin; channel < end; ++channel) dbias[channel] = channel_sum(dy, channel);
        });
    if (dw.data) method.weight_gradient(x, dy, slide, dw);
    if (dx.data) method.input_gradient(dy, w, slide, dx);
}

}  // namespace ppsuite::train
#endif
