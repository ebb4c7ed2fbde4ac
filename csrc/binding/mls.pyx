# distutils: sources = csrc/mls.cpp
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport isfinite
from libc.stdint cimport uint8_t, uint16_t

cdef extern from "mls.hpp" namespace "ppsuite" nogil:
    cdef cppclass MlsControls:
        const double* source
        const double* target
        int count

    cdef cppclass MlsSizes:
        int width, height, channels, result_width, result_height

    void mls_warp[T](const T*, const MlsSizes&, const MlsControls&, T*) except +


# Lighter than a typed memoryview, which would cost a tenth of a word's warp.
cdef class _Bytes:
    cdef Py_buffer view

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef _Bytes _bytes(array, int flags=PyBUF_SIMPLE):
    cdef _Bytes held = _Bytes.__new__(_Bytes)
    PyObject_GetBuffer(array, &held.view, flags)
    return held


def warp(pictures, source, target, results, Py_ssize_t count, tuple sizes_given):
    cdef MlsSizes sizes
    cdef MlsControls controls
    sizes.width, sizes.height, sizes.channels, sizes.result_width, sizes.result_height = sizes_given
    cdef _Bytes given = _bytes(pictures), made = _bytes(results, PyBUF_WRITABLE)
    cdef _Bytes starts = _bytes(source), ends = _bytes(target)
    cdef const double* sources = <double*>starts.view.buf
    cdef const double* targets = <double*>ends.view.buf
    cdef Py_ssize_t i, depth = pictures.itemsize, numbers = starts.view.len // sizeof(double)
    for i in range(numbers):
        if not (isfinite(sources[i]) and isfinite(targets[i])):
            raise ValueError("Control points must be finite.")
    controls.count = numbers // (2 * count)
    cdef char* picture
    cdef char* result
    with nogil:
        for i in range(count):
            controls.source, controls.target = sources + 2 * i * controls.count, targets + 2 * i * controls.count
            picture = <char*>given.view.buf + i * (given.view.len // count)
            result = <char*>made.view.buf + i * (made.view.len // count)
            if depth == 1:
                mls_warp(<uint8_t*>picture, sizes, controls, <uint8_t*>result)
            elif depth == 2:
                mls_warp(<uint16_t*>picture, sizes, controls, <uint16_t*>result)
            else:
                mls_warp(<float*>picture, sizes, controls, <float*>result)
