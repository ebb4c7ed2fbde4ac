#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include "train/layout.hpp"

namespace ppsuite::train {

PPSUITE_AVX2_BEGIN
namespace {

// Transposes the 4 x 4 matrix in each half of four vectors.
PPSUITE_INLINE void transpose(Vec (&v)[4]) {
    const Vec a = _mm256_unpacklo_ps(v[0], v[1]), b = _mm256_unpackhi_ps(v[0], v[1]);
    const Vec c = _mm256_unpacklo_ps(v[2], v[3]), d = _mm256_unpackhi_ps(v[2], v[3]);
    v[0] = _mm256_shuffle_ps(a, c, 0x44);
    v[1] = _mm256_shuffle_ps(a, c, 0xEE);
    v[2] = _mm256_shuffle_ps(b, d, 0x44);
    v[3] = _mm256_shuffle_ps(b, d, 0xEE);
}

// Eight planes of one image, of which `count` exist; the others alias the last.
struct Planes {
    float* plane[lanes];
    int count;

    PPSUITE_INLINE Planes(const Tensor& tensor, int image, int channel)
        : count(std::min(lanes, tensor.channels - channel)) {
        float* first = tensor.plane(image, channel);
        for (int i = 0; i < lanes; ++i) plane[i] = first + std::min(i, count - 1) * tensor.area();
    }

    PPSUITE_INLINE void read_four(Index at, float* to, Index step) const {
        Vec v[4];
        for (int i = 0; i < 4; ++i) v[i] = _mm256_loadu2_m128(plane[i + 4] + at, plane[i] + at);
        transpose(v);
        for (int i = 0; i < 4; ++i) store(to + i * step, v[i]);
    }

    // Lanes are written last to first, so a real plane overwrites its aliases.
    PPSUITE_INLINE void write_four(Index at, const float* from, Index step) const {
        Vec v[4];
        for (int i = 0; i < 4; ++i) v[i] = load(from + i * step);
        transpose(v);
        for (int i = 3; i >= 0; --i) _mm_storeu_ps(plane[i + 4] + at, _mm256_extractf128_ps(v[i], 1));
        for (int i = 3; i >= 0; --i) _mm_storeu_ps(plane[i] + at, _mm256_castps256_ps128(v[i]));
    }

    // A row goes four pixels at a time, and its last four overlap the ones before.
    PPSUITE_INLINE void read(Index at, int pixels, float* to, Index step) const {
        if (pixels < 4) {
            for (int x = 0; x < pixels; ++x)
                for (int i = 0; i < lanes; ++i) to[x * step + i] = plane[i][at + x];
            return;
        }
        for (int x = 0; x < pixels - 4; x += 4) read_four(at + x, to + x * step, step);
        read_four(at + pixels - 4, to + (pixels - 4) * step, step);
    }

    PPSUITE_INLINE void write(Index at, int pixels, const float* from, Index step) const {
        if (pixels < 4) {
            for (int x = 0; x < pixels; ++x)
                for (int i = 0; i < count; ++i) plane[i][at + x] = from[x * step + i];
            return;
        }
        for (int x = 0; x < pixels - 4; x += 4) write_four(at + x, from + x * step, step);
        write_four(at + pixels - 4, from + (pixels - 4) * step, step);
    }
};

// The rows and columns of a window that lie inside the map, counted from the window's corner.
struct Inside {
    int top, bottom, left, right;

    Inside(const Tensor& tensor, const Window& window)
        : top(std::clamp(-window.top, 0, window.height)),
          bottom(std::clamp(tensor.height - window.top, top, window.height)),
          left(std::clamp(-window.left, 0, window.width)),
          right(std::clamp(tensor.width - window.left, left, window.width)) {}
};

}  // namespace

void gather(const Tensor& from, int channel, const Window& window, float* to, Index step, float fill) {
    const Planes planes(from, window.image, channel);
    const Inside in(from, window);
    const int width = window.width;
    const Index pitch = from.width, corner = window.top * pitch + window.left;
    const Vec outside = splat(fill);
    for (int i = 0; i < in.top * width; ++i) store(to + i * step, outside);
    for (int i = in.bottom * width, end = window.area(); i < end; ++i) store(to + i * step, outside);
    if (window.left == 0 && width == pitch)
        return planes.read(corner + in.top * pitch, (in.bottom - in.top) * width, to + in.top * width * step, step);
    for (int y = in.top; y < in.bottom; ++y) {
        float* row = to + y * width * step;
        for (int x = 0; x < in.left; ++x) store(row + x * step, outside);
        planes.read(corner + y * pitch + in.left, in.right - in.left, row + in.left * step, step);
        for (int x = in.right; x < width; ++x) store(row + x * step, outside);
    }
}

void scatter(const float* from, const Tensor& to, int channel, const Window& window, Index step) {
    const Planes planes(to, window.image, channel);
    const Inside in(to, window);
    const int width = window.width;
    const Index pitch = to.width, corner = window.top * pitch + window.left;
    if (window.left == 0 && width == pitch)
        return planes.write(corner + in.top * pitch, (in.bottom - in.top) * width, from + in.top * width * step, step);
    for (int y = in.top; y < in.bottom; ++y)
        planes.write(corner + y * pitch + in.left, in.right - in.left, from + (y * width + in.left) * step, step);
}

PPSUITE_AVX2_END

}  // namespace ppsuite::train
#endif
