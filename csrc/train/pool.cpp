// Max-pooling, on eight planes at a time.
#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include <limits>

#include "train/layout.hpp"
#include "train/threads.hpp"

namespace ppsuite::train {

PPSUITE_AVX2_BEGIN
namespace {

constexpr float lowest = -std::numeric_limits<float>::infinity();

// Working copies of eight planes: the padded input and the output.
struct Group {
    const Window field;
    const Index down, across;  // from one output pixel's window to the next
    const Buffer input, output;
    std::vector<int> taps;

    Group(const Tensor& x, int kernel, const Slide& slide, const Tensor& y)
        : field{0, -slide.pad_y, -slide.pad_x, x.height + 2 * slide.pad_y, x.width + 2 * slide.pad_x},
          down(Index{slide.stride_y} * field.width * lanes),
          across(slide.stride_x * lanes),
          input(Index{field.area()} * lanes),
          output(y.area() * lanes) {
        for (int tap = 0; tap < kernel * kernel; ++tap)
            taps.push_back((tap / kernel * field.width + tap % kernel) * lanes);
    }

    PPSUITE_INLINE Vec largest(Index corner) const {
        Vec best = splat(lowest);
        for (const int tap : taps) best = max(best, load(input + corner + tap));
        return best;
    }
};

void forward_groups(const Tensor& x, int kernel, const Slide& slide, const Tensor& y, int begin, int end) {
    const Group group(x, kernel, slide, y);
    for (int channel = begin * lanes; channel < end * lanes; channel += lanes) {
        gather(x, channel, group.field, group.input, lanes, lowest);
        float* out = group.output;
        for (int row = 0; row < y.height; ++row)
            for (int column = 0; column < y.width; ++column, out += lanes)
                store(out, group.largest(row * group.down + column * group.across));
        scatter(group.output, y, channel, whole(y));
    }
}

// As in Paddle, the first of equal values takes the whole gradient.
void backward_groups(const Tensor& x, int kernel, const Slide& slide, const Tensor& dy, const Tensor& dx, int begin,
                     int end) {
    const Group group(x, kernel, slide, dy);
    const Index size = Index{group.field.area()} * lanes;
    const Buffer result(size);
    for (int channel = begin * lanes; channel < end * lanes; channel += lanes) {
        gather(x, channel, group.field, group.input, lanes, lowest);
        gather(dy, channel, whole(dy), group.output);
        std::fill_n(+result, size, 0.f);
        const float* out = group.output;
        for (int row = 0; row < dy.height; ++row)
            for (int column = 0; column < dy.width; ++column, out += lanes) {
                const Index corner = row * group.down + column * group.across;
                const Vec best = group.largest(corner);
                const float* in = group.input + corner;
                float* to = result + corner;
                Vec unclaimed = load(out);
                for (const int tap : group.taps) {
                    const Vec wins = equal(load(in + tap), best);
                    add_to(to + tap, where(wins, unclaimed));
                    unclaimed = unless(wins, unclaimed);
                }
            }
        scatter(result, dx, channel, group.field);
    }
}

}  // namespace
PPSUITE_AVX2_END

void max_pool_forward(Tensor x, int kernel, Slide slide, Tensor y) {
    parallel_for(ceil_div(x.images * x.channels, lanes),
                 [&](int begin, int end) { forward_groups(as_planes(x), kernel, slide, as_planes(y), begin, end); });
}

void max_pool_backward(Tensor x, int kernel, Slide slide, Tensor dy, Tensor dx) {
    parallel_for(ceil_div(x.images * x.channels, lanes), [&](int begin, int end) {
        backward_groups(as_planes(x), kernel, slide, as_planes(dy), as_planes(dx), begin, end);
    });
}

}  // namespace ppsuite::train
#endif
