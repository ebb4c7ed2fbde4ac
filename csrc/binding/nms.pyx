# distutils: sources = csrc/nms.cpp
from libc.stdint cimport int64_t
from libcpp cimport bool
from libcpp.vector cimport vector

import numpy as np

cdef extern from "nms.hpp" namespace "ppsuite" nogil:
    cdef cppclass Box:
        double left, top, right, bottom

    cdef cppclass DetectionSettings:
        float min_score
        double max_iou, scale_x, scale_y, picture_width, picture_height
        bool across_classes
        size_t max_boxes

    cdef cppclass Detection:
        Box box
        float score
        int label

    vector[int64_t] nms(const Box*, const double*, const int64_t*, size_t, double, size_t) except +
    vector[Detection] find_boxes(const float*, const float*, size_t, size_t, const DetectionSettings&) except +


def suppress(const double[:, ::1] boxes, const double[::1] scores, const int64_t[::1] classes, double max_iou,
             size_t limit):
    cdef vector[int64_t] kept
    with nogil:
        kept = nms(<const Box*>&boxes[0, 0], &scores[0], &classes[0], scores.shape[0], max_iou, limit)
    return np.array(kept, np.int64)


def detections(const float[:, ::1] boxes, const float[:, ::1] scores, scale, size, float min_score, double max_iou,
               bool across_classes, size_t max_boxes):
    cdef DetectionSettings settings
    settings.min_score, settings.max_iou = min_score, max_iou
    settings.across_classes, settings.max_boxes = across_classes, max_boxes
    settings.scale_x, settings.scale_y = scale
    settings.picture_width, settings.picture_height = size
    cdef vector[Detection] found
    with nogil:
        found = find_boxes(&boxes[0, 0], &scores[0, 0], scores.shape[0], scores.shape[1], settings)
    table = np.empty((found.size(), 6))
    cdef double[:, ::1] rows = table
    cdef size_t i
    for i in range(found.size()):
        rows[i, 0], rows[i, 1] = found[i].box.left, found[i].box.top
        rows[i, 2], rows[i, 3] = found[i].box.right, found[i].box.bottom
        rows[i, 4], rows[i, 5] = found[i].score, found[i].label
    return table
