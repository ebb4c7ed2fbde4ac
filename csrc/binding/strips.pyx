# distutils: sources = csrc/strips.cpp csrc/ribbon.cpp csrc/ribbon_fit.cpp csrc/outline.cpp csrc/aggregation.cpp csrc/text_shapes.cpp csrc/db_shapes.cpp csrc/print_size.cpp csrc/page_reader.cpp csrc/reading_order.cpp csrc/bidi.cpp csrc/pairing.cpp
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

import numpy as np

include "ribbons.pxi"
include "pages.pxi"

cdef extern from "strips.hpp" namespace "ppsuite" nogil:
    Ribbon fit_ribbon(const Outline&) except +
    Ribbon paired_ribbon(const Outline&) except +
    double ribbon_length(const Ribbon&) except +
    double ribbon_thickness(const Ribbon&)
    Ribbon grow_ribbon(Ribbon, double, double) except +
    Ribbon turn_ribbon(Ribbon, int) except +
    Strip cut_strip(const PictureView&, const Ribbon&, int, int) except +

cdef extern from "db_shapes.hpp" namespace "ppsuite" nogil:
    cdef cppclass DbSettings:
        float text_threshold, min_score
        double unclip_ratio, picture_width, picture_height
        bint rectangles

    cdef cppclass TextShape:
        Outline outline
        float score

    vector[TextShape] find_db_shapes(const float*, int, int, const DbSettings&) except +


def fit(polygon, bint ordered):
    cdef Outline outline = _outline(polygon)
    cdef Ribbon ribbon
    with nogil:
        if ordered:
            ribbon = paired_ribbon(outline)
        if ribbon.empty():
            ribbon = fit_ribbon(outline)
    return _from_ribbon(ribbon)


def size(rungs):
    cdef Ribbon ribbon = _ribbon(rungs)
    return ribbon_length(ribbon), ribbon_thickness(ribbon)


def turn(rungs, int quarters):
    return _from_ribbon(turn_ribbon(_ribbon(rungs), quarters))


def cut(image, rungs, double margin, int height, int max_width):
    cdef PictureView picture = _picture(image)
    cdef Ribbon ribbon = _ribbon(rungs)
    cdef Strip strip
    with nogil:
        strip = cut_strip(picture, grow_ribbon(ribbon, margin, margin), height, max_width)
    return _from_strip(strip, picture.channels)


def db_shapes(const float[:, ::1] text, size, float text_threshold, float min_score, double unclip_ratio,
              bint rectangles):
    cdef DbSettings settings
    settings.text_threshold, settings.min_score = text_threshold, min_score
    settings.unclip_ratio, settings.rectangles = unclip_ratio, rectangles
    settings.picture_width, settings.picture_height = size
    cdef vector[TextShape] found
    with nogil:
        found = find_db_shapes(&text[0, 0], text.shape[1], text.shape[0], settings)
    return [_from_outline(found[i].outline) for i in range(found.size())], [found[i].score for i in range(found.size())]
