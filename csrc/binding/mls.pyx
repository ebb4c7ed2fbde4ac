# distutils: sources = csrc/mls.cpp
from libc.stdint cimport uint8_t, uint16_t

cdef extern from "mls.hpp" namespace "ppsuite" nogil:
    cdef cppclass MlsControls:
        const double* source
        const double* target
        int count

    cdef cppclass MlsSizes:
        int width, height, channels, result_width, result_height

    void mls_warp[T](const T*, const MlsSizes&, const MlsControls&, T*) except +

ctypedef fused Pixel:
    uint8_t
    uint16_t
    float


def warp(const Pixel[:, :, :, ::1] pictures, const double[:, :, ::1] source, const double[:, :, ::1] target,
         Pixel[:, :, :, ::1] results):
    cdef MlsSizes sizes
    cdef MlsControls controls
    cdef Py_ssize_t i
    sizes.height, sizes.width, sizes.channels = pictures.shape[1], pictures.shape[2], pictures.shape[3]
    sizes.result_height, sizes.result_width = results.shape[1], results.shape[2]
    controls.count = source.shape[1]
    with nogil:
        for i in range(pictures.shape[0]):
            controls.source, controls.target = &source[i, 0, 0], &target[i, 0, 0]
            mls_warp(&pictures[i, 0, 0, 0], sizes, controls, &results[i, 0, 0, 0])
