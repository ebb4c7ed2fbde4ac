// The training kernels, on contiguous float32 NCHW tensors. Call them only where `supported()` is true.
// Every output is overwritten. For a given thread count, the same input always gives the same bits.
#pragma once

#include <cstddef>

#if defined(__x86_64__) && defined(__GNUC__)
#define PPSUITE_TRAIN_KERNELS 1
#else
#define PPSUITE_TRAIN_KERNELS 0
#endif

namespace ppsuite::train {

// A view of someone else's memory. An optional tensor is absent when `data` is null.
struct Tensor {
    float* data;
    int images, channels, height, width;

    std::ptrdiff_t area() const { return std::ptrdiff_t{height} * width; }
    std::ptrdiff_t size() const { return area() * channels * images; }
    float* plane(int image, int channel) const { return data + (std::ptrdiff_t{image} * channels + channel) * area(); }
};

// How a window moves over a map.
struct Slide {
    int stride_y, stride_x, pad_y, pad_x;
};

enum class Activation { none, relu, silu, hardswish };

// Batch normalisation; each array holds one value a channel.
struct Norm {
    const float *weight, *bias;
    float *running_mean, *running_variance;
    float* saved;  // two values a channel, from the forward pass to the backward one: mean, 1 / deviation
    float momentum, epsilon;
    bool training;
    Activation activation;
};

bool supported();
void set_threads(int count);

// Has glibc's malloc keep freed memory, so that each step does not fault its tensors in again. Process-wide.
void retain_freed_memory();

// Weights are [outputs, inputs, height, width], or [channels, 1, height, width] for a depthwise convolution.
// `bias` may be null, and `dx`, `dw` and `dbias` absent.
void conv_forward(Tensor x, Tensor w, const float* bias, Slide slide, Tensor y);
void conv_backward(Tensor x, Tensor w, Slide slide, Tensor dy, Tensor dx, Tensor dw, float* dbias);

// y = activation(norm(x) + residual). `residual` and `dresidual` may be absent.
void norm_forward(Tensor x, Tensor residual, Norm norm, Tensor y);
void norm_backward(Tensor x, Tensor residual, Norm norm, Tensor dy, Tensor dx, Tensor dresidual, float* dweight,
                   float* dbias);

void max_pool_forward(Tensor x, int kernel, Slide slide, Tensor y);
void max_pool_backward(Tensor x, int kernel, Slide slide, Tensor dy, Tensor dx);

// The larger map is a whole multiple of the smaller.
void upsample_forward(Tensor x, bool bilinear, Tensor y);
void upsample_backward(Tensor dy, bool bilinear, Tensor dx);

}  // namespace ppsuite::train
