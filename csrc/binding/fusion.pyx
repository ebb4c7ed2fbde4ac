# distutils: sources = csrc/fusion.cpp
from libc.stdint cimport int64_t
from libcpp cimport bool
from libcpp.vector cimport vector

import numpy as np

cdef extern from "fusion.hpp" namespace "ppsuite" nogil:
    cdef cppclass Box:
        double left, top, right, bottom

    cdef enum class FusionMethod:
        pass

    cdef enum class FusedScore:
        pass

    cdef cppclass FusionSettings:
        FusionMethod method
        FusedScore score
        double iou, skip, sigma
        bool overflow
        vector[double] weights

    cdef cppclass FusedBox:
        Box box
        double score
        int64_t source

    vector[FusedBox] fuse(const Box*, const double*, const int64_t*, const vector[size_t]&,
                          const FusionSettings&) except +


def fused(const double[:, ::1] boxes, const double[::1] scores, const int64_t[::1] classes, vector[size_t] counts,
          vector[double] weights, int method, int score, double iou, double skip, double sigma, bool overflow):
    cdef FusionSettings settings
    settings.method, settings.score = <FusionMethod>method, <FusedScore>score
    settings.iou, settings.skip, settings.sigma = iou, skip, sigma
    settings.overflow, settings.weights = overflow, weights
    cdef vector[FusedBox] found
    with nogil:
        found = fuse(<const Box*>&boxes[0, 0], &scores[0], &classes[0], counts, settings)
    result = np.empty((found.size(), 4)), np.empty(found.size()), np.empty(found.size(), np.int64)
    cdef double[:, ::1] corners = result[0]
    cdef double[::1] values = result[1]
    cdef int64_t[::1] sources = result[2]
    cdef size_t i
    for i in range(found.size()):
        (<Box*>&corners[i, 0])[0] = found[i].box
        values[i], sources[i] = found[i].score, found[i].source
    return result
