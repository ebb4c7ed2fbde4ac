// What depends on the processor, the compiler and the C library.
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "train/kernels.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace ppsuite::train {

void retain_freed_memory() {
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);

    // Grow the heap by address space that nothing has touched yet, and ask for huge pages there.
    constexpr std::uintptr_t reserve = 2047u << 20, page = 2u << 20;
    if (void* heap = std::malloc(reserve)) {
        const std::uintptr_t start = (reinterpret_cast<std::uintptr_t>(heap) / page + 1) * page;
        madvise(reinterpret_cast<void*>(start), reserve - page, MADV_HUGEPAGE);
        std::free(heap);
    }
#endif
}

#if PPSUITE_TRAIN_KERNELS

bool supported() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

#else

bool supported() { return false; }

[[noreturn]] static void refuse() { throw std::logic_error("the training kernels are unsupported on this platform"); }

void conv_forward(Tensor, Tensor, const float*, Slide, Tensor) { refuse(); }
void conv_backward(Tensor, Tensor, Slide, Tensor, Tensor, Tensor, float*) { refuse(); }
void norm_forward(Tensor, Tensor, Norm, Tensor) { refuse(); }
void norm_backward(Tensor, Tensor, Norm, Tensor, Tensor, Tensor, float*, float*) { refuse(); }
void max_pool_forward(Tensor, int, Slide, Tensor) { refuse(); }
void max_pool_backward(Tensor, int, Slide, Tensor, Tensor) { refuse(); }
void upsample_forward(Tensor, bool, Tensor) { refuse(); }
void upsample_backward(Tensor, bool, Tensor) { refuse(); }

#endif

}  // namespace ppsuite::train
