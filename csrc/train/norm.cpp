// Batch normalisation, a residual and an activation. A channel at a time, so that the second pass finds it in cache.
#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include <algorithm>
#include <cmath>

#include "train/simd.hpp"
#include "train/threads.hpp"

namespace ppsuite::train {

PPSUITE_AVX2_BEGIN
namespace {

// 1 / (1 + exp(-x)), with exp(-x) = 2^n exp(r) and the series of exp for |r| <= ln(2) / 2.
PPSUITE_INLINE Vec sigmoid(Vec x) {
    const Vec t = min(splat(40), max(splat(-40), -x));  // the bounds keep later products clear of slow denormals
    const __m256i n = _mm256_cvtps_epi32(t * splat(1.44269504f));
    const Vec r = fma(_mm256_cvtepi32_ps(n), splat(-0.693147181f), t);
    Vec series = splat(1.f / 720);
    for (const float term : {1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f}) series = fma(series, r, splat(term));
    const Vec power = _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_add_epi32(n, _mm256_set1_epi32(127)), 23));
    return splat(1) / fma(series, power, splat(1));
}

template <Activation A>
PPSUITE_INLINE Vec activate(Vec z) {
    if constexpr (A == Activation::relu) return max(splat(0), z);
    if constexpr (A == Activation::silu) return z * sigmoid(z);
    if constexpr (A == Activation::hardswish)
        return z * min(splat(1), max(splat(0), fma(z, splat(1.f / 6), splat(0.5f))));
    return z;
}

template <Activation A>
PPSUITE_INLINE Vec activation_gradient(Vec z, Vec dy) {
    if constexpr (A == Activation::relu) return where(greater(z, splat(0)), dy);
    if constexpr (A == Activation::silu) {
        const Vec s = sigmoid(z);
        return dy * s * fma(z, splat(1) - s, splat(1));
    }
    if constexpr (A == Activation::hardswish) {
        const Vec slope = _mm256_blendv_ps(splat(1), fma(z, splat(1.f / 3), splat(0.5f)), greater(splat(3), z));
        return where(greater(z, splat(-3)), dy * slope);
    }
    return dy;
}

// Eight values at the same place in tensors of one shape.
struct Full {
    Index at;

    PPSUITE_INLINE Vec get(const float* data) const { return load(data + at); }
    PPSUITE_INLINE void put(float* data, Vec value) const { store(data + at, value); }
    PPSUITE_INLINE Vec valid(Vec value) const { return value; }
};

// The few that end a plane; the other lanes read as zero.
struct Partial {
    Index at;
    int count;

    PPSUITE_INLINE Vec get(const float* data) const { return _mm256_maskload_ps(data + at, first_lanes(count)); }
    PPSUITE_INLINE void put(float* data, Vec value) const { _mm256_maskstore_ps(data + at, first_lanes(count), value); }
    PPSUITE_INLINE Vec valid(Vec value) const { return where(_mm256_castsi256_ps(first_lanes(count)), value); }
};

struct Sums {
    double first = 0, second = 0;
};

// Calls `visit(place, first, second)` over one channel, and totals what it adds to the two vectors.
template <class Visit>
PPSUITE_INLINE Sums sweep(const Tensor& shape, int channel, Visit visit) {
    constexpr Index run = 2048;  // values summed in single precision
    Sums sums;
    for (int image = 0; image < shape.images; ++image) {
        Index at = shape.plane(image, channel) - shape.data;
        for (const Index end = at + shape.area(); at < end;) {
            Vec first[2] = {}, second[2] = {};
            const Index stop = std::min(at + run, end);
            for (; at + 2 * lanes <= stop; at += 2 * lanes) {
                visit(Full{at}, first[0], second[0]);
                visit(Full{at + lanes}, first[1], second[1]);
            }
            for (; at + lanes <= stop; at += lanes) visit(Full{at}, first[0], second[0]);
            if (at < stop) visit(Partial{at, static_cast<int>(stop - at)}, first[1], second[1]);
            at = stop;
            sums.first += sum(first[0] + first[1]);
            sums.second += sum(second[0] + second[1]);
        }
    }
    return sums;
}

