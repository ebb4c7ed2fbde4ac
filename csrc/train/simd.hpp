// Vectors of eight floats. Code between PPSUITE_AVX2_BEGIN and PPSUITE_AVX2_END is compiled for AVX2 and FMA.
// Include headers before such a region, so that no shared library template is built with those instructions.
#pragma once

#include <immintrin.h>

#include <cstddef>
#include <new>

#ifdef __clang__
#define PPSUITE_AVX2_BEGIN _Pragma("clang attribute push(__attribute__((target(\"avx2,fma\"))), apply_to = function)")
#define PPSUITE_AVX512_BEGIN _Pragma("clang attribute push(__attribute__((target(\"avx512f\"))), apply_to = function)")
#define PPSUITE_AVX2_END _Pragma("clang attribute pop")
#else
#define PPSUITE_AVX2_BEGIN _Pragma("GCC push_options") _Pragma("GCC target(\"avx2,fma\")")
#define PPSUITE_AVX512_BEGIN _Pragma("GCC push_options") _Pragma("GCC target(\"avx512f\")")
#define PPSUITE_AVX2_END _Pragma("GCC pop_options")
#endif
#define PPSUITE_AVX512_END PPSUITE_AVX2_END

#define PPSUITE_INLINE inline __attribute__((always_inline))

namespace ppsuite::train {

using Index = std::ptrdiff_t;

constexpr int lanes = 8;
constexpr int cache_line = 16;  // in floats

constexpr int ceil_div(int value, int divisor) { return (value + divisor - 1) / divisor; }
constexpr int round_up(int value, int multiple) { return ceil_div(value, multiple) * multiple; }

// Rounds a stride up to an odd number of cache lines, so that the rows it separates fall in different cache sets.
constexpr int staggered(int floats) { return (ceil_div(floats, cache_line) | 1) * cache_line; }

// Uninitialised working memory, aligned to a cache line.
class Buffer {
public:
    explicit Buffer(Index floats) : data_(static_cast<float*>(::operator new(floats * sizeof(float), alignment))) {}
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { ::operator delete(data_, alignment); }
    operator float*() const { return data_; }

private:
    static constexpr std::align_val_t alignment{cache_line * sizeof(float)};
    float* data_;
};

PPSUITE_AVX2_BEGIN

using Vec = __m256;

PPSUITE_INLINE Vec splat(float value) { return _mm256_set1_ps(value); }
PPSUITE_INLINE Vec load(const float* from) { return _mm256_loadu_ps(from); }
PPSUITE_INLINE void store(float* to, Vec value) { _mm256_storeu_ps(to, value); }
PPSUITE_INLINE void add_to(float* to, Vec value) { store(to, load(to) + value); }
PPSUITE_INLINE Vec fma(Vec a, Vec b, Vec c) { return _mm256_fmadd_ps(a, b, c); }

// Both return `b` when either argument is NaN.
PPSUITE_INLINE Vec max(Vec a, Vec b) { return _mm256_max_ps(a, b); }
PPSUITE_INLINE Vec min(Vec a, Vec b) { return _mm256_min_ps(a, b); }

PPSUITE_INLINE Vec greater(Vec a, Vec b) { return _mm256_cmp_ps(a, b, _CMP_GT_OQ); }
PPSUITE_INLINE Vec equal(Vec a, Vec b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
PPSUITE_INLINE Vec where(Vec mask, Vec value) { return _mm256_and_ps(mask, value); }
PPSUITE_INLINE Vec unless(Vec mask, Vec value) { return _mm256_andnot_ps(mask, value); }

PPSUITE_INLINE __m256i first_lanes(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

PPSUITE_INLINE double sum(Vec value) {
    const __m256d half =
        _mm256_cvtps_pd(_mm256_castps256_ps128(value)) + _mm256_cvtps_pd(_mm256_extractf128_ps(value, 1));
    return (half[0] + half[1]) + (half[2] + half[3]);
}

PPSUITE_AVX2_END

}  // namespace ppsuite::train
