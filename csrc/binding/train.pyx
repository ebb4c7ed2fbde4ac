# distutils: sources = csrc/train/conv.cpp csrc/train/depthwise.cpp csrc/train/direct.cpp csrc/train/gemm.cpp csrc/train/layout.cpp csrc/train/norm.cpp csrc/train/platform.cpp csrc/train/pool.cpp csrc/train/threads.cpp csrc/train/upsample.cpp csrc/train/winograd.cpp
"""The training kernels. Tensors are contiguous float32 Paddle tensors on the CPU, whose shapes the caller has checked."""

from libc.stdint cimport uintptr_t


cdef extern from "train/kernels.hpp" namespace "ppsuite::train" nogil:
    cdef struct Tensor:
        float* data
        int images, channels, height, width

    cdef struct Slide:
        int stride_y, stride_x, pad_y, pad_x

    cdef enum class Activation:
        none, relu, silu, hardswish

    cdef struct Norm:
        const float* weight
        const float* bias
        float* running_mean
        float* running_variance
        float* saved
        float momentum, epsilon
        bint training
        Activation activation

    bint c_supported "ppsuite::train::supported"()
    void c_set_threads "ppsuite::train::set_threads"(int)
    void c_retain_freed_memory "ppsuite::train::retain_freed_memory"()
    void c_conv_forward "ppsuite::train::conv_forward"(Tensor, Tensor, const float*, Slide, Tensor) except +
    void c_conv_backward "ppsuite::train::conv_backward"(Tensor, Tensor, Slide, Tensor, Tensor, Tensor, float*) except +
    void c_norm_forward "ppsuite::train::norm_forward"(Tensor, Tensor, Norm, Tensor) except +
    void c_norm_backward "ppsuite::train::norm_backward"(
        Tensor, Tensor, Norm, Tensor, Tensor, Tensor, float*, float*
    ) except +
    void c_max_pool_forward "ppsuite::train::max_pool_forward"(Tensor, int, Slide, Tensor) except +
    void c_max_pool_backward "ppsuite::train::max_pool_backward"(Tensor, int, Slide, Tensor, Tensor) except +
    void c_upsample_forward "ppsuite::train::upsample_forward"(Tensor, bint, Tensor) except +
    void c_upsample_backward "ppsuite::train::upsample_backward"(Tensor, bint, Tensor) except +


cdef dict ACTIVATIONS = {
    None: <int>Activation.none,
    "relu": <int>Activation.relu,
    "silu": <int>Activation.silu,
    "hardswish": <int>Activation.hardswish,
}


cdef float* address(tensor) except? NULL:
    return <float*>NULL if tensor is None else <float*><uintptr_t>tensor.data_ptr()


cdef Tensor view(tensor) except *:
    cdef Tensor result
    result.data = address(tensor)
    result.images, result.channels, result.height, result.width = (0, 0, 0, 0) if tensor is None else tensor.shape
    return result


cdef Slide as_slide(values) except *:
    cdef Slide result
    result.stride_y, result.stride_x, result.pad_y, result.pad_x = values
    return result


cdef Norm as_norm(settings, weight, bias, saved) except *:
    cdef Norm result
    result.weight, result.bias, result.saved = address(weight), address(bias), address(saved)
    result.running_mean, result.running_variance = address(settings.mean), address(settings.variance)
    result.momentum, result.epsilon, result.training = settings.momentum, settings.epsilon, settings.training
    result.activation = <Activation><int>ACTIVATIONS[settings.act]
    return result


def supported():
    return c_supported()


def set_threads(int count):
    c_set_threads(count)


def retain_freed_memory():
    c_retain_freed_memory()


def conv_forward(x, weight, bias, slide, y):
    cdef Tensor c_x = view(x), c_weight = view(weight), c_y = view(y)
    cdef float* c_bias = address(bias)
    cdef Slide c_slide = as_slide(slide)
    with nogil:
        c_conv_forward(c_x, c_weight, c_bias, c_slide, c_y)


def conv_backward(x, weight, slide, dy, dx, dweight, dbias):
    cdef Tensor c_x = view(x), c_weight = view(weight), c_dy = view(dy), c_dx = view(dx), c_dweight = view(dweight)
    cdef float* c_dbias = address(dbias)
    cdef Slide c_slide = as_slide(slide)
    with nogil:
        c_conv_backward(c_x, c_weight, c_slide, c_dy, c_dx, c_dweight, c_dbias)


def norm_forward(x, residual, settings, weight, bias, saved, y):
    cdef Tensor c_x = view(x), c_residual = view(residual), c_y = view(y)
    cdef Norm c_norm = as_norm(settings, weight, bias, saved)
    with nogil:
        c_norm_forward(c_x, c_residual, c_norm, c_y)


def norm_backward(x, residual, settings, weight, bias, saved, dy, dx, dresidual, dweight, dbias):
    cdef Tensor c_x = view(x), c_residual = view(residual), c_dy = view(dy)
    cdef Tensor c_dx = view(dx), c_dresidual = view(dresidual)
    cdef Norm c_norm = as_norm(settings, weight, bias, saved)
    cdef float* c_dweight = address(dweight)
    cdef float* c_dbias = address(dbias)
    with nogil:
        c_norm_backward(c_x, c_residual, c_norm, c_dy, c_dx, c_dresidual, c_dweight, c_dbias)


def max_pool_forward(x, int kernel, slide, y):
    cdef Tensor c_x = view(x), c_y = view(y)
    cdef Slide c_slide = as_slide(slide)
    with nogil:
        c_max_pool_forward(c_x, kernel, c_slide, c_y)


def max_pool_backward(x, int kernel, slide, dy, dx):
    cdef Tensor c_x = view(x), c_dy = view(dy), c_dx = view(dx)
    cdef Slide c_slide = as_slide(slide)
    with nogil:
        c_max_pool_backward(c_x, kernel, c_slide, c_dy, c_dx)


def upsample_forward(x, bint bilinear, y):
    cdef Tensor c_x = view(x), c_y = view(y)
    with nogil:
        c_upsample_forward(c_x, bilinear, c_y)


def upsample_backward(dy, bint bilinear, dx):
    cdef Tensor c_dy = view(dy), c_dx = view(dx)
    with nogil:
        c_upsample_backward(c_dy, bilinear, c_dx)
