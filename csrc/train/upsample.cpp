// Enlargement by a whole factor, on eight planes and one row of the larger map at a time.
#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include "train/layout.hpp"
#include "train/threads.hpp"

namespace ppsuite::train {

PPSUITE_AVX2_BEGIN
namespace {

// A position on the larger map lies `share` of the way between two on the smaller, given as offsets in floats.
struct Blend {
    Index low, high;
    float share;
};

std::vector<Blend> blends(int small, int large, bool bilinear, Index step) {
    const int factor = large / small;
    std::vector<Blend> result(large);
    for (int i = 0; i < large; ++i) {
        const double position = bilinear ? std::max((i + 0.5) / factor - 0.5, 0.0) : i / factor;
        const int low = static_cast<int>(position);
        result[i] = {low * step, std::min(low + 1, small - 1) * step, static_cast<float>(position - low)};
    }
    return result;
}

template <bool Bilinear>
PPSUITE_INLINE Vec mix(const float* from, Blend blend) {
    const Vec low = load(from + blend.low);
    return Bilinear ? fma(splat(blend.share), load(from + blend.high) - low, low) : low;
}

template <bool Bilinear>
PPSUITE_INLINE void spread(float* to, Blend blend, Vec gradient) {
    add_to(to + blend.low, Bilinear ? splat(1 - blend.share) * gradient : gradient);
    if (Bilinear) add_to(to + blend.high, splat(blend.share) * gradient);
}

// Working copies of eight planes: the smaller map, one row of the larger, and a row enlarged only vertically.
struct Group {
    const Index pitch;
    const std::vector<Blend> rows, columns;
    const Buffer map, wide, narrow;

    Group(const Tensor& small, const Tensor& large, bool bilinear)
        : pitch(small.width * lanes),
          rows(blends(small.height, large.height, bilinear, pitch)),
          columns(blends(small.width, large.width, bilinear, lanes)),
          map(small.area() * lanes),
          wide(large.width * lanes),
          narrow(pitch) {}
};

template <bool Bilinear>
void forward_groups(const Tensor& x, const Tensor& y, int begin, int end) {
    const Group group(x, y, Bilinear);
    float *const map = group.map, *const narrow = group.narrow;
    for (int channel = begin * lanes; channel < end * lanes; channel += lanes) {
        gather(x, channel, whole(x), map);
        for (int row = 0; row < y.height; ++row) {
            const Blend vertical = group.rows[row];
            for (Index i = 0; i < group.pitch; i += lanes) store(narrow + i, mix<Bilinear>(map + i, vertical));
            float* out = group.wide;
            for (const Blend column : group.columns) {
                store(out, mix<Bilinear>(narrow, column));
                out += lanes;
            }
            scatter(group.wide, y, channel, {0, row, 0, 1, y.width});
        }
    }
}

template <bool Bilinear>
void backward_groups(const Tensor& dy, const Tensor& dx, int begin, int end) {
    const Group group(dx, dy, Bilinear);
    float *const map = group.map, *const narrow = group.narrow;
    for (int channel = begin * lanes; channel < end * lanes; channel += lanes) {
        std::fill_n(map, dx.area() * lanes, 0.f);
        for (int row = 0; row < dy.height; ++row) {
            gather(dy, channel, {0, row, 0, 1, dy.width}, group.wide);
            std::fill_n(narrow, group.pitch, 0.f);
            const float* in = group.wide;
            for (const Blend column : group.columns) {
                spread<Bilinear>(narrow, column, load(in));
                in += lanes;
            }
            const Blend vertical = group.rows[row];
            for (Index i = 0; i < group.pitch; i += lanes) spread<Bilinear>(map + i, vertical, load(narrow + i));
        }
        scatter(map, dx, channel, whole(dx));
    }
}

}  // namespace
PPSUITE_AVX2_END

void upsample_forward(Tensor x, bool bilinear, Tensor y) {
    const auto kernel = bilinear ? forward_groups<true> : forward_groups<false>;
    parallel_for(ceil_div(x.images * x.channels, lanes),
                 [&](int begin, int end) { kernel(as_planes(x), as_planes(y), begin, end); });
}

void upsample_backward(Tensor dy, bool bilinear, Tensor dx) {
    const auto kernel = bilinear ? backward_groups<true> : backward_groups<false>;
    parallel_for(ceil_div(dx.images * dx.channels, lanes),
                 [&](int begin, int end) { kernel(as_planes(dy), as_planes(dx), begin, end); });
}

}  // namespace ppsuite::train
#endif
