#include "train/kernels.hpp"
#if PPSUITE_TRAIN_KERNELS
#include "train/gemm.hpp"

namespace ppsuite::train {
namespace {

struct Product {
    int depth;
    Indexed a;
    const float* b;
    float* c;
    const int* c_rows;
    bool accumulate;
};

PPSUITE_AVX2_BEGIN
namespace avx2 {
#include "train/micro_kernel.inc"
}
PPSUITE_AVX2_END

PPSUITE_AVX512_BEGIN
namespace avx512 {

constexpr int lanes = 16;
using Vec = __m512;

PPSUITE_INLINE Vec splat(float value) { return _mm512_set1_ps(value); }
PPSUITE_INLINE Vec load(const float* from) { return _mm512_loadu_ps(from); }
PPSUITE_INLINE void store(float* to, Vec value) { _mm512_storeu_ps(to, value); }
PPSUITE_INLINE Vec fma(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }

#include "train/micro_kernel.inc"
}  // namespace avx512
PPSUITE_AVX512_END

bool has_avx512() { return __builtin_cpu_supports("avx512f"); }

}  // namespace

std::vector<Panel> panels(int channels) {
    std::vector<Panel> result;
    for (int first = 0, end = round_up(channels, lanes); first < end; first += result.back().width) {
        const int left = end - first;
        result.push_back({first, left <= 3 * lanes ? left : left >= 4 * lanes && has_avx512() ? 4 * lanes : 2 * lanes});
    }
    return result;
}

void gemm(int rows, int depth, int width, Indexed a, const float* b, float* c, const int* c_rows, bool accumulate) {
    const Product product{depth, a, b, c, c_rows, accumulate};
    if (width == 4 * lanes)
        avx512::multiply_all<8, 2>(product, rows);
    else if (width == 3 * lanes)
        avx2::multiply_all<4, 3>(product, rows);
    else if (width == 2 * lanes && has_avx512())
        avx512::multiply_all<8, 1>(product, rows);
    else if (width == 2 * lanes)
        avx2::multiply_all<6, 2>(product, rows);
    else
        avx2::multiply_all<8, 1>(product, rows);
}

}  // namespace ppsuite::train
#endif