// Fills `norm.saved`, and in training moves the running statistics as Paddle does, with the biased variance.
void measure(const Tensor& x, const Norm& norm, int channel) {
    float &running_mean = norm.running_mean[channel], &running_variance = norm.running_variance[channel];
    double mean = running_mean, variance = running_variance;
    if (norm.training) {
        // Squares are taken around one of the values, or a large mean would swamp a small variance.
        const float* in = x.data;
        const float pivot = x.plane(0, channel)[x.height / 2 * x.width + x.width / 2];
        const Sums sums = sweep(x, channel, [=](auto place, Vec& total, Vec& squares) {
            const Vec value = place.valid(place.get(in) - splat(pivot));
            total += value;
            squares = fma(value, value, squares);
        });
        const double count = x.area() * x.images, shift = sums.first / count;
        mean = pivot + shift;
        variance = std::max(sums.second / count - shift * shift, 0.0);
        running_mean = running_mean * norm.momentum + mean * (1 - norm.momentum);
        running_variance = running_variance * norm.momentum + variance * (1 - norm.momentum);
    }
    norm.saved[2 * channel] = mean;
    norm.saved[2 * channel + 1] = 1 / std::sqrt(variance + norm.epsilon);
}

template <Activation A>
void forward_channel(const Tensor& x, const float* residual, const Norm& norm, float* y, int channel) {
    measure(x, norm, channel);
    const float* in = x.data;
    const float mean = norm.saved[2 * channel], scale = norm.saved[2 * channel + 1] * norm.weight[channel];
    const float bias = norm.bias[channel];
    sweep(x, channel, [=](auto place, Vec&, Vec&) {
        Vec z = fma(place.get(in) - splat(mean), splat(scale), splat(bias));
        if (residual) z += place.get(residual);
        place.put(y, activate<A>(z));
    });
}

struct Gradients {
    const float* y;
    float *x, *residual, *weight, *bias;
};

template <Activation A>
void backward_channel(const Tensor& x, const float* residual, const Norm& norm, Gradients d, int channel) {
    const float* in = x.data;
    const float mean = norm.saved[2 * channel], inverse = norm.saved[2 * channel + 1];
    const float scale = inverse * norm.weight[channel], bias = norm.bias[channel];
    float* dz = d.residual ? d.residual : d.x;  // the gradient before the activation is also the residual's
    const Sums sums = sweep(x, channel, [=](auto place, Vec& total, Vec& weighted) {
        const Vec centred = place.get(in) - splat(mean);
        Vec z = fma(centred, splat(scale), splat(bias));
        if (residual) z += place.get(residual);
        const Vec gradient = activation_gradient<A>(z, place.get(d.y));
        place.put(dz, gradient);
        total += gradient;
        weighted = fma(gradient, centred, weighted);
    });
    d.bias[channel] = sums.first;
    d.weight[channel] = sums.second * inverse;

    // In training the statistics depend on x too.
    const double share = norm.training ? -scale / static_cast<double>(x.area() * x.images) : 0;
    const float through_mean = share * sums.first, through_variance = share * sums.second * inverse * inverse;
    sweep(x, channel, [=](auto place, Vec&, Vec&) {
        const Vec correction = fma(place.get(in) - splat(mean), splat(through_variance), splat(through_mean));
        place.put(d.x, fma(place.get(dz), splat(scale), correction));
    });
}

}  // namespace
PPSUITE_AVX2_END

void norm_forward(Tensor x, Tensor residual, Norm norm, Tensor y) {
    static constexpr decltype(&forward_channel<Activation::none>) kernels[] = {
        forward_channel<Activation::none>, forward_channel<Activation::relu>, forward_channel<Activation::silu>,
        forward_channel<Activation::hardswish>};
    parallel_for(x.channels, [&](int begin, int end) {
        for (int channel = begin; channel < end; ++channel)
            kernels[static_cast<int>(norm.activation)](x, residual.data, norm, y.data, channel);
    });
}

void norm_backward(Tensor x, Tensor residual, Norm norm, Tensor dy, Tensor dx, Tensor dresidual, float* dweight,
                   float* dbias) {
    static constexpr decltype(&backward_channel<Activation::none>) kernels[] = {
        backward_channel<Activation::none>, backward_channel<Activation::relu>, backward_channel<Activation::silu>,
        backward_channel<Activation::hardswish>};
    const Gradients gradients{dy.data, dx.data, dresidual.data, dweight, dbias};
    parallel_for(x.channels, [&](int begin, int end) {
        for (int channel = begin; channel < end; ++channel)
            kernels[static_cast<int>(norm.activation)](x, residual.data, norm, gradients, channel);
    });
}

}  // namespace ppsuite::train
#endif
