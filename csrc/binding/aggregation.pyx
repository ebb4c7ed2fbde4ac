# distutils: sources = csrc/aggregation.cpp csrc/outline.cpp csrc/text_shapes.cpp
from libc.stdint cimport int32_t
from libc.string cimport memcpy
from libcpp cimport bool
from libcpp.vector cimport vector

import numpy as np

cdef extern from "text_shapes.hpp" namespace "ppsuite" nogil:
    cdef cppclass AggregationMaps:
        const float* foreground
        const float* kernel
        const float* embedding
        int dimensions, width, height

    cdef cppclass AggregationSettings:
        float foreground_threshold, kernel_threshold, max_distance
        int min_kernel_area

    cdef cppclass Region:
        int area, left, top, right, bottom
        float foreground_score, kernel_score

    cdef cppclass Vertex:
        pass

    cdef cppclass TextShapeSettings:
        AggregationSettings aggregation
        int min_area
        float min_score, kernel_share
        bool rectangles
        double scale_x, scale_y, picture_width, picture_height

    cdef cppclass TextShape:
        vector[Vertex] outline
        float score

    vector[Region] aggregate(const AggregationMaps&, const AggregationSettings&, int32_t*) except +
    vector[TextShape] find_text_shapes(const AggregationMaps&, const TextShapeSettings&) except +


cdef AggregationMaps _maps(const float[:, ::1] foreground, const float[:, ::1] kernel, const float[:, :, ::1] embedding):
    cdef AggregationMaps maps
    maps.height, maps.width = foreground.shape[0], foreground.shape[1]
    maps.foreground, maps.kernel = &foreground[0, 0], &kernel[0, 0]
    if embedding is not None:
        maps.embedding, maps.dimensions = &embedding[0, 0, 0], embedding.shape[0]
    return maps


cdef AggregationSettings _settings(growth):
    cdef AggregationSettings settings
    settings.foreground_threshold, settings.kernel_threshold = growth.foreground_threshold, growth.kernel_threshold
    settings.min_kernel_area, settings.max_distance = growth.min_kernel_area, growth.max_distance
    return settings


def regions(foreground, kernel, embedding, growth):
    cdef AggregationMaps maps = _maps(foreground, kernel, embedding)
    cdef AggregationSettings settings = _settings(growth)
    cdef vector[Region] found
    labels = np.empty(foreground.shape, np.int32)
    cdef int32_t[:, ::1] label_view = labels
    with nogil:
        found = aggregate(maps, settings, &label_view[0, 0])
    table = np.empty((found.size(), 7))
    cdef double[:, ::1] rows = table
    cdef size_t i
    for i in range(found.size()):
        rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3] = found[i].left, found[i].top, found[i].right, found[i].bottom
        rows[i, 4], rows[i, 5], rows[i, 6] = found[i].area, found[i].foreground_score, found[i].kernel_score
    return labels, table


def shapes(foreground, kernel, embedding, growth, size, int min_area, float min_score, float kernel_share,
           bool rectangles):
    cdef AggregationMaps maps = _maps(foreground, kernel, embedding)
    cdef TextShapeSettings settings
    settings.aggregation = _settings(growth)
    settings.min_area, settings.min_score = min_area, min_score
    settings.kernel_share, settings.rectangles = kernel_share, rectangles
    settings.picture_width, settings.picture_height = size
    settings.scale_x = settings.picture_width / max(maps.width, 1)
    settings.scale_y = settings.picture_height / max(maps.height, 1)
    cdef vector[TextShape] found
    with nogil:
        found = find_text_shapes(maps, settings)
    cdef size_t i, start = 0
    for i in range(found.size()):
        start += found[i].outline.size()
    points = np.empty((start, 2))
    cdef double[:, ::1] point_view = points
    polygons, start = [], 0
    for i in range(found.size()):
        memcpy(&point_view[start, 0], found[i].outline.data(), found[i].outline.size() * sizeof(Vertex))
        polygons.append(points[start : start + found[i].outline.size()])
        start += found[i].outline.size()
    return polygons, [found[i].score for i in range(found.size())]
