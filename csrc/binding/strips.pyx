# distutils: sources = csrc/strips.cpp csrc/ribbon.cpp csrc/ribbon_fit.cpp csrc/outline.cpp
from libc.stdint cimport uint8_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

import numpy as np

include "ribbons.pxi"

cdef extern from "strips.hpp" namespace "ppsuite" nogil:
    Ribbon fit_ribbon(const Outline&) except +
    Ribbon paired_ribbon(const Outline&) except +
    double ribbon_length(const Ribbon&) except +
    double ribbon_thickness(const Ribbon&)
    Ribbon grow_ribbon(Ribbon, double, double) except +
    Ribbon turn_ribbon(Ribbon, int) except +
    Strip cut_strip(const PictureView&, const Ribbon&, int, int) except +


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
